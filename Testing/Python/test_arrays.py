"""Every function on the arrays of each library, against SciPy, NumPy or a known motion."""

from typing import Any

import cudafilters as cf
import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial.distance import cdist
from support import FIXED_GRID, MOTION, MOVING_GRID, Library, cloud, largest_error, moved, noise, rigid, scene

SHAPE = (9, 14, 21)
SHIFT = rigid(0, (1.25, -0.25, 0.375))


def gaussian(array: Any, sigma: Any) -> Any:
    return ndimage.gaussian_filter(np.asarray(array, float), sigma, mode="nearest")


def shifted(array: Any) -> Any:
    """An image reaches half a voxel past its last voxel, so only the last column is outside."""
    result = ndimage.shift(np.asarray(array, float), -SHIFT[2::-1, 3], order=1, mode="nearest")
    result[..., -1] = 0
    return result


@pytest.mark.parametrize("shape", [SHAPE, SHAPE[1:], (3, *SHAPE), (1, 14, 1)])
def test_smooth(library: Library, shape: tuple[int, ...]) -> None:
    array = noise(shape)
    expected = gaussian(array, (0, 1.5, 1.5, 1.5)[-len(shape) :])
    np.testing.assert_allclose(library.get(cf.smooth(library.put(array), 1.5)), expected, atol=1e-3)


@pytest.mark.parametrize(
    ("boundary", "mode"), [("replicate", "nearest"), ("zero", "constant"), ("periodic", "wrap"), ("mirror", "reflect")]
)
@pytest.mark.parametrize("method", ["direct", "fft"])
def test_convolve(library: Library, boundary: str, mode: str, method: str) -> None:
    array, kernel = noise(SHAPE), noise((3, 5, 7), seed=1)
    result = cf.convolve(library.put(array), library.put(kernel), boundary=boundary, method=method, normalize=True)
    np.testing.assert_allclose(
        library.get(result), ndimage.convolve(array, kernel / kernel.sum(), mode=mode), atol=1e-3
    )


def test_a_kernel_may_be_a_list_with_fewer_axes(library: Library) -> None:
    array = noise(SHAPE)
    result = cf.convolve(library.put(array), [1, 0, -2], dtype="float64")
    np.testing.assert_allclose(library.get(result), ndimage.convolve1d(array.astype(float), [1, 0, -2], mode="nearest"))


def test_resample_rounds_and_keeps_the_type(library: Library) -> None:
    array = noise(SHAPE, np.int16)
    result = library.get(cf.resample(library.put(array), transform=library.put(SHIFT)))
    assert result.dtype == np.int16
    np.testing.assert_array_equal(result, np.floor(shifted(array) + 0.5))


def test_resample_through_a_field_of_the_library(library: Library) -> None:
    array = noise(SHAPE)
    field = cf.Image(library.put(np.broadcast_to(SHIFT[:3, 3], (*SHAPE, 3))), vector=True)
    result = cf.resample(library.put(array), transform=field)
    np.testing.assert_allclose(library.get(result), shifted(array), atol=1e-4)


def test_a_ct_is_filled_with_air(library: Library) -> None:
    ct = np.where(noise(SHAPE) > 50, 40, -1000).astype(np.int16)
    away = rigid(0, (100, 0, 0))
    assert (library.get(cf.resample(library.put(ct), transform=away)) == -1000).all()
    assert (library.get(cf.resample(library.put(abs(ct)), transform=away, interpolation="linear")) == 0).all()
    assert (library.get(cf.resample(library.put(ct), transform=away, fill=7)) == 7).all()
    assert (library.get(cf.resample(library.put(ct), transform=away, extrapolate=True)) == ct[..., -1:]).all()


def test_interpolate(library: Library) -> None:
    array, indices = noise(SHAPE, np.uint8), noise((4, 5, 3), float, 1) / 100 * np.subtract(SHAPE[::-1], 1)
    expected = ndimage.map_coordinates(array.astype(float), np.moveaxis(indices, -1, 0)[::-1], order=1)
    image = cf.Image(library.put(array), spacing=(2, 3, 4), origin=-5)
    np.testing.assert_allclose(library.get(cf.interpolate(image, library.put(indices * (2, 3, 4) - 5))), expected)
    np.testing.assert_allclose(library.get(cf.interpolate(image, library.put(indices), space="index")), expected)
    assert library.get(cf.interpolate(library.put(array), library.put([3, 2, 1]))) == array[1, 2, 3]


def test_interpolate_keeps_volumes_and_components(library: Library) -> None:
    array = noise((2, *SHAPE, 3))
    result = cf.interpolate(cf.Image(library.put(array), vector=True), library.put([[3, 2, 1], [20, 13, 8]]))
    np.testing.assert_array_equal(library.get(result), array[:, [1, 8], [2, 13], [3, 20]])


@pytest.mark.parametrize("shape", [SHAPE, (500,), (2, 3, 4, 5, 6)])
def test_histogram(library: Library, shape: tuple[int, ...]) -> None:
    array, mask = noise(shape, float), noise(shape, seed=1) > 30
    result = cf.histogram(library.put(array), bins=17, range=(10, 90), mask=library.put(mask))
    for found, expected in zip(result, np.histogram(array[mask], 17, (10, 90)), strict=True):
        np.testing.assert_array_equal(library.get(found), expected)
    assert (result.below, result.masked_out) == ((array[mask] < 10).sum(), (~mask).sum())


def test_nan_is_outside_a_mask(library: Library) -> None:
    array, inside = noise(SHAPE, float), noise(SHAPE, seed=1) > 60
    mask = library.put(np.where(inside, 1, np.nan))
    counts, _ = cf.histogram(library.put(array), bins=5, mask=mask)
    np.testing.assert_array_equal(library.get(counts), np.histogram(array[inside], 5)[0])


def test_joint_histogram_and_mutual_information(library: Library) -> None:
    first = noise(SHAPE, float)
    second = first + noise(SHAPE, float, 1)
    counts = np.histogram2d(first.ravel(), second.ravel(), (8, 11))[0]
    pair = library.put(first), library.put(second)
    np.testing.assert_array_equal(library.get(cf.histogram(*pair, bins=(8, 11)).counts), counts)
    a, b, both = (
        -(p[p > 0] * np.log(p[p > 0])).sum() for p in (c / first.size for c in (counts.sum(1), counts.sum(0), counts))
    )
    assert cf.mutual_information(*pair, bins=(8, 11)) == pytest.approx(a + b - both)
    assert cf.mutual_information(*pair, bins=(8, 11), normalized=True) == pytest.approx((a + b) / both)


def test_mahalanobis(library: Library) -> None:
    query, reference = noise((30, 4), float), noise((4, 50), float, 1).T
    inverse = np.linalg.inv(np.cov(reference.T))
    to_mean = cdist(query, [reference.mean(0)], "mahalanobis", VI=inverse)[:, 0]
    to_all = cdist(query, reference, "mahalanobis", VI=inverse)
    pair = library.put(query), library.put(reference.T).T
    np.testing.assert_allclose(library.get(cf.mahalanobis(*pair)), to_mean)
    np.testing.assert_allclose(library.get(cf.mahalanobis(pair[0].reshape(5, 6, 4), pair[1])), to_mean.reshape(5, 6))
    np.testing.assert_allclose(library.get(cf.mahalanobis(pair[0][0], pair[1])), to_mean[0])
    np.testing.assert_allclose(library.get(cf.mahalanobis(*pair, to="all")), to_all)
    distances, rows = cf.mahalanobis(*pair, to="nearest", neighbours=2)
    np.testing.assert_array_equal(library.get(rows), to_all.argsort(1)[:, :2])
    np.testing.assert_allclose(library.get(distances), np.sort(to_all)[:, :2])
    given = cf.mahalanobis(pair[0], reference.mean(0), covariance=np.cov(reference.T))
    np.testing.assert_allclose(library.get(given), to_mean)


def test_mahalanobis_of_one_column_under_a_mask(library: Library) -> None:
    values, mask = noise((40,), float), noise((40,), seed=1) > 50
    result = cf.mahalanobis(library.put(values), library.put(values), mask=library.put(mask))
    np.testing.assert_allclose(library.get(result), abs(values - values[mask].mean()) / values[mask].std(ddof=1))


def test_intersect(library: Library) -> None:
    members = noise((13, 200)) > 70
    counts = members.astype(int) @ members.T
    lists = [np.flatnonzero(row) for row in members]
    np.testing.assert_array_equal(library.get(cf.intersect(library.put(members))), counts)
    np.testing.assert_array_equal(library.get(cf.intersect(library.put(members.reshape(13, 2, 4, 25)))), counts)
    np.testing.assert_array_equal(cf.intersect([*map(set, lists), []], lists[:4]), [*counts[:, :4], [0] * 4])
    dice = 2 * counts / np.add.outer(counts.diagonal(), counts.diagonal())
    np.testing.assert_allclose(library.get(cf.intersect(library.put(members), measure="dice")), dice, rtol=1e-6)
    pairs = cf.intersect(library.put(members), measure="dice", best=1)
    np.testing.assert_array_equal(library.get(pairs.set_b), (dice - np.eye(13)).argmax(1))


def test_overlap(library: Library) -> None:
    first, second = noise(SHAPE, np.int64) // 30, noise(SHAPE, np.uint8, 1) // 40
    result = cf.overlap(library.put(first), library.put(second))
    assert [pair[:2] for pair in result] == [(a, b) for a in (1, 2, 3) for b in (1, 2)] + [(3, 3)]
    for pair in result:
        a, b = first == pair.label_a, second == pair.label_b
        assert pair[2:5] == pytest.approx(
            ((a & b).sum(), 2 * (a & b).sum() / (a.sum() + b.sum()), (a & b).sum() / (a | b).sum())
        )


def test_register(library: Library) -> None:
    fixed, moving = scene(FIXED_GRID), scene(MOVING_GRID, MOTION)
    result = cf.register(*(cf.Image(library.put(image.array), *image.grid[1:]) for image in (fixed, moving)))
    assert not result.doubtful
    assert largest_error(result.transform, MOTION) < 0.3
    assert result.warped.grid == FIXED_GRID
    assert np.corrcoef(library.get(result.warped.array).ravel(), fixed.array.ravel())[0, 1] > 0.99
    assert result.picture.shape[2] == 3


def test_stabilize(library: Library) -> None:
    motions = [rigid(2, (1, 0, -1)), np.eye(4), rigid(-3, (0, 2, 1))]
    series = np.stack([scene(FIXED_GRID, motion).array for motion in motions])
    result = cf.stabilize(cf.Image(library.put(series), *FIXED_GRID[1:]))
    assert max(map(largest_error, result.transforms, motions)) < 0.1
    np.testing.assert_allclose(result.motion["trans_y"], [0, 0, 2], atol=0.05)
    assert abs(library.get(result.corrected.array) - series[1]).mean() < 0.2 * abs(series - series[1]).mean()


def test_align(library: Library) -> None:
    fixed = cloud()
    result = cf.align(library.put(fixed), library.put(moved(MOTION, fixed)[::-1]))
    assert largest_error(result.transform, MOTION) < 0.01
    np.testing.assert_allclose(library.get(result.aligned), fixed[::-1], atol=0.01)
    np.testing.assert_allclose(library.get(result.transform(library.put(fixed))), moved(MOTION, fixed), atol=0.01)


def check_filters(library: Library, array: Any, values: Any) -> None:
    """`array` is of the library, and holds `values`."""
    np.testing.assert_allclose(library.get(cf.smooth(array, 1)), gaussian(values, 1), atol=1e-3)
    resampled = cf.resample(array, transform=SHIFT, interpolation="linear", dtype=np.float32)
    np.testing.assert_allclose(library.get(resampled), shifted(values), atol=1e-3)
    cubic = cf.resample(array, interpolation="bspline", dtype=np.float32)
    np.testing.assert_allclose(library.get(cubic), values, atol=1e-2)
    kernel = noise((3, 3, 3)) / 1000
    expected = ndimage.convolve(values.astype(float), kernel, mode="nearest")
    np.testing.assert_allclose(library.get(cf.convolve(array, kernel)), expected, atol=1e-3)
    np.testing.assert_array_equal(
        library.get(cf.histogram(array, bins=9).counts), np.histogram(values.astype(float), 9)[0]
    )
    np.testing.assert_array_equal(library.get(cf.intersect(array > 50)).diagonal(), (values > 50).sum((1, 2)))


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int8", "int16", "int32", "int64", "float16", "float64"])
def test_pixel_types(library: Library, dtype: str) -> None:
    values = noise(SHAPE) > 50 if dtype == "bool" else noise(SHAPE, dtype)
    check_filters(library, library.put(values), values)
    same = library.get(cf.resample(library.put(values), interpolation="nearest"))
    np.testing.assert_array_equal(same, values, strict=True)


VIEWS = {
    "strided": lambda array: array[::2, 1::3, ::2],
    "cropped": lambda array: array[1:, 1:-2, 1:33],
    "fortran": lambda array: array.swapaxes(0, 2),
    "permuted": lambda array: array.swapaxes(0, 1),
    "offset": lambda array: array.reshape(-1)[1 : 1 + 8 * 16 * 32].reshape(8, 16, 32),
}


@pytest.mark.parametrize("dtype", ["uint8", "float32"])
@pytest.mark.parametrize("view", VIEWS)
def test_views(library: Library, view: str, dtype: str) -> None:
    values = noise((12, 20, 36), dtype)
    check_filters(library, VIEWS[view](library.put(values)), VIEWS[view](values))


@pytest.mark.parametrize("name", ["numpy", pytest.param("cupy", marks=pytest.mark.gpu)])
def test_reversed_and_broadcast_arrays(name: str) -> None:
    library, values = Library(name), noise(SHAPE)
    check_filters(library, library.put(values)[::-1, :, ::-1], values[::-1, :, ::-1])
    column = library.module.broadcast_to(library.put(values[:, :, :1]), SHAPE)
    check_filters(library, column, np.broadcast_to(values[:, :, :1], SHAPE))


def test_read_only_swapped_and_unaligned_arrays() -> None:
    values = noise(SHAPE)
    records = np.zeros(SHAPE, [("flag", "u1"), ("value", "f4")])
    records["value"] = values
    read_only = np.frombuffer(values.tobytes(), np.float32).reshape(SHAPE)
    for array in (read_only, values.astype(">f4"), values.astype(">f8"), records["value"]):
        check_filters(Library("numpy"), array, values)


def test_large_labels_survive() -> None:
    labels = 2**62 + noise(SHAPE, np.int64)
    np.testing.assert_array_equal(cf.resample(labels, interpolation="label"), labels)


@pytest.mark.torch
def test_tensors_with_gradients_and_of_bfloat16() -> None:
    library = Library("torch-cpu")
    values = noise(SHAPE, np.uint8).astype(np.float32)
    check_filters(library, library.put(values).requires_grad_(), values)
    assert cf.resample(library.put(values).bfloat16()).equal(library.put(values).bfloat16())
    with pytest.raises(TypeError, match="^image "):
        cf.smooth(library.put(values).to_sparse(), 1)
