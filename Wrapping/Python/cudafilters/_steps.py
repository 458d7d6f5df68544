"""The steps of a transform, from and to SimpleITK's and ITK's transforms."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ._arrays import NUMPY
from ._core import InputError
from ._grids import Grid, as_grid
from ._kinds import ITK, SIMPLE_ITK, Parts
from ._sources import Source, take


class Step(NamedTuple):
    """A homogeneous matrix, or a field of displacements (order 0) or of the coefficients of a B-spline."""

    matrix: list[list[float]] | None
    field: Source | None = None
    order: int = 0

    @property
    def dimension(self) -> int:
        return self.field.dimension if self.field else len(self.matrix or ()) - 1


def field_step(vectors: Any, grid: Grid, order: int) -> Step:
    return Step(None, Source(vectors, NUMPY, vectors.dtype.name, "transform", len(grid.size), True, grid), order)


def found_steps(found: Sequence[tuple[Any, Any, Any, int]]) -> list[Step]:
    """From what the extension returns."""
    return [
        Step(matrix) if grid is None else field_step(vectors, as_grid(grid), order)
        for matrix, vectors, grid, order in found
    ]


def owning(step: Step) -> Step:
    """The step with a field that can outlast the call. ITK may free a user's voxels, and the user may edit them."""
    field = step.field
    if field is None or field.original is None or field.library.on_device:
        return step
    return field_step(np.array(field.library.to_host(field.array)), field.placed(), step.order)


def _linear_step(transform: Any, matrix: Any) -> Step:
    homogeneous = np.eye(len(matrix) + 1)
    homogeneous[:-1, :-1] = matrix
    homogeneous[:-1, -1] = tuple(transform.TransformPoint([0.0] * len(matrix)))
    return Step(homogeneous.tolist())


def _spline_step(fixed: Any, parameters: Any, axes: int, order: int) -> Step:
    size, origin, spacing, direction = np.split(np.array(fixed), [axes, 2 * axes, 3 * axes])
    grid = Grid.of(size.tolist(), spacing, origin, direction)
    vectors = np.moveaxis(np.reshape(parameters, (axes, *grid.size[::-1])), 0, -1)
    return field_step(np.array(vectors, np.float64, order="C"), grid, order)


def _refuse(name: str, argument: str) -> InputError:
    return InputError(f"{argument} holds a {name}, which cannot be applied; convert it to a displacement field.")


def from_simpleitk(transform: Any, argument: str) -> list[Step]:
    import SimpleITK as sitk

    if transform.IsLinear():
        return [_simpleitk_step(transform, argument)]
    whole = sitk.CompositeTransform([transform])
    whole.FlattenTransform()
    indices = range(whole.GetNumberOfTransforms())[::-1]
    return [_simpleitk_step(whole.GetNthTransform(index), argument) for index in indices]


def _simpleitk_step(transform: Any, argument: str) -> Step:
    """Not by its class if it is linear: SimpleITK shows a class that it has no name for as a composite of itself."""
    name, axes = transform.GetName(), transform.GetDimension()
    if transform.IsLinear():
        columns = [transform.TransformVector(unit, [0.0] * axes) for unit in np.eye(axes).tolist()]
        return _linear_step(transform, np.transpose(columns))
    if name == "DisplacementFieldTransform":
        return owning(Step(None, take(transform.GetDisplacementField(), argument)))
    if name == "BSplineTransform" and transform.GetOrder() > 0:
        return _spline_step(transform.GetFixedParameters(), transform.GetParameters(), axes, transform.GetOrder())
    raise _refuse("transform of a rare class", argument)


def from_itk(transform: Any, argument: str) -> list[Step]:
    itk = sys.modules["itk"]
    transform = itk.down_cast(transform)
    name, axes = transform.GetNameOfClass(), transform.GetInputSpaceDimension()
    if name == "CompositeTransform":
        parts = [transform.GetNthTransform(index) for index in range(transform.GetNumberOfTransforms())]
        return [step for part in parts[::-1] for step in from_itk(part, argument)] or [Step(np.eye(axes + 1).tolist())]
    if hasattr(transform, "GetDisplacementField") and transform.GetDisplacementField() is not None:
        # The itk package makes no array of an image of double vectors, but the parameters are the same memory.
        grid = ITK.grid_of(transform.GetDisplacementField())
        vectors = itk.array_from_vnl_vector(transform.GetParameters())
        return [field_step(vectors.reshape(*grid.size[::-1], axes), grid, 0)]
    if name == "BSplineTransform":
        order = itk.template(transform)[1][2]
        parameters = itk.array_from_vnl_vector(transform.GetParameters())
        return [_spline_step(list(transform.GetFixedParameters()), parameters, axes, order)]
    if transform.GetTransformCategory() != itk.TransformBaseTemplateEnums.TransformCategory_Linear:
        raise _refuse(name, argument)
    vector = itk.Vector[itk.F if "_float_" in transform.GetTransformTypeAsString() else itk.D, axes]
    columns = [tuple(transform.TransformVector(vector(unit))) for unit in np.eye(axes).tolist()]
    return [_linear_step(transform, np.transpose(columns))]


def _about(matrix: Any, centre: Any) -> tuple[Any, list[float]]:
    """The linear part of a homogeneous matrix, and how far it shifts `centre`."""
    linear, offset = np.array(matrix)[:-1, :-1].copy(), np.array(matrix)[:-1, -1]
    return linear, (linear @ centre + offset - centre).tolist()


def _parameters(field: Source, order: int) -> tuple[list[float], Any]:
    """ITK's fixed parameters and parameters. A B-spline keeps each component together, and a field each vector."""
    grid, vectors = field.placed(), field.library.to_host(field.array)
    fixed = [*map(float, grid.size), *grid.origin, *grid.spacing, *grid.direction]
    return fixed, (np.moveaxis(vectors, -1, 0) if order else vectors).ravel()


def to_simpleitk(step: Step, centre: Any) -> Any:
    import SimpleITK as sitk

    if step.field is None:
        linear, shift = _about(step.matrix, centre)
        return sitk.AffineTransform(linear.ravel().tolist(), shift, centre)
    if step.order == 0:
        vectors = step.field.library.to_host(step.field.array).astype(np.float64)
        return sitk.DisplacementFieldTransform(SIMPLE_ITK.make(Parts(vectors, step.field.placed(), True)))
    transform = sitk.BSplineTransform(step.dimension, step.order)
    fixed, parameters = _parameters(step.field, step.order)
    transform.SetFixedParameters(fixed)
    transform.SetParameters(parameters.tolist())
    return transform


def to_itk(step: Step, centre: Any) -> Any:
    import itk

    axes = step.dimension
    if step.field is None:
        linear, shift = _about(step.matrix, centre)
        transform = itk.AffineTransform[itk.D, axes].New()
        transform.SetCenter(centre)
        transform.SetMatrix(itk.matrix_from_array(linear))
        transform.SetTranslation(shift)
        return transform
    fixed, values = _parameters(step.field, step.order)
    parameters = itk.OptimizerParameters[itk.D](itk.Array[itk.D](itk.vnl_vector_from_array(values.astype(np.float64))))
    if step.order == 0:
        transform = itk.DisplacementFieldTransform[itk.D, axes].New()
    else:
        transform = itk.BSplineTransform[itk.D, axes, step.order].New()
    transform.SetFixedParameters(itk.OptimizerParameters[itk.D](fixed))
    transform.SetParametersByValue(parameters)
    return transform
