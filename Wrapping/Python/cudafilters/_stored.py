"""Transforms in files and in images, as the programs that wrote them meant them. The extension decides what that is."""

import gzip
import zlib
from typing import Any

from . import _core, _steps
from ._arrays import is_instance
from ._calls import Job
from ._core import InputError
from ._decoders import HDF5_LOCK, cause_of, printable
from ._reading import require_readable
from ._sources import Source, take
from ._steps import Step, found_steps

_TRANSFORM_FILES = (".h5", ".hdf5", ".tfm", ".txt", ".mat")
_MARKS = ("intent_code", "intent_name", "intent_p1", "descrip", "displacement field type")


def read_steps(path: str, argument: str) -> list[Step]:
    import SimpleITK as sitk

    subject = f"The transform '{path}'" + ("" if argument == "transform" else f", given as {argument},")
    require_readable(path, subject)
    types = _core.check_transform_file(path, subject)
    if not path.lower().endswith(_TRANSFORM_FILES):
        return _read_field(path, argument, subject)
    if any(name.startswith("BSplineDeformable") for name in types):
        raise InputError(f"{subject} is a BSplineDeformableTransform, which SimpleITK lacks; use the command for it.")
    if len(types) > 1 and not types[0].startswith("Composite"):  # SimpleITK would take the first.
        raise InputError(f"{subject} holds {len(types)} separate transforms; give a file with one.")
    try:
        with HDF5_LOCK:
            transform = sitk.ReadTransform(path)
    except RuntimeError as error:
        _core.refuse_unread_transform(str(error), subject)
    return _steps.from_simpleitk(transform, argument)


def steps_of_image(image: Any, argument: str) -> list[Step]:
    marks: bytes | dict[str, str] = {}
    if is_instance(image, "SimpleITK", "Image"):
        marks = {key: printable(image.GetMetaData(key)).strip() for key in _MARKS if image.HasMetaDataKey(key)}
    elif is_instance(image, "nibabel.nifti1", "Nifti1Pair"):
        marks = image.header.binaryblock
    elif hasattr(image, "GetMetaDataDictionary"):
        stated = image.GetMetaDataDictionary()
        marks = {key: str(stated[key]).strip() for key in _MARKS if stated.HasKey(key)}
    kind = _core.field_kind(marks, argument)
    return _steps_of_field(take(image, argument), kind, argument)


def _opening_of_header(path: str) -> bytes:
    if path.lower().endswith((".img", ".img.gz")):
        path = _core.part_of_pair(path, ".hdr")
    with gzip.open(path) if path.lower().endswith(".gz") else open(path, "rb") as file:
        return file.read(_core.FIELD_HEADER_BYTES)


def _read_field(path: str, argument: str, subject: str) -> list[Step]:
    import nibabel

    try:
        kind = _core.field_kind(_opening_of_header(path), subject)
        # SPM does not always mark its fifth axis as a vector's, and SimpleITK then makes a 5D image of it.
        field = take(nibabel.load(path, mmap=False) if kind == "ras positions" else path, argument)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{subject} is truncated or damaged ({cause_of(error)}); copy or export it again.") from error
    return _steps_of_field(field, kind, subject)


def _steps_of_field(field: Source, kind: str, subject: str) -> list[Step]:
    volumes = field.array.shape[0] if field.is_series else 1
    _core.require_field_shape(field.dimension, volumes, field.values_per_voxel // volumes, subject)
    if "float" not in field.dtype:
        raise InputError(f"{subject} is an image but no displacement field; give it a float for each axis.")
    if field.library.on_device:  # Such an array has no header.
        return [Step(None, field)]
    job = Job("auto", 0, False)
    if kind == "modelling":
        return found_steps(_core.invert(job.call, [(None, job.view(field), 0)], field.dimension))
    converted = _core.as_displacements(job.view(field), kind, subject)
    return [Step(None, field)] if converted is None else found_steps(converted)
