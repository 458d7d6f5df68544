"""Seeded images and points, and the checks that the tests share."""

from typing import Any

import itk
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

PIXELS = [np.uint8, np.int16, np.uint16, np.float32, np.float64]
CORE_BACKENDS = ("cuda", "host")


def image_of(array: Array, spacing: float = 1) -> Any:
    image = itk.image_from_array(np.ascontiguousarray(array))
    image.SetSpacing([spacing] * array.ndim)
    return image


def noise(dimension: int, pixel: Any, seed: int = 1, high: float = 200) -> Any:
    shape = (13, 18, 23)[-dimension:]
    return image_of(np.random.default_rng(seed).uniform(0, high, shape).astype(pixel), 1.5)


def blobs(shape: tuple[int, ...], shift: Any = 0.0) -> Array:
    """An uneven body from 0 to 250, moved by `shift` voxels along ITK's axes."""
    random = np.random.default_rng(7)
    size = np.array(shape[::-1])
    points = (np.stack(np.indices(shape)[::-1], axis=-1) - shift) / size
    values = np.zeros(shape)
    for _ in range(14):
        centre, width = random.uniform(0.28, 0.72, len(shape)), random.uniform(0.04, 0.09, len(shape))
        values += random.uniform(40, 100) * np.exp(-0.5 * (((points - centre) / width) ** 2).sum(axis=-1))
    return np.asarray(250 * np.tanh(values / 200))


def translation(offset: Any) -> Any:
    transform = itk.TranslationTransform[itk.D, len(offset)].New()
    transform.SetOffset([float(x) for x in offset])
    return transform


def displacement(transform: Any, point: Any) -> Array:
    return np.asarray(np.array(transform.TransformPoint([float(x) for x in point])) - point)


def assert_like_stock(ours: Any, stock: Any, passes: int = 1) -> None:
    """The manual's bounds: a grey level a pass for integers, and otherwise 1e-5 of the largest magnitude."""
    assert type(ours) is type(stock)
    assert ours.GetSpacing() == stock.GetSpacing() and ours.GetOrigin() == stock.GetOrigin()
    expected = itk.array_from_image(stock)
    bound = passes if expected.dtype.kind in "iu" else 1e-5 * np.abs(expected).max()
    np.testing.assert_allclose(itk.array_from_image(ours).astype(float), expected, rtol=0, atol=bound)


def classes_run_in_core() -> set[str]:
    return {entry["class"] for entry in itk.CudaExecutionLog.GetEntries() if entry["backend"] in CORE_BACKENDS}
