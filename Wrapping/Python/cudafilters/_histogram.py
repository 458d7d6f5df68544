"""Exact histograms, and the information in them."""

from collections.abc import Iterator
from functools import cached_property
from types import SimpleNamespace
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
        self._beside = SimpleNamespace(device=source.array.device) if source.library.on_device else None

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


def _ranges(limits: Any, images: int) -> list[tuple[float, float] | None]:
    if limits is None:
        return [None, None]
    if (
        type(limits) is tuple
        and len(limits) == 2
        and type(limits[0]) in (int, float)
        and type(limits[1]) in (int, float)
    ):
        return [limits, limits]  # NumPy would take longer over them than a small image takes to count.
    numbers = host_numbers(limits, "range", "(low, high)")
    if numbers.shape not in ((2,), (images, 2)):
        raise InputError(f"range has the shape {numbers.shape}; give (low, high) once, or once for each image.")
    return [(low, high) for low, high in np.broadcast_to(numbers, (2, 2)).tolist()]


def _count(images: list[Source], bins: Any, limits: Any, mask: Any, *settings: Any) -> Any:
    first, joint = images[0], len(images) > 1
    sources = images if mask is None else [*images, take_values(mask, "mask")]
    # Whichever has a grid gives it to the first, and that to the rest.
    for source in sorted(sources[1:], key=lambda other: other.grid is None):
        require_same_grid(first, source)
    if not 1 <= first.dimension <= 3:
        for source in sources:
            source.array, source.dimension = source.array.reshape(-1), 1
    counts = tuple(bins) if isinstance(bins, (list, tuple)) else (bins,) * len(images)
    if len(counts) != len(images):
        raise InputError(f"bins has {len(counts)} numbers; give the number of bins, or one for each image.")
    ranges = _ranges(limits, len(images))
    backend, threads, progress = settings
    job = Job(backend, threads, progress, *sources)
    view, inside = job.view(first), None if mask is None else job.view(sources[-1])
    if joint:
        return JointHistogram(_core.count_pairs(job.call, view, job.view(images[1]), inside, counts, ranges), first)
    return Histogram(_core.count_values(job.call, view, inside, counts, ranges[0]), first)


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
    images = [take_values(image, "image")]
    if second is not None:
        images.append(take_values(second, "second"))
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
    images = [take_values(first, "first"), take_values(second, "second")]
    joint = _count(images, bins, range, mask, backend, threads, progress)
    return float(joint.normalized_mutual_information if normalized else joint.mutual_information)
