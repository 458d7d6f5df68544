"""Mahalanobis distances."""

import math
from dataclasses import replace
from typing import Any

from . import _core
from ._arrays import host_numbers, take_array
from ._calls import Job, Progress
from ._core import InputError
from ._sources import Source, require_same_grid, take_placed, take_values


def _take_samples(value: Any, argument: str) -> Source:
    """An image with its volumes as components, or an array as it was given."""
    source = take_placed(value, argument)
    if source is None:
        library, array, dtype = take_array(value, argument, "an image, or an array with a row for each sample")
        if not (shape := array.shape) or 0 in shape:
            raise InputError(f"{argument} has the shape {tuple(shape)}; give a row for each sample.")
        return Source(array, library, dtype, argument, 1, vector=True)
    array = source.array
    if source.is_series:
        array = source.library.contiguous(source.library.move_axis(array, 0, source.dimension))
    return replace(source, array=array.reshape((*source.size[::-1], -1)), vector=True)


def _as_rows(source: Source, width: int) -> tuple[int, ...]:
    """Flattens a plain array, and returns the shape of its samples. A list of `width` numbers is one sample."""
    if source.kind is not None:
        return source.size[::-1]
    shape = tuple(source.array.shape)
    leading, columns = (shape, 1) if len(shape) == 1 and width == 1 else (shape[:-1], shape[-1])
    if len(shape) != 2 or not source.library.last_is_dense(source.array):
        source.array = source.library.contiguous(source.array).reshape(-1, columns)
    return leading


def _take_mask(mask: Any, reference: Source, leading: tuple[int, ...]) -> Source:
    source = take_values(mask, "mask")
    if reference.kind is not None:
        require_same_grid(reference, source)
        return source
    if tuple(source.array.shape) != leading:
        raise InputError(f"mask has the shape {tuple(source.array.shape)}; give it that of the samples, {leading}.")
    return replace(source, array=source.array.reshape(-1), dimension=1, grid=None)


def mahalanobis(
    query: Any,
    reference: Any,
    *,
    mask: Any = None,
    covariance: Any = None,
    regularize: float = 0.0,
    to: str = "distribution",
    neighbours: int | None = None,
    backend: str = "auto",
    threads: int = 0,
    progress: Progress = None,
) -> Any:
    """How far each sample of `query` is from the samples of `reference`. Distances are not squared.

    Args:
        query, reference: Arrays whose last axis holds a sample's dimensions, or images with a volume or a component
            for each dimension. Samples that are not finite get NaN, and are left out of the reference.
        mask: Use `reference` only where this is not zero.
        covariance: A matrix in place of the reference's sample covariance, which divides by n - 1. With it, a
            reference of one row is the mean.
        regularize: Adds this share of the mean variance to each variance.
        to: "distribution" measures to the reference's mean, "nearest" to its nearest rows, and "all" to each row.
        neighbours: How many nearest rows; by default 1.
        backend, threads, progress: See `help(cudafilters)`.

    Returns:
        For an image, a float32 image of its kind. For an array, float64 with the axes of its samples. "all" adds an
        axis of references. "nearest" returns distances and row numbers, both with an axis of neighbours.
    """
    queries, samples = _take_samples(query, "query"), _take_samples(reference, "reference")
    if not isinstance(to, str) or to not in ("distribution", "nearest", "all"):
        raise InputError(f"to cannot be {to!r}; choose 'distribution', 'nearest' or 'all'.")
    if neighbours is not None and to != "nearest":
        raise InputError("neighbours counts nearest rows; add to='nearest'.")
    if to != "distribution" and (queries.kind or samples.kind or mask is not None):
        raise InputError(f"to='{to}' compares rows; give query and reference as arrays, without a mask.")
    matrix = None if covariance is None else host_numbers(covariance, "covariance")
    rows = samples.array if samples.array.ndim > 1 else queries.array
    width = rows.shape[-1] if rows.ndim > 1 else 1 if matrix is None else math.isqrt(matrix.size)
    leading, sample_shape = _as_rows(queries, width), _as_rows(samples, width)
    width = samples.array.shape[-1]
    if queries.array.shape[-1] != width:
        raise InputError(
            f"query has {queries.array.shape[-1]} dimensions but reference has {width}; give both the same columns."
        )
    if matrix is not None and matrix.shape != (width, width):
        raise InputError(f"covariance has the shape {matrix.shape}; give a matrix of {width} by {width}.")
    inside = None if mask is None else _take_mask(mask, samples, sample_shape)
    is_mean = matrix is not None and samples.kind is None and samples.array.shape[0] == 1

    job = Job(backend, threads, progress, queries, samples, inside)
    asked, known = job.view(queries), job.view(samples)
    mean = host_numbers(samples.array, "reference").ravel().tolist() if is_mean else []
    given = [] if matrix is None else matrix.ravel().tolist()
    distribution = _core.distribution_of(job.call, known, job.view_if(inside), mean, given, (regularize,))
    library = queries.library
    if to == "nearest":
        found = _core.find_neighbours(job.call, asked, known, distribution, (1 if neighbours is None else neighbours,))
        return tuple(library.give(library.from_host(part.reshape(*leading, -1), queries.array), "") for part in found)
    if to == "all":
        table = library.empty((queries.array.shape[0], samples.array.shape[0]), "float64", queries.array)
        output, leading = Source(table, library, "float64", "output", 2), (*leading, *sample_shape)
    elif queries.kind is None:
        output = Source(library.empty((math.prod(leading),), "float64", queries.array), library, "float64", "output", 1)
    else:
        output = queries.new("float32", components=1)
    _core.measure_distances(job.call, asked, known if to == "all" else None, distribution, job.view(output))
    if output.array.shape != leading:
        output.array = output.array.reshape(leading)
    return output.give()
