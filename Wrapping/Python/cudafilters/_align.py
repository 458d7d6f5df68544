"""Point-set registration."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from . import _core
from ._arrays import host_numbers
from ._calls import Job, Progress
from ._core import InputError
from ._kinds import kind_of
from ._results import PairResult
from ._sets import take_labels
from ._sources import Source
from ._transforms import files_in, matrix_of, start_of, take_points


class Alignment(PairResult):
    """What `align` found. `save` writes transform.h5, inverse.h5, aligned.csv, overlay.png and report.json."""

    aligned: Any
    """The moving points, carried onto the fixed ones by `inverse`, in an array of their kind."""

    def __init__(self, found: tuple[Any, ...], moving: Source, inputs: list[str]) -> None:
        self._set_transforms(*found[4])
        self._rows = found[5][:, : self.transform.dimension]
        dtype = "float32" if moving.dtype == "float32" else "float64"
        self.aligned = moving.library.give(moving.library.from_host(self._rows.astype(dtype), moving.array), dtype)
        super().__init__(found, found[3], [*inputs])

    def _write(self, folder: Path) -> None:
        super()._write(folder)
        header = ",".join("xyz"[: self.transform.dimension])
        np.savetxt(
            folder / f"{_core.ALIGNED_STEM}.csv", self._rows, fmt="%s", delimiter=",", header=header, comments=""
        )


def _is_map(value: Any) -> bool:
    return kind_of(value) is not None or isinstance(value, str | os.PathLike)


def _take_surface(value: Any, argument: str, label: int | None, dimension: int | None = None) -> Source:
    """Points as they are, and of a label map its surface."""
    if not _is_map(value):
        if label is not None:
            raise InputError(f"{argument} is no label map with a place in space; leave out {argument}_label.")
        return take_points(value, argument, dimension)
    labels = take_labels(value, argument)
    job = Job("auto", 0, False, labels)
    points = _core.surface_points(job.call, job.view(labels), _core.is_segmentation(labels.fields()), (label,))
    return take_points(points[:, : labels.dimension], argument, dimension)


def _point_set(source: Source, covariance: Any, argument: str) -> tuple[Any, str, Any]:
    if source.array.ndim != 2:
        raise InputError(f"{source.argument} has the shape {tuple(source.array.shape)}; give a row for each point.")
    count, axes = source.array.shape
    rows = np.zeros((count, 3))
    rows[:, :axes] = source.library.to_host(source.array)
    if covariance is None:
        return rows, source.argument, np.empty((0, axes, axes))
    matrices = host_numbers(covariance, argument)
    if matrices.shape not in ((axes, axes), (count, axes, axes)):
        raise InputError(
            f"{argument} has the shape {matrices.shape}; give one matrix of {axes} by {axes}, or one for each of the "
            f"{count} points."
        )
    return rows, source.argument, matrices.reshape(-1, axes, axes)


def align(
    fixed: Any,
    moving: Any,
    *,
    fixed_label: int | None = None,
    moving_label: int | None = None,
    method: str = "em-icp",
    transform: str = "rigid",
    distance: str | None = None,
    covariance: Any = None,
    fixed_covariance: Any = None,
    initial: Any = "search",
    paired: bool = False,
    stiffness: float = 1.0,
    backend: str = "auto",
    threads: int = 0,
    progress: Progress = None,
) -> Alignment:
    """Aligns the points `moving` to `fixed`, and warns with `DoubtfulAlignment` if it may have failed.

    Args:
        fixed, moving: Arrays with a row of 2 or 3 coordinates for each point, in any one unit. Either may
            be a label map or a mask, as an image with a place in space or as its path, and stands for its surface.
        fixed_label, moving_label: Take the surface of this label, and not of all.
        method: "em-icp", or "softassign", which also limits what each point may receive.
        transform: "rigid", "similarity", "affine" or "deformable".
        distance: "euclidean" or "mahalanobis". By default the second if there is a covariance; without one it
            estimates them from neighbours.
        covariance, fixed_covariance: The noise of the moving and of the fixed points: one matrix, or one for each.
        initial: "search" tries all poses. "none" starts only from where the points lie, and a linear transform only
            from there.
        paired: Whether row i of one set is row i of the other.
        stiffness: Of a deformation; more is smoother.
        backend, threads, progress: See `help(cudafilters)`.
    """
    first = _take_surface(fixed, "fixed", fixed_label)
    dimension = first.array.shape[-1]
    second = _take_surface(moving, "moving", moving_label, dimension)
    if paired and (_is_map(fixed) or _is_map(moving)):
        raise InputError("The surface of a label map has no points to pair; leave out paired.")
    if distance is None:
        distance = "euclidean" if covariance is None and fixed_covariance is None else "mahalanobis"
    search, steps = start_of(initial, "none", dimension)
    start = {"search": search, "initial": matrix_of(steps, "initial").tolist()}
    if paired and not search:
        raise InputError("initial has no effect on paired points; leave out one of the two arguments.")
    options = {"method": method, "transform": transform, "distance": distance, "stiffness": stiffness}
    found = _core.align(
        Job(backend, threads, progress, first, second).call,
        _point_set(first, fixed_covariance, "fixed_covariance"),
        _point_set(second, covariance, "covariance"),
        dimension,
        {**options, **start, "paired": bool(paired)},
    )
    maps = [side for side in (fixed, moving) if _is_map(side)]
    return Alignment(found, second, files_in([maps, [] if search else initial]))
