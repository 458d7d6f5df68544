"""Functions from one image to another. Each treats every volume of a series, and every component, by itself."""

import logging
from typing import Any

from . import _core
from ._arrays import STAND_INS, host_numbers, pixel_type
from ._calls import Job, Progress
from ._core import InputError
from ._grids import as_grid
from ._reading import note
from ._series import as_volumes, chains_by_volume
from ._sources import Source, in_order_of, take, take_space, take_values
from ._steps import Step
from ._transforms import fields_of, require_dimension, steps_of, take_points, views_of

_LOG = logging.getLogger("cudafilters")


def _steps_for(source: Source, transform: Any) -> list[Step]:
    if transform is None:
        return []
    steps = steps_of(transform, "transform")
    require_dimension(steps, source.dimension, "transform", "image")
    return steps


def _default_interpolation(job: Job, image: _core.View, fields: dict[str, str]) -> str:
    name, guessed, sentence = _core.default_interpolation(job.call, image, _core.is_segmentation(fields))
    if guessed:
        note(sentence)
    _LOG.info(sentence)
    return name


def _fill_for(source: Source, fill: float | None) -> float | None:
    """Values that cannot be negative are no Hounsfield units, so they need not be looked at."""
    return 0 if fill is None and source.dtype.startswith(("uint", "bool")) else fill


def resample(
    image: Any,
    reference: Any = None,
    transform: Any = None,
    *,
    spacing: Any = None,
    interpolation: str | None = None,
    fill: float | None = None,
    extrapolate: bool = False,
    spline_order: int = 3,
    dtype: Any = None,
    backend: str = "auto",
    threads: int = 0,
    progress: Progress = None,
) -> Any:
    """Puts an image on another grid, through any transform.

    Args:
        image: An image or a series.
        reference: An image whose grid to take, or a `Grid`. By default the image keeps its own.
        transform: Maps the output's points to the image's, as a registration's does. `Transform` lists its forms.
            A `ByVolume`, or the transforms.tfm of `stabilize`, gives each volume its own, alone or within a list.
        spacing: In place of `reference`, keeps the field of view with one voxel size or one for each axis, x first.
        interpolation: "nearest", "linear", "texture", "bspline", "sinc" or "label". By default "label" for a label
            map, "nearest" for one of points or lines, and otherwise "linear", which the logger "cudafilters" tells. A
            label map that is known only by its values gives the warning `InputNote`.
        fill: The value outside the image: by default air for a CT, and otherwise 0.
        extrapolate: Whether points outside take the nearest voxel instead.
        spline_order: Of "bspline", from 0 to 5.
        dtype: By default the image's own. Integers are rounded and clamped.
        backend, threads, progress: See `help(cudafilters)`.
    """
    source = take(image, "image")
    grid, fields = None, source.fields()
    if reference is not None:
        if spacing is not None:
            raise InputError("reference and spacing both choose the grid; leave out one of them.")
        grid, space = take_space(reference, source)
        fields = _core.fields_in_space_of(space, fields)
        if len(grid.size) != source.dimension:
            raise InputError(
                f"reference is {len(grid.size)}D but image is {source.dimension}D; give both one dimension."
            )
    elif spacing is not None:
        sizes = host_numbers(spacing, "spacing").ravel().tolist()
        grid = as_grid(_core.with_spacing(source.placed(), sizes, source.values_per_voxel))
    chains = None if transform is None else chains_by_volume(source, transform)
    steps = chains[0] if chains else _steps_for(source, transform)
    job = Job(backend, threads, progress, source, *fields_of(steps))
    output = source.new(source.dtype if dtype is None else pixel_type(dtype), grid)
    view, chain = job.view(source), views_of(job, steps)
    interpolation = _default_interpolation(job, view, fields) if interpolation is None else str(interpolation).lower()
    options = (interpolation, _fill_for(source, fill), bool(extrapolate), spline_order)
    if fields:
        fields = _core.moved_fields(fields, source.placed(), output.placed(), chain)
    if chains:
        each = [views_of(job, own) for own in chains]
        _core.sample_by_volume(job.call, job.view(as_volumes(source)), job.view(as_volumes(output)), each, options)
        fields = _core.turned_fields(fields, source.fields(), each)
    else:
        _core.sample(job.call, view, job.view(output), None, False, chain, options)
    output.marks = fields if interpolation in ("label", "nearest") else _core.blended_fields(fields)
    return output.give()


def interpolate(
    image: Any,
    points: Any,
    transform: Any = None,
    *,
    space: str = "physical",
    interpolation: str | None = None,
    fill: float | None = None,
    extrapolate: bool = False,
    spline_order: int = 3,
    dtype: Any = None,
    backend: str = "auto",
    threads: int = 0,
    progress: Progress = None,
) -> Any:
    """The values of an image at any points.

    Args:
        image: An image or a series.
        points: An array whose last axis holds x, y and z. In a plain array, (x, y, z) is the voxel [z, y, x].
        transform: Applied to the points first.
        space: "physical" for LPS coordinates, or "index" for voxel indices, which may have fractions.
        interpolation: As for `resample`. By default "linear", and "label" if its header calls the image a segmentation.
        fill, extrapolate, spline_order: As for `resample`.
        dtype: By default float32 for an image of float32 and float64 for others, but the image's own for "nearest"
            and "label".
        backend, threads, progress: See `help(cudafilters)`.

    Returns:
        An array with the points' leading axes, after an axis of volumes and before one of components if the image has
        those. It is of the points' kind, unless only the image is on the GPU.
    """
    source = take(image, "image")
    rows = take_points(points, "points", source.dimension)
    if not isinstance(space, str) or space not in ("physical", "index"):
        raise InputError(f"space cannot be {space!r}; choose 'physical' or 'index'.")
    leading = tuple(rows.array.shape)[:-1]
    if len(leading) != 1:
        rows.array = rows.library.contiguous(rows.array).reshape(-1, source.dimension)
    if "float" not in rows.dtype:
        rows.array = rows.library.convert(rows.array, "float64")
    steps = _steps_for(source, transform)
    if interpolation is None:
        interpolation = "label" if _core.is_segmentation(source.fields()) else "linear"
    interpolation = str(interpolation).lower()
    if dtype is not None:
        name = pixel_type(dtype)
    elif interpolation in ("nearest", "label") or "float" in source.dtype:
        name = source.dtype
    else:
        name = "float64"

    job = Job(backend, threads, progress, source, rows, *fields_of(steps))
    owner = source if source.library.on_device and not rows.library.on_device else rows
    volumes = (source.array.shape[0],) if source.is_series else ()
    components = (source.array.shape[-1],) if source.vector else ()
    values = owner.library.empty((*volumes, rows.array.shape[0], *components), STAND_INS.get(name, name), owner.array)
    output = Source(values, owner.library, name, "output", 1, source.vector)
    options = (interpolation, _fill_for(source, fill), bool(extrapolate), spline_order)
    views = job.view(source), job.view(output), job.view(rows)
    _core.sample(job.call, *views, space == "index", views_of(job, steps), options)
    if len(leading) != 1:
        output.array = values.reshape((*volumes, *leading, *components))
    return output.give()


def _filtered(source: Source, dtype: Any) -> Source:
    return source.new("float32" if dtype is None else pixel_type(dtype))


def convolve(
    image: Any,
    kernel: Any,
    *,
    method: str = "auto",
    boundary: str = "replicate",
    normalize: bool = False,
    dtype: Any = None,
    backend: str = "auto",
    threads: int = 0,
    progress: Progress = None,
) -> Any:
    """Convolves an image with a kernel, as ITK does: the kernel is flipped, and its centre is at size // 2.

    Args:
        image: An image or a series.
        kernel: An array of weights with its axes in the order of the image's, or an image, whose spacing is ignored.
        method: "auto", "direct", "separable" or "fft". "auto" takes the fastest.
        boundary: What lies beyond the edges: "replicate", "zero", "periodic" or "mirror", which repeats the edge.
        normalize: Whether to divide the kernel by its sum.
        dtype: By default float32. Sums are float32 if the image and this are, and otherwise float64.
        backend, threads, progress: See `help(cudafilters)`.
    """
    source = take(image, "image")
    weights = take_values(kernel, "kernel")
    if not 1 <= weights.dimension <= source.dimension:
        raise InputError(
            f"kernel has {weights.dimension} axes but a volume of image has {source.dimension}; give it as many."
        )
    in_order_of(source, weights)
    in_order_of(weights, source)
    job = Job(backend, threads, progress, source, weights)
    output = _filtered(source, dtype)
    _core.convolve(job.call, job.view(source), job.view(weights), job.view(output), (method, boundary, bool(normalize)))
    return output.give()


def smooth(
    image: Any, sigma: float, *, dtype: Any = None, backend: str = "auto", threads: int = 0, progress: Progress = None
) -> Any:
    """Blurs an image with a Gaussian that is cut at 4 sigma, with its edges replicated.

    Args:
        image: An image or a series.
        sigma: The standard deviation in physical units, which for a plain array are voxels.
        dtype: By default float32. Integers are rounded.
        backend, threads, progress: See `help(cudafilters)`.
    """
    source = take(image, "image")
    job = Job(backend, threads, progress, source)
    output = _filtered(source, dtype)
    _core.smooth(job.call, job.view(source), job.view(output), (sigma,))
    return output.give()
