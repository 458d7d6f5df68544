"""Exact histograms, and the information in them."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from . import _core
from ._arrays import host_numbers
from ._calls import Job, Progress
from ._core import InputError
from ._reading import FilePath
from ._results import Lazy
from ._sources import Source, require_same_grid, take_values
from ._writing import staged_file


class _Counts:
    non_finite: int
    """Voxels that are NaN or infinite."""
    masked_out: int
    """Voxels outside the mask."""

    def __init__(self, found: tuple[dict[str, Any], _core.Deferred, _core.Deferred], source: Source) -> None:
        figures, arrays, text = found
        self.__dict__.update(figures)
        self._arrays, self._text, self._library = Lazy(arrays), Lazy(text), source.library
        self._beside = source.array if source.library.on_device else None

    def _array(self, index: int) -> Any:
        array = self._arrays.get()[index]
        array = array.astype(np.int64 if index == 0 else np.float64)
        return self._library.give(self._library.from_host(array, self._beside), "")

    @cached_property
    def counts(self) -> Any:
        """As int64, in an array of the image's kind. A joint histogram has a row for each bin of the first image."""
        return self._array(0)

    def save(self, path: FilePath) -> None:
        """Writes the command's JSON file."""
        with staged_file(path) as file:
            file.write_text(self._text.get(), encoding="utf-8")


class Histogram(_Counts):
    """The histogram of one image. Like numpy.histogram's result, it unpacks into `counts` and `edges`."""

    below: int
    """Voxels under the range."""
    above: int
    """Voxels over the range."""

    @cached_property
    def edges(self) -> Any:
        """Bin i holds edges[i] <= value < edges[i + 1], and the last bin its upper edge too."""
        return self._array(1)

    def __iter__(self) -> Iterator[Any]:
        return iter((self.counts, self.edges))


class JointHistogram(_Counts):
    """The histogram of two images. Like numpy.histogram2d's result, it unpacks into `counts` and each one's edges."""

    outside: int
    """Pairs with a finite value beyond its range."""
    entropies: tuple[float, float]
    """Of each image, in nats, like the rest."""
    joint_entropy: float
    mutual_information: float
    normalized_mutual_information: float
    """The sum of `entropies` over `joint_entropy`, from 1 to 2."""

    @cached_property
    def edges(self) -> tuple[Any, Any]:
        """Of the first image's bins, and of the second's."""
        return self._array(1), self._array(2)

    def __iter__(self) -> Iterator[Any]:
        return iter((self.counts, *self.edges))


def _paired(first: Source, others: list[Source | None]) -> None:
    present = [source for source in others if source is not None]
    for source in present:
        require_same_grid(first, source)
    for source in (first, *present):
        if not 1 <= source.dimension <= 3:
            source.array, source.dimension = source.array.reshape(-1), 1


def _ranges(limits: Any, images: int) -> list[tuple[float, float] | None]:
    if limits is None:
        return [None, None]
    if type(limits) is tuple and len(limits) == 2 and all(type(limit) in (int, float) for limit in limits):
        return [(float(limits[0]), float(limits[1]))] * 2
    numbers = host_numbers(limits, "range", "(low, high)")
    if numbers.shape not in ((2,), (images, 2)):
        raise InputError(f"range has the shape {numbers.shape}; give (low, high) once, or once for each image.")
    return [(low, high) for low, high in np.broadcast_to(numbers, (2, 2)).tolist()]


def _count(images: dict[str, Any], bins: Any, limits: Any, mask: Any, *settings: Any) -> Any:
    first, *rest = (take_values(value, argument) for argument, value in images.items())
    inside = None if mask is None else take_values(mask, "mask")
    _paired(first, [*rest, inside])
    counts = tuple(bins) if isinstance(bins, list | tuple) else (bins,) * len(images)
    if len(counts) != len(images):
        raise InputError(f"bins has {len(counts)} numbers; give the number of bins, or one for each image.")
    ranges = _ranges(limits, len(images))
    job = Job(*settings, first, *rest, inside)
    if not rest:
        return Histogram(_core.count_values(job.call, job.view(first), job.view_if(inside), counts, ranges[0]), first)
    views = job.view(first), job.view(rest[0]), job.view_if(inside)
    return JointHistogram(_core.count_pairs(job.call, *views, counts, ranges), first)


def histogram(
    image: Any,
    second: Any = None,
    *,
    bins: int | tuple[int, int] = 256,
    range: Any = None,
    mask: Any = None,
    backend: str = "auto",
    threads: int = 0,
    progress: Progress = None,
) -> Any:
    """Counts the values of one image, or the pairs of values of two on one grid. The bins are NumPy's.

    Args:
        image, second: Images, or arrays of any one shape.
        bins: Their number, or one number for each image.
        range: (low, high), or that for each image. By default from the least finite value to the greatest.
        mask: Count only where this is not zero.
        backend, threads, progress: See `help(cudafilters)`.

    Returns:
        A `Histogram`, or for two images a `JointHistogram`.
    """
    images = {"image": image} if second is None else {"image": image, "second": second}
    return _count(images, bins, range, mask, backend, threads, progress)


def mutual_information(
    first: Any,
    second: Any,
    *,
    bins: int | tuple[int, int] = 256,
    range: Any = None,
    mask: Any = None,
    normalized: bool = False,
    backend: str = "auto",
    threads: int = 0,
    progress: Progress = None,
) -> float:
    """The mutual information of two images on one grid, in nats, from their joint histogram.

    Args:
        first, second: Images, or arrays of any one shape.
        bins, range, mask: As for `histogram`.
        normalized: Whether to return the sum of the two entropies over the joint entropy instead.
        backend, threads, progress: See `help(cudafilters)`.
    """
    joint = _count({"first": first, "second": second}, bins, range, mask, backend, threads, progress)
    return float(joint.normalized_mutual_information if normalized else joint.mutual_information)
