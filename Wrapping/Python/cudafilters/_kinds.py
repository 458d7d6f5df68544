"""The images of SimpleITK, ITK and nibabel, taken apart and put together."""

from __future__ import annotations

import sys
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._arrays import is_instance
from ._core import InputError
from ._decoders import printable
from ._grids import Grid, Image, as_grid, spatial_size

_NIFTI_NUMBERS = (
    *("intent_code", "intent_p1", "intent_p2", "intent_p3"),
    *("dim_info", "slice_code", "slice_start", "slice_end", "slice_duration"),
)
_NIFTI_TEXTS = ("intent_name", "descrip")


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

    def fields(self, image: Any) -> dict[str, str]:
        """The entries of its header that outputs keep, under ITK's keys: see core/formats/fields.h."""
        return {}

    def mark(self, image: Any, fields: dict[str, str]) -> None:
        """Puts such entries into the header of an image that `join` made."""

    def segments(self, image: Any) -> dict[str, str]:
        """Those in which Slicer describes its segments."""
        return {key: value for key, value in self.fields(image).items() if key.startswith("Segment")}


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
        self.place(image, parts, time_axis)
        return image

    def place(self, image: Any, parts: Parts, time_axis: tuple[float, float]) -> None:
        spacing, origin, direction = _with_time(parts, time_axis)
        image.SetSpacing(spacing)
        image.SetOrigin(origin)
        image.SetDirection(direction.ravel().tolist())

    def time_axis(self, image: Any) -> tuple[float, float]:
        return (image.GetSpacing()[3], image.GetOrigin()[3]) if len(image.GetSpacing()) > 3 else (1.0, 0.0)

    def fields(self, image: Any) -> dict[str, str]:
        keys = [key for key in image.GetMetaDataKeys() if printable(key) == key]
        return _core.kept_fields({key: printable(image.GetMetaData(key)) for key in keys})

    def mark(self, image: Any, fields: dict[str, str]) -> None:
        for key, value in fields.items():
            image.SetMetaData(key, value)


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

    def fields(self, image: Any) -> dict[str, str]:
        header = image.GetMetaDataDictionary()
        found = dict.fromkeys((key for key in header.GetKeys() if printable(key) == key), "")
        for key in found:
            with suppress(Exception):  # ITK's wrapping has no way to give some types of entries.
                found[key] = printable(str(header[key]))
        return _core.kept_fields(found)

    def mark(self, image: Any, fields: dict[str, str]) -> None:
        for key, value in fields.items():
            image[key] = value


def _nibabel_voxels(image: Any) -> Any:
    """The voxels, x first. Scaled integers become float32, as core reads them."""
    voxels = image.dataobj
    if not hasattr(voxels, "slope") or (voxels.slope, voxels.inter) == (1, 0):
        return np.asarray(voxels)
    return np.asarray(voxels, np.float64).astype(np.float64 if voxels.dtype.str[1:] == "f8" else np.float32)


def _affine_of(image: Any) -> Any:
    return image.header.get_best_affine() if image.affine is None else image.affine


def _nifti_number(image: Any, key: str) -> int:
    """0 for an image of another format."""
    return int(image.header[key]) if hasattr(image.header, "get_intent") else 0


def _between_ras_and_lps(array: Any, like: Any) -> Any:
    """Of vectors on the last axis, if the intent of `like` has them in RAS."""
    components = array.shape[-1]
    if not _core.has_vectors_in_ras(_nifti_number(like, "intent_code"), components):
        return array
    return array * np.array([-1, -1, 1][:components], np.float64 if array.dtype.str[1:] == "f8" else np.float32)


class Nibabel(Kind):
    x_first = True

    def split(self, image: Any, argument: str) -> Parts:
        array = _nibabel_voxels(image)
        if array.dtype.names:  # RGB or RGBA.
            array = np.stack([array[channel] for channel in array.dtype.names], axis=-1)
        vector = array.ndim == 5 or array.ndim > len(image.shape)
        if array.ndim == 5 and array.shape[3] == 1:
            array = array[:, :, :, 0]
        array = array.transpose(*range(array.ndim - vector)[::-1], *[-1] * vector)
        size = spatial_size(array.shape, vector, argument)
        zooms = [float(zoom) for zoom in (*image.header.get_zooms(), 1)[:3]]
        units = _nifti_number(image, "xyzt_units")
        grid = as_grid(_core.nifti_grid(_affine_of(image).tolist(), units, (*size, 1)[:3], len(size), zooms))
        if len(grid.size) > len(size):
            array = array[np.newaxis]
        return Parts(_between_ras_and_lps(array, image) if vector else array, grid, vector)

    def join(self, parts: Parts, like: Any) -> Any:
        import nibabel

        array = _between_ras_and_lps(parts.array, like) if parts.vector else parts.array
        array = array.transpose(*range(array.ndim - parts.vector)[::-1], *[-1] * parts.vector)
        if parts.vector:  # NIfTI keeps components on its fifth axis.
            array = array.reshape(*array.shape[:-1], *[1] * (5 - array.ndim), array.shape[-1])
        axes = [*range(len(parts.grid.size)), 3]
        matrix = np.eye(4)
        matrix[np.ix_(axes, axes)] = parts.grid.index_to_physical()
        unit, _ = _core.nifti_units(_nifti_number(like, "xyzt_units"))
        affine = np.diag([-1 / unit, -1 / unit, 1 / unit, 1]) @ matrix
        fits_mgh = not parts.vector and array.dtype.name in ("uint8", "int16", "int32", "float32")
        image: Any
        if isinstance(like, nibabel.Nifti1Pair):
            # The rest of a header may name the patient, and its extensions describe the old voxels.
            header = like.header_class()
            for key in ("xyzt_units", "toffset", "pixdim", "intent_code"):
                header[key] = like.header[key]
            image = type(like)(array, affine, header)
        elif isinstance(like, nibabel.MGHImage) and fits_mgh:
            image = type(like)(array, affine, like.header)
        else:
            image = nibabel.Nifti1Image(array, affine, dtype=array.dtype)
        image.set_data_dtype(array.dtype)
        return image

    def time_axis(self, image: Any) -> tuple[float, float]:
        zooms = image.header.get_zooms()
        _, unit = _core.nifti_units(_nifti_number(image, "xyzt_units"))
        step = float(zooms[3]) * unit if len(zooms) > 3 else 0.0
        start = float(image.header["toffset"]) * unit if hasattr(image.header, "get_intent") else 0.0
        return step if step > 0 else 1.0, start

    def fields(self, image: Any) -> dict[str, str]:
        from nibabel.spatialimages import HeaderDataError

        header = image.header
        if not hasattr(header, "get_intent"):
            return {}
        found = {key: str(header[key].item()) for key in (*_NIFTI_NUMBERS, "xyzt_units", "sform_code", "qform_code")}
        found |= {key: header[key].item().decode(errors="replace") for key in _NIFTI_TEXTS}
        with suppress(ValueError, HeaderDataError):  # The qform need not be valid.
            if header["sform_code"] and not np.allclose(header.get_qform(), header.get_sform(), atol=0.01):
                del found["qform_code"]
        if image.ndim == 2:
            affine, (unit, _) = _affine_of(image), _core.nifti_units(int(header["xyzt_units"]))
            found[_core.PLANE_FIELD] = f"{unit * affine[2, 3]} {unit * affine[2, 2]}"
        return _core.kept_fields(found)

    def mark(self, image: Any, fields: dict[str, str]) -> None:
        header = image.header
        if not hasattr(header, "get_intent"):
            return
        in_ras = image.ndim == 5 and _core.has_vectors_in_ras(int(header["intent_code"]), image.shape[4])
        for key in _NIFTI_NUMBERS:
            header[key] = float(fields.get(key, 0))
        for key in _NIFTI_TEXTS:
            header[key] = fields.get(key, "").encode()
        if in_ras:
            header["intent_code"] = 1006
        elif image.ndim == 5 and header["intent_code"] not in (1004, 1005, 2003, 2004):
            header["intent_code"] = 1007
        affine, zooms = image.affine.copy(), header.get_zooms()
        if image.ndim == 2 and _core.PLANE_FIELD in fields:
            unit, _ = _core.nifti_units(int(header["xyzt_units"]))
            height, thickness = map(float, fields[_core.PLANE_FIELD].split())
            affine[2, 2:] = image.affine[2, 2:] = thickness / unit or 1, height / unit
        size = (*image.shape, 1)[:3]
        sform, qform = _core.nifti_codes(_core.nifti_grid(affine.tolist(), 0, size, 3, (0, 0, 0)), fields)
        header.set_sform(affine, sform)
        header.set_qform(affine, qform)
        header.set_zooms(zooms)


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
