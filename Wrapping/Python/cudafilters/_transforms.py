"""Transforms of physical points."""

from __future__ import annotations

import math
import os
from pathlib import Path
from typing import Any

import numpy as np

from . import _core, _steps, _stored
from ._arrays import is_instance, take_array
from ._calls import Job, Progress
from ._core import InputError
from ._decoders import HDF5_LOCK
from ._grids import Grid, Image, as_grid
from ._hdf5 import PackedFields
from ._kinds import PLACED, itk_class_name, kind_of
from ._reading import FilePath, provenance_of, text_of
from ._sources import Source, take, take_grid
from ._steps import Step, found_steps
from ._writing import require_room, staged_file

_WANTED = "a cudafilters, SimpleITK or ITK transform, a homogeneous matrix, a displacement field, or a path"


class Transform:
    """A map of physical points. A registration's takes fixed points to moving points.

    Args:
        transform: Another `Transform`, a SimpleITK or ITK transform, a homogeneous matrix (4 by 4, or 3 by 3 in 2D),
            an image of displacement vectors, the path of a file with one of those, or a list of any of them, of which
            the first acts first. Every function that takes a transform takes all of these.
    """

    def __init__(self, transform: Any) -> None:
        self._steps = [_steps.owning(step) for step in steps_of(transform, "transform")]
        self._centre: list[float] = transform._centre if isinstance(transform, Transform) else [0.0] * self.dimension
        self._inverse: tuple[list[Step], list[float]] | None = (
            transform._inverse if isinstance(transform, Transform) else None
        )

    @property
    def dimension(self) -> int:
        """2 or 3."""
        return self._steps[0].dimension

    @property
    def is_linear(self) -> bool:
        """Whether it has a `matrix`."""
        return all(step.field is None for step in self._steps)

    @property
    def matrix(self) -> np.ndarray[Any, Any]:
        """The homogeneous matrix of a linear transform, which acts on columns (x, y, z, 1)."""
        return matrix_of(self._steps, "The transform")

    def inverse(self, *, backend: str = "auto", threads: int = 0, progress: Progress = None) -> Transform:
        """The transform that undoes this one. A registration brings its own; any other field is inverted here."""
        if self._inverse is not None:
            return made_of(*self._inverse, inverse=(self._steps, self._centre))
        job = Job(backend, threads, progress, *fields_of(self._steps))
        steps = found_steps(_core.invert(job.call, views_of(job, self._steps), self.dimension))
        return made_of(steps, self._centre, inverse=(self._steps, self._centre))

    def __call__(self, points: Any, *, backend: str = "auto", threads: int = 0) -> Any:
        """Where `points` go. Their last axis holds x, y and z, and the result has their shape and kind."""
        given = take_points(points, "points", self.dimension)
        rows = given.on_host()
        shape, rows.array = rows.array.shape, np.ascontiguousarray(rows.array).reshape(-1, self.dimension)
        moved = rows.new("float32" if given.dtype == "float32" else "float64")
        job = Job(backend, threads, False, *fields_of(self._steps))
        _core.move_points(job.call, views_of(job, self._steps), job.view(rows), job.view(moved))
        return given.library.give(given.library.from_host(moved.array.reshape(shape), given.array), moved.dtype)

    def displacement_field(self, reference: Any, *, backend: str = "auto", threads: int = 0) -> Any:
        """How far each voxel of `reference` moves, along LPS axes, as a float32 vector image of its kind."""
        return self._map(_core.map_displacements, self.dimension, reference, backend, threads)

    def jacobian(self, reference: Any, *, backend: str = "auto", threads: int = 0) -> Any:
        """The volume that a unit of volume becomes, at each voxel of `reference`, as a float32 image of its kind."""
        return self._map(_core.map_jacobian, 1, reference, backend, threads)

    def _map(
        self, fill: Any, components: int, reference: Any, backend: str, threads: int, *, for_files: bool = False
    ) -> Any:
        if isinstance(reference, Grid):
            grid = take_grid(reference)
            reference = Image(np.broadcast_to(np.uint8(0), grid.size[::-1]), *grid[1:])
        source = take(reference, "reference")
        require_dimension(self._steps, source.dimension, "The transform", "reference")
        job = Job(backend, threads, False, source, *fields_of(self._steps))
        onto = as_grid(_core.grid_of_field(source.placed())) if for_files else None
        output = source.new("float32", onto, components)
        if components > 1:  # A plain array would pass for a scalar image.
            output.kind = output.kind or PLACED
        fill(job.call, views_of(job, self._steps), job.view(output))
        return output.give()

    def _simplified(self) -> list[Step]:
        return [Step(self.matrix.tolist())] if self.is_linear else self._steps

    def to_simpleitk(self) -> Any:
        """A `SimpleITK.AffineTransform` if it is linear, and otherwise a `CompositeTransform`."""
        import SimpleITK as sitk

        parts = [_steps.to_simpleitk(step, self._centre) for step in self._simplified()]
        return parts[0] if self.is_linear else sitk.CompositeTransform(parts[::-1])

    def to_itk(self) -> Any:
        """An `itk.AffineTransform` if it is linear, and otherwise a `CompositeTransform`. It needs the itk package."""
        import itk

        parts = [_steps.to_itk(step, self._centre) for step in self._simplified()]
        if self.is_linear:
            return parts[0]
        composite = itk.CompositeTransform[itk.D, self.dimension].New()
        for part in parts:
            composite.PrependTransform(part)
        return composite

    def save(self, path: FilePath) -> None:
        """Writes an .h5, .tfm, .txt or .mat file, which ITK, Slicer and ANTs read."""
        with staged_file(path) as file:
            _core.require_transform_name(file.name, self.is_linear)
            known = file.with_suffix(file.suffix.lower())  # ITK knows no other spelling.
            write_transform(self, known)
            known.rename(file)

    def __repr__(self) -> str:
        names = ["linear" if step.field is None else "B-spline" if step.order else "field" for step in self._steps]
        return f"<Transform, {self.dimension}D: {', then '.join(names)}>"


def compose(transforms: Any, reference: Any, *, backend: str = "auto", threads: int = 0) -> Any:
    """A chain of transforms as one displacement field, which is a float32 vector image of the reference's kind.

    Args:
        transforms: A list, of which the first acts first on a point of the reference. `Transform` lists their forms.
        reference: An image whose grid to take, or a `Grid`. A 3D grid of one slice gets three, since ITK would
            read its file as a 2D field.
        backend, threads: See `help(cudafilters)`.
    """
    chain = Transform(transforms)
    return chain._map(_core.map_displacements, chain.dimension, reference, backend, threads, for_files=True)


def made_of(steps: list[Step], centre: list[float], inverse: tuple[list[Step], list[float]] | None = None) -> Transform:
    """Files state a matrix about `centre`."""
    transform = Transform.__new__(Transform)
    transform._steps, transform._centre, transform._inverse = steps, centre, inverse
    return transform


def write_transform(transform: Transform, path: Path) -> None:
    import SimpleITK as sitk

    packed = PackedFields(transform._steps, path)
    bytes_each = 8 if path.suffix in (".h5", ".hdf5") else 25
    values = sum(int(np.prod(field.array.shape)) for field in fields_of(packed.outline))
    require_room(path, bytes_each * values + packed.size)
    converted = made_of(packed.outline, transform._centre).to_simpleitk()
    with HDF5_LOCK:
        sitk.WriteTransform(converted, str(path))
    packed.complete(path)


def steps_of(transform: Any, argument: str) -> list[Step]:
    """The steps of anything that stands for a transform, which are at least one and of one dimension."""
    if isinstance(transform, Transform):
        return transform._steps
    if hasattr(transform, "by_volume"):
        raise InputError(
            f"{argument} holds a transform for each volume, which only resample applies; give one of them."
        )
    if hasattr(transform, "__dlpack__"):
        return [_matrix_step(transform, argument)]
    if isinstance(transform, str | os.PathLike):
        return _stored.read_steps(text_of(transform, argument), argument)
    if is_instance(transform, "SimpleITK", "Transform"):
        return _steps.from_simpleitk(transform, argument)
    if itk_class_name(transform) and hasattr(transform, "GetTransformTypeAsString"):
        return _steps.from_itk(transform, argument)
    if kind_of(transform) is not None:
        return _stored.steps_of_image(transform, argument)
    if isinstance(transform, list | tuple) and transform and not _is_row(transform[0]):
        steps = [step for part in transform for step in steps_of(part, argument)]
        require_dimension(steps, steps[0].dimension, f"A part of {argument}", "the first")
        return steps
    return [_matrix_step(transform, argument)]


def _matrix_step(value: Any, argument: str) -> Step:
    _, matrix, _ = take_array(value, argument, _WANTED)
    if matrix.shape in ((3, 3), (4, 4)):
        rows = matrix.tolist()  # On so few numbers Python is quicker than NumPy.
        *zeros, one = rows[-1]
        if math.hypot(*zeros, one - 1) < 1e-6 and math.isfinite(sum(map(sum, rows))):
            return Step(rows)
    raise InputError(
        f"{argument} is no homogeneous matrix, with its shape of {tuple(matrix.shape)}; give finite numbers, 4 by 4 or "
        "in 2D 3 by 3, whose last row is zeros and a one."
    )


def _is_row(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return all(isinstance(entry, int | float | np.number) for entry in value)
    return hasattr(value, "__dlpack__") and value.ndim == 1


def require_dimension(steps: list[Step], dimension: int, subject: str, other: str) -> None:
    for step in steps:
        if step.dimension != dimension:
            raise InputError(f"{subject} is {step.dimension}D but {other} is {dimension}D; give both one dimension.")


def matrix_of(steps: list[Step], subject: str) -> np.ndarray[Any, Any]:
    product = np.eye(steps[0].dimension + 1)
    for step in steps:
        if step.matrix is None:
            raise InputError(f"{subject} is not linear; give a rigid or an affine transform.")
        product = step.matrix @ product
    return product


def start_of(initial: Any, as_it_lies: str, dimension: int) -> tuple[bool, list[Step]]:
    """Whether to search, and from where, for the argument `initial`: "search", the word `as_it_lies` or a transform."""
    word = initial.lower() if isinstance(initial, str) else None
    if word in ("search", as_it_lies):
        return word == "search", [Step(np.eye(dimension + 1).tolist())]
    if word is not None and not os.path.exists(initial):
        raise InputError(f"initial cannot be '{initial}'; give 'search', '{as_it_lies}', a transform or its file.")
    steps = steps_of(initial, "initial")
    require_dimension(steps, dimension, "initial", "fixed")
    return False, [_steps.owning(step) for step in steps]


def files_in(value: Any) -> list[str]:
    """The files that an argument names or was read from, alone or in lists."""
    if isinstance(value, list | tuple):
        return [path for part in value for path in files_in(part)]
    path = os.fsdecode(value) if isinstance(value, str | os.PathLike) else provenance_of(value).path
    return [] if path is None else [path]


def fields_of(steps: list[Step]) -> list[Source]:
    return [field for _, field, _ in steps if field is not None]


def views_of(job: Job, steps: list[Step]) -> list[tuple[list[list[float]] | None, _core.View | None, int]]:
    return [(matrix, job.view_if(field), order) for matrix, field, order in steps]


def take_points(value: Any, argument: str, dimension: int | None = None) -> Source:
    """Points with any leading axes, which the caller has to flatten."""
    library, array, dtype = take_array(value, argument, "an array with a row for each point")
    allowed = (2, 3) if dimension is None else (dimension,)
    shape = tuple(array.shape)
    if not shape or shape[-1] not in allowed or 0 in shape:
        raise InputError(
            f"{argument} has the shape {shape}; give a row of {' or '.join(map(str, allowed))} "
            "coordinates for each point."
        )
    array = array if library.last_is_dense(array) else library.contiguous(array)
    return Source(array, library, dtype, argument, 1, vector=True)
