"""The images of SimpleITK, ITK and nibabel, taken apart and put together."""

from __future__ import annotations

import sys
from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._arrays import is_instance
from ._core import InputError
from ._grids import Grid, Image, spatial_size

_NIFTI_LABEL_INTENT = 1002
_MILLIMETRES = {"meter": 1e3, "micron": 1e-3}
_RAS_TO_LPS = np.diag([-1.0, -1.0, 1.0, 1.0])


class Parts(NamedTuple):
    array: Any
    """With the axes ([volume,] [z,] y, x [, component])."""
    grid: Grid
    vector: bool


class Kind:
    """`cudafilters.Image`, and the interface of the other kinds. `like` is the user's image of that kind."""

    x_first = False
    """Whether its users index voxels as [x, y, z], and so order the axes of a mask or a kernel."""

    def split(self, image: Any, argument: str) -> Parts:
        if (
            not isinstance(image.grid, Grid)
            or spatial_size(image.array.shape, image.vector, argument) != image.grid.size
        ):
            raise InputError(f"The array of {argument} does not have its grid's size; make a new Image.")
        return Parts(image.array, image.grid, image.vector)

    def join(self, parts: Parts, like: Any) -> Any:
        image = Image.__new__(Image)
        image.array, image.grid, image.vector = parts
        return image

    def time_axis(self, image: Any) -> tuple[float, float]:
        """The spacing and origin of a series' fourth axis."""
        return 1.0, 0.0

    def segments(self, image: Any) -> dict[str, str]:
        """The header fields in which Slicer describes its segments."""
        return {}

    def is_segmentation(self, image: Any) -> bool:
        return "Segment0_ID" in self.segments(image)

    def keep_labels(self, image: Any, grid: Grid, like: Any) -> None:
        """Marks `image` as the segmentation that `like` is, if it is one."""


def _spatial_grid(size: Any, spacing: Any, origin: Any, direction: Any) -> Grid:
    axes = len(size)
    rows = np.reshape(direction, (axes, axes))[:3, :3]
    return Grid(tuple(size)[:3], tuple(spacing)[:3], tuple(origin)[:3], tuple(rows.ravel().tolist()))


def _with_time(parts: Parts, time_axis: tuple[float, float]) -> tuple[Any, Any, Any]:
    """The spacing, origin and direction matrix over all axes of an image or a series."""
    grid, axes = parts.grid, parts.array.ndim - parts.vector
    direction = np.eye(axes)
    direction[:3, :3] = np.reshape(grid.direction, (len(grid.size), -1))
    return (*grid.spacing, time_axis[0])[:axes], (*grid.origin, time_axis[1])[:axes], direction


class SimpleItk(Kind):
    def split(self, image: Any, argument: str) -> Parts:
        import SimpleITK as sitk

        if "label" in image.GetPixelIDTypeAsString():
            raise TypeError(f"{argument} is a run-length label map; convert it with SimpleITK.LabelMapToLabel.")
        spatial_size(image.GetSize(), False, argument)
        array = np.asarray(sitk.GetArrayViewFromImage(image))
        grid = _spatial_grid(image.GetSize(), image.GetSpacing(), image.GetOrigin(), image.GetDirection())
        return Parts(array, grid, array.ndim > image.GetDimension())

    def join(self, parts: Parts, like: Any) -> Any:
        return self.make(parts, self.time_axis(like))

    def make(self, parts: Parts, time_axis: tuple[float, float] = (1.0, 0.0)) -> Any:
        import SimpleITK as sitk

        array = np.ascontiguousarray(parts.array, "uint8" if parts.array.dtype == bool else None)
        image = sitk.GetImageFromArray(array, isVector=parts.vector)
        spacing, origin, direction = _with_time(parts, time_axis)
        image.SetSpacing(spacing)
        image.SetOrigin(origin)
        image.SetDirection(direction.ravel().tolist())
        return image

    def time_axis(self, image: Any) -> tuple[float, float]:
        return (image.GetSpacing()[3], image.GetOrigin()[3]) if len(image.GetSpacing()) > 3 else (1.0, 0.0)

    def segments(self, image: Any) -> dict[str, str]:
        return {key: image.GetMetaData(key) for key in image.GetMetaDataKeys() if key.startswith("Segment")}

    def is_segmentation(self, image: Any) -> bool:
        intent = image.GetMetaData("intent_code") if image.HasMetaDataKey("intent_code") else ""
        return intent == str(_NIFTI_LABEL_INTENT) or super().is_segmentation(image)

    def keep_labels(self, image: Any, grid: Grid, like: Any) -> None:
        for key, value in _core.segments_on(grid, self.segments(like)).items():
            image.SetMetaData(key, value)
        if self.is_segmentation(like):
            image.SetMetaData("intent_code", str(_NIFTI_LABEL_INTENT))


class Itk(SimpleItk):
    def split(self, image: Any, argument: str) -> Parts:
        itk = sys.modules["itk"]
        if image.GetSource() is not None:
            image.GetSource().UpdateLargestPossibleRegion()
        try:
            array = np.asarray(itk.array_view_from_image(image))
        except (RuntimeError, KeyError, ValueError) as error:
            raise InputError(f"ITK has no array for {argument}; allocate it, or cast it to a wrapped type.") from error
        spatial_size(array.shape[: image.GetImageDimension()], False, argument)
        return Parts(array, self.grid_of(image), array.ndim > image.GetImageDimension())

    def grid_of(self, image: Any) -> Grid:
        region = image.GetBufferedRegion()
        origin = image.TransformIndexToPhysicalPoint(region.GetIndex())
        direction = sys.modules["itk"].array_from_matrix(image.GetDirection())
        return _spatial_grid(region.GetSize(), image.GetSpacing(), origin, direction)

    def join(self, parts: Parts, like: Any) -> Any:
        array, given = parts.array, sys.modules["itk"].array_view_from_image(like)
        alike = parts.vector and (array.dtype, array.ndim, array.shape[-1]) == (
            given.dtype,
            given.ndim,
            given.shape[-1],
        )
        image = self.make(parts, self.time_axis(like), type(like) if alike else None)
        if image.GetImageDimension() == like.GetImageDimension() and parts.grid == self.grid_of(like):
            image.SetOrigin(like.GetOrigin())
            image.SetRegions(like.GetBufferedRegion())  # With its start index.
        return image

    def make(self, parts: Parts, time_axis: tuple[float, float] = (1.0, 0.0), image_type: Any = None) -> Any:
        itk = sys.modules["itk"]
        spacing, origin, direction = _with_time(parts, time_axis)
        try:
            image = itk.image_from_array(parts.array, is_vector=parts.vector and not image_type, ttype=image_type)
        except (RuntimeError, KeyError, TypeError) as error:
            raise TypeError(f"ITK has no {len(origin)}D image of {parts.array.dtype}; choose another dtype.") from error
        image.SetSpacing(spacing)
        image.SetOrigin(origin)
        image.SetDirection(itk.matrix_from_array(direction))
        return image

    def segments(self, image: Any) -> dict[str, str]:
        return {key: image[key] for key in image.GetMetaDataDictionary().GetKeys() if key.startswith("Segment")}

    def is_segmentation(self, image: Any) -> bool:
        keys = image.GetMetaDataDictionary().GetKeys()
        return "Segment0_ID" in keys or ("intent_code" in keys and image["intent_code"] == str(_NIFTI_LABEL_INTENT))

    def keep_labels(self, image: Any, grid: Grid, like: Any) -> None:
        for key, value in _core.segments_on(grid, self.segments(like)).items():
            image[key] = value


def nibabel_voxels(image: Any) -> Any:
    """The voxels, x first. Scaled integers become float32, as ITK reads them."""
    voxels = image.dataobj
    if not hasattr(voxels, "slope") or (voxels.slope, voxels.inter) == (1, 0):
        return np.asarray(voxels)
    return np.asarray(voxels, np.float64).astype(np.float64 if voxels.dtype.str[1:] == "f8" else np.float32)


class Nibabel(Kind):
    x_first = True

    def split(self, image: Any, argument: str) -> Parts:
        array = nibabel_voxels(image)
        if array.dtype.names:  # RGB or RGBA.
            array = np.stack([array[channel] for channel in array.dtype.names], axis=-1)
        vector = array.ndim == 5 or array.ndim > len(image.shape)
        if array.ndim == 5 and array.shape[3] == 1:
            array = array[:, :, :, 0]
        array = array.transpose(*range(array.ndim - vector)[::-1], *[-1] * vector)
        size = spatial_size(array.shape, vector, argument)
        matrix = self._to_lps(image) @ (image.header.get_best_affine() if image.affine is None else image.affine)
        linear = matrix[: len(size), : len(size)]
        spacing = np.linalg.norm(linear, axis=0)
        direction = linear / np.where(spacing > 0, spacing, 1)
        fields = (spacing, matrix[: len(size), 3], direction.ravel())
        return Parts(array, Grid(size, *(tuple(field.tolist()) for field in fields)), vector)

    def _to_lps(self, image: Any) -> Any:
        unit = image.header.get_xyzt_units()[0] if hasattr(image.header, "get_xyzt_units") else "mm"
        return _RAS_TO_LPS * [*[_MILLIMETRES.get(unit, 1.0)] * 3, 1.0]

    def join(self, parts: Parts, like: Any) -> Any:
        import nibabel

        array = parts.array.transpose(*range(parts.array.ndim - parts.vector)[::-1], *[-1] * parts.vector)
        if parts.vector:  # NIfTI keeps components on its fifth axis.
            array = array.reshape(*array.shape[:-1], *[1] * (5 - array.ndim), array.shape[-1])
        axes = [*range(len(parts.grid.size)), 3]
        matrix = np.eye(4)
        matrix[np.ix_(axes, axes)] = parts.grid.index_to_physical()
        affine = np.linalg.solve(self._to_lps(like), matrix)
        fits_mgh = not parts.vector and array.dtype.name in ("uint8", "int16", "int32", "float32")
        image: Any
        if isinstance(like, nibabel.Nifti1Pair):
            image = type(like)(array, affine, like.header)
            image.header.set_intent("vector" if parts.vector else "none")
        elif isinstance(like, nibabel.MGHImage) and fits_mgh:
            image = type(like)(array, affine, like.header)
        else:
            image = nibabel.Nifti1Image(array, affine, dtype=array.dtype)
        image.set_data_dtype(array.dtype)
        return image

    def time_axis(self, image: Any) -> tuple[float, float]:
        zooms = image.header.get_zooms()
        unit = image.header.get_xyzt_units()[1] if hasattr(image.header, "get_xyzt_units") else "sec"
        step = float(zooms[3]) * {"msec": 1e-3, "usec": 1e-6}.get(unit, 1.0) if len(zooms) > 3 else 0.0
        return step if step > 0 else 1.0, 0.0

    def is_segmentation(self, image: Any) -> bool:
        return hasattr(image.header, "get_intent") and bool(image.header["intent_code"] == _NIFTI_LABEL_INTENT)

    def keep_labels(self, image: Any, grid: Grid, like: Any) -> None:
        if self.is_segmentation(like):
            image.header.set_intent(_NIFTI_LABEL_INTENT)


PLACED, SIMPLE_ITK, ITK, NIBABEL = Kind(), SimpleItk(), Itk(), Nibabel()


def itk_class_name(value: object) -> str:
    """As in "itkImageF3", or empty for an object that is not ITK's. Asking `itk` itself would load its modules."""
    return type(value).__name__ if type(value).__module__.startswith("itk.") else ""


def kind_of(value: object) -> Kind | None:
    if isinstance(value, Image):
        return PLACED
    if is_instance(value, "SimpleITK", "Image"):
        return SIMPLE_ITK
    if is_instance(value, "nibabel.spatialimages", "SpatialImage"):
        return NIBABEL
    return ITK if itk_class_name(value) and hasattr(value, "GetPixelContainer") else None
