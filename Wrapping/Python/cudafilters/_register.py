"""Image registration."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from . import _core
from ._arrays import host_numbers
from ._calls import Job, Progress
from ._core import InputError
from ._results import PairResult
from ._sources import Kept, Source, one_volume, require_same_grid, share_space, spread_space, take
from ._transforms import fields_of, files_in, start_of, take_points, views_of
from ._writing import write_simpleitk


class Registration(PairResult):
    """What `register` found. `save` writes transform.h5, inverse.h5, warped.nii.gz, overlay.png and report.json."""

    warped: Any
    """The moving image on the fixed image's grid, of the moving image's kind and pixel type."""
    error_map: Any
    """If asked for: at each fixed voxel, the distance that holds 9 in 10 errors. `save` writes it as error.nii.gz."""

    def __init__(
        self,
        found: tuple[Any, ...],
        inputs: list[Source],
        warped: Source,
        errors: Source | None = None,
        *,
        paths: Sequence[str],
    ) -> None:
        pair = [_snapshot(source) for source in inputs[:2]]

        def draw() -> Any:
            job = Job("host", 0, False)
            return found[3](*(job.view(source.on_host()) for source in pair))

        self._set_transforms(*found[4])
        self._warped = Kept.of(warped)
        self.warped = self._warped.image
        self._errors = None if errors is None else Kept.of(errors)
        self.error_map = None if self._errors is None else self._errors.image
        super().__init__(found, draw, [*paths, *(source.path for source in inputs)])

    def error_at(self, points: Any, *, backend: str = "auto", threads: int = 0) -> np.ndarray[Any, Any]:
        """The error bound of each moving point that `inverse` carries. Their last axis holds x, y and z."""
        if self._errors is None:
            raise InputError("The result has no error map; register again with error_map=True.")
        rows = _rows(points, "points", self.transform.dimension)
        errors = self._errors.source()
        job = Job(backend, threads, False, errors)
        inverse = views_of(job, self.inverse._steps)
        found = _core.errors_at(job.call, job.view(errors), inverse, rows.reshape(-1, rows.shape[-1]))
        return np.asarray(found).reshape(rows.shape[:-1])

    def _write(self, folder: Path) -> None:
        super()._write(folder)
        write_simpleitk(self._warped.to_simpleitk(), folder / _core.WARPED)
        if self._errors is not None:
            write_simpleitk(self._errors.to_simpleitk(), folder / _core.ERROR_MAP)


def _snapshot(source: Source) -> Source:
    """A copy, on the same device, that stays as it is whatever the caller does to the image."""
    copy = source.new(source.dtype)
    copy.array[...] = source.array
    copy.kind = copy.original = None
    return copy


def _beside(image: Source, value: Any, argument: str) -> Source:
    source = one_volume(take(value, argument))
    share_space(image, source)
    if source.dimension != image.dimension:
        raise InputError(
            f"{argument} is {source.dimension}D but {image.argument} is {image.dimension}D; give both one dimension."
        )
    return source


def _companion(image: Source, value: Any, argument: str) -> Source:
    """A mask or a channel. It may have any grid, but between two plain arrays another shape is a mistake."""
    source = _beside(image, value, argument)
    if source.grid is None:
        require_same_grid(image, source)
    return source


def _channels(channels: Any, fixed: Source, moving: Source) -> list[tuple[Source, Source, float]]:
    if not isinstance(channels, list | tuple) or any(not isinstance(c, list | tuple) or len(c) != 3 for c in channels):
        raise TypeError("channels is no list of triples; give (fixed, moving, weight) for each.")
    return [
        (
            _companion(fixed, first, f"channels[{index}][0]"),
            _companion(moving, second, f"channels[{index}][1]"),
            float(host_numbers([weight], f"channels[{index}][2]", "a weight").sum()),
        )
        for index, (first, second, weight) in enumerate(channels)
    ]


def _rows(points: Any, argument: str, dimension: int) -> np.ndarray[Any, Any]:
    return np.ascontiguousarray(take_points(points, argument, dimension).on_host().array, np.float64)


def _both(value: Any, argument: str) -> Sequence[Any]:
    if not isinstance(value, list | tuple) or len(value) != 2:
        raise TypeError(f"{argument} is no pair; give (fixed, moving).")
    return value


def _landmarks(landmarks: Any, dimension: int) -> list[np.ndarray[Any, Any]]:
    if landmarks is None:
        return [np.empty((0, dimension))] * 2
    sides = enumerate(_both(landmarks, "landmarks"))
    first, second = (_rows(rows, f"landmarks[{side}]", dimension).reshape(-1, dimension) for side, rows in sides)
    if len(first) != len(second):
        raise InputError(f"landmarks has {len(first)} fixed and {len(second)} moving points; give as many of each.")
    return [first, second]


def register(
    fixed: Any,
    moving: Any,
    *,
    transform: str = "rigid",
    linear: str = "affine",
    metric: str = "auto",
    fixed_mask: Any = None,
    moving_mask: Any = None,
    initial: Any = "search",
    fill: float | None = None,
    iterations: int = 100,
    smoothness: float = 1.0,
    channels: Sequence[tuple[Any, Any, float]] = (),
    landmarks: tuple[Any, Any] | None = None,
    guide_labels: tuple[Any, Any] | None = None,
    error_map: bool = False,
    backend: str = "auto",
    threads: int = 0,
    progress: Progress = None,
) -> Registration:
    """Aligns `moving` to `fixed`, from any starting pose, and warns with `DoubtfulAlignment` if it may have failed.

    Args:
        fixed, moving: 2D or 3D images. NaN and infinite voxels are left out.
        transform: "translation", "rigid", "similarity", "affine", "bspline" or "deformable".
        linear: What to find before a deformation: "none", "rigid", "similarity" or "affine".
        metric: "auto", "mi", "nmi", "lncc", "ngf", "ssc", "correlation" or "mse".
        fixed_mask, moving_mask: Use the image only where this one is not zero.
        initial: "search" tries all poses. "header" starts only from where the images lie, and a transform only
            from there. One that is not linear needs a `transform` that deforms, or 0 `iterations`.
        fill: The value of warped voxels outside `moving`: by default air for a CT, and otherwise 0.
        iterations: The most on each fine level; 0 only judges the start.
        smoothness: Of a deformation, from 0.5 to 16; twice as much halves the detail.
        channels: Further (fixed, moving, weight) that guide a deformation. The main pair weighs 1.
        landmarks: Fixed and moving points, row by row, that steer every stage. A warning names one that is passed over.
        guide_labels: A fixed and a moving label map. The labels that both have steer every stage.
        error_map: Whether to bound the error, which takes up to two further, deformable registrations.
        backend, threads, progress: See `help(cudafilters)`.
    """
    first = one_volume(take(fixed, "fixed"))
    second = _beside(first, moving, "moving")
    masks = [
        None if fixed_mask is None else _companion(first, fixed_mask, "fixed_mask"),
        None if moving_mask is None else _companion(second, moving_mask, "moving_mask"),
    ]
    further = _channels(channels, first, second)
    guides: list[Source | None] = [None, None]
    if guide_labels is not None:
        maps = zip((first, second), _both(guide_labels, "guide_labels"), strict=True)
        guides = [_companion(image, labels, f"guide_labels[{side}]") for side, (image, labels) in enumerate(maps)]
        _core.require_same_labels(*(guide.segments() for guide in filter(None, guides)))
    spread_space(
        *(
            list(filter(None, (image, masks[side], guides[side], *(channel[:2][side] for channel in further))))
            for side, image in enumerate((first, second))
        )
    )
    search, start = start_of(initial, "header", first.dimension)
    inputs = [first, second, *filter(None, masks + guides), *(source for channel in further for source in channel[:2])]
    options: dict[str, object] = {
        "transform": transform,
        "linear": linear,
        "metric": metric,
        "fill": fill,
        "iterations": iterations,
        "smoothness": smoothness,
        "search": search,
        "error_map": bool(error_map),
    }
    job = Job(backend, threads, progress, *inputs, *fields_of(start))
    warped = second.new(second.dtype, first.placed())
    warped.realign(second, first)
    found, bounds, strays = _core.register(
        job.call,
        [job.view_if(source) for source in (first, second, *masks, *guides)],
        [(job.view(a), job.view(b), weight) for a, b, weight in further],
        _landmarks(landmarks, first.dimension),
        views_of(job, start),
        job.view(warped),
        options,
    )
    if strays:
        warnings.warn(strays, stacklevel=2)
    errors = None
    if bounds is not None:
        errors = first.new("float32", components=1)
        errors.array = first.library.from_host(bounds.reshape(first.size[::-1]), first.array)
    return Registration(found, inputs, warped, errors, paths=[] if search else files_in(initial))
