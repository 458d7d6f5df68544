"""Image registration."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from . import _core
from ._arrays import host_numbers
from ._calls import Job, Progress
from ._core import InputError
from ._results import PairResult
from ._sources import Kept, Source, one_volume, require_same_grid, share_space, take
from ._transforms import starting_pose
from ._writing import write_simpleitk


class Registration(PairResult):
    """What `register` found. `save` writes transform.h5, inverse.h5, warped.nii.gz, overlay.png and report.json."""

    warped: Any
    """The moving image on the fixed image's grid, of the moving image's kind and pixel type."""

    def __init__(self, found: tuple[Any, ...], inputs: list[Source], warped: Source) -> None:
        pair = [_snapshot(source) for source in inputs[:2]]

        def draw() -> Any:
            job = Job("host", 0, False)
            return found[3](*(job.view(source.on_host()) for source in pair))

        self._set_transforms(*found[4])
        self._warped = Kept.of(warped)
        self.warped = self._warped.image
        super().__init__(found, draw, [source.path for source in inputs])

    def _write(self, folder: Path) -> None:
        super()._write(folder)
        write_simpleitk(self._warped.to_simpleitk(), folder / _core.WARPED)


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
        initial: "search" tries all poses. "header" starts only from where the images lie, and a linear transform
            only from there.
        fill: The value of warped voxels outside `moving`: by default air for a CT, and otherwise 0.
        iterations: The most on each fine level; 0 only judges the start.
        smoothness: Of a deformation, from 0.5 to 16; twice as much halves the detail.
        channels: Further (fixed, moving, weight) that guide a deformation. The main pair weighs 1.
        backend, threads, progress: See `help(cudafilters)`.
    """
    first = one_volume(take(fixed, "fixed"))
    second = _beside(first, moving, "moving")
    masks = [
        None if fixed_mask is None else _companion(first, fixed_mask, "fixed_mask"),
        None if moving_mask is None else _companion(second, moving_mask, "moving_mask"),
    ]
    further = _channels(channels, first, second)
    inputs = [first, second, *filter(None, masks), *(source for channel in further for source in channel[:2])]
    options = {
        "transform": transform,
        "linear": linear,
        "metric": metric,
        "fill": fill,
        "iterations": iterations,
        "smoothness": smoothness,
    }
    job = Job(backend, threads, progress, *inputs)
    warped = second.new(second.dtype, first.placed())
    warped.realign(second, first)
    found = _core.register(
        job.call,
        [job.view_if(source) for source in (first, second, *masks)],
        [(job.view(a), job.view(b), weight) for a, b, weight in further],
        job.view(warped),
        {**options, **starting_pose(initial, "header", first.dimension)},
    )
    return Registration(found, inputs, warped)
