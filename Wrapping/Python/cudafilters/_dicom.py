"""DICOM folders. ITK's series reader misplaces tilted and uneven slices with at most a warning, so they are checked."""

import math
import os
from pathlib import Path
from typing import Any

import numpy as np

from ._core import InputError
from ._grids import Grid
from ._kinds import SIMPLE_ITK, Parts

_TOLERANCE = 0.1  # Of a pixel, or of the step between slices.
_SERIES_UID, _INSTANCE_UID, _MODALITY, _NUMBER, _DESCRIPTION = (
    "0020|000e",
    "0008|0018",
    "0008|0060",
    "0020|0011",
    "0008|103e",
)
# The storage classes of reports, presentation states, registrations, segmentations, documents, structures and plans.
_OTHER_OBJECTS = tuple(
    b"1.2.840.10008.5.1.4.1.1." + suffix
    for suffix in (b"88.", b"11.", b"66", b"104.", b"481.3", b"481.4", b"481.5", b"481.8", b"481.9")
)
_RESAMPLE = "convert it with a tool that resamples such series, such as dcm2niix."


def split_folder(path: str) -> tuple[Path, str] | None:
    """The folder that a path names, and the choice of a series after an @. None for a file."""
    named = path
    while not os.path.exists(named) and "@" in named:
        named = named.rpartition("@")[0]
    if os.path.isfile(named) and Path(named).name.lower() == "dicomdir":
        return Path(named).parent, path[len(named) + 1 :]
    return (Path(named), path[len(named) + 1 :]) if os.path.isdir(named) else None


def _slice_files(folder: Path) -> list[Path]:
    files = []
    for file in sorted(folder.rglob("*")):
        hidden = any(part.startswith(".") for part in file.relative_to(folder).parts)
        if not hidden and file.is_file() and file.name.lower() != "dicomdir":
            with file.open("rb") as stream:
                opening = stream.read(320)
            is_dicom = opening[128:132] == b"DICM" or opening[:2] == b"\x08\0" or file.suffix.lower() == ".dcm"
            if is_dicom and not any(uid in opening for uid in _OTHER_OBJECTS):
                files.append(file)
    return files


def _reader_of(file: Path, subject: str) -> Any:
    import SimpleITK as sitk

    reader = sitk.ImageFileReader()
    reader.SetImageIO("GDCMImageIO")
    reader.SetFileName(str(file))
    try:
        reader.ReadImageInformation()
    except RuntimeError:
        raise InputError(f"{subject} holds '{file.name}', which is damaged; copy or export it again.") from None
    return reader


def _tag(reader: Any, key: str) -> str:
    return str(reader.GetMetaData(key)).strip(" \0") if reader.HasMetaDataKey(key) else ""


def _chosen_series(folder: Path, choice: str, subject: str) -> list[Any]:
    catalogue: dict[str, dict[object, Any]] = {}
    for file in _slice_files(folder):
        reader = _reader_of(file, subject)
        uid = _tag(reader, _INSTANCE_UID if _tag(reader, _MODALITY) == "RTDOSE" else _SERIES_UID)
        catalogue.setdefault(uid, {})[_tag(reader, _INSTANCE_UID), file.name, reader.GetOrigin()] = reader
    if not catalogue:
        raise InputError(f"{subject} is a folder without DICOM images; give the folder that holds the slices.")
    chosen, listing = [], []
    for uid, files in catalogue.items():
        readers = list(files.values())
        modality, number, description = (_tag(readers[0], key) for key in (_MODALITY, _NUMBER, _DESCRIPTION))
        listing.append(f"@{number or uid} ({modality} {description!r}, {len(readers)} files)")
        if not choice or choice.lower() in (name.lower() for name in (modality, number, description, uid)):
            chosen.append(readers)
    if len(chosen) != 1:
        raise InputError(
            f"{subject} {'matches' if choice else 'holds'} {len(chosen)} DICOM series; choose one by following the "
            f"folder's name with {' or '.join(listing)}."
        )
    return chosen[0]


def read_folder(folder: Path, choice: str, subject: str) -> Any:
    import SimpleITK as sitk

    slices = [reader.Execute() for reader in _chosen_series(folder, choice, subject)]
    if len(slices) == 1:
        return slices[0]
    axes = np.reshape(slices[0].GetDirection(), (3, 3))
    normal = np.cross(axes[:, 0], axes[:, 1])
    normal /= np.linalg.norm(normal)
    slices.sort(key=lambda image: normal @ image.GetOrigin())
    first = slices[0]
    if any(
        image.GetSize() != (*first.GetSize()[:2], 1)
        or not np.allclose(image.GetDirection(), first.GetDirection(), atol=1e-3)
        or not np.allclose(image.GetSpacing()[:2], first.GetSpacing()[:2], rtol=1e-3)
        for image in slices
    ):
        raise InputError(f"{subject} mixes images of different sizes or orientations; keep only one stack of slices.")
    offsets = np.array([image.GetOrigin() for image in slices]) - first.GetOrigin()
    heights, pixel = offsets @ normal, min(first.GetSpacing()[:2])
    step = heights[-1] / (len(slices) - 1)
    if (sideways := np.linalg.norm(np.cross(offsets[-1], normal))) > _TOLERANCE * pixel:
        tilt = math.degrees(math.atan2(sideways, heights[-1]))
        raise InputError(f"{subject} has a gantry tilt of {tilt:.3g} degrees; {_RESAMPLE}")
    if np.diff(heights).min() <= 1e-3 * pixel:
        raise InputError(f"{subject} has several images at one position; keep only one echo or time point.")
    if np.linalg.norm(offsets - np.outer(step * np.arange(len(slices)), normal), axis=1).max() > _TOLERANCE * step:
        raise InputError(f"{subject} has uneven steps between its slices, or a slice is missing; {_RESAMPLE}")

    arrays = [sitk.GetArrayViewFromImage(image) for image in slices]
    # Each slice has a scale of its own, so their pixel types can differ.
    alike = all(array.dtype == arrays[0].dtype for array in arrays)
    voxels = np.concatenate(arrays, dtype=None if alike else np.float32)
    size, spacing = (*first.GetSize()[:2], len(slices)), (*first.GetSpacing()[:2], step)
    grid = Grid.of(size, spacing, first.GetOrigin(), np.column_stack([axes[:, :2], normal]))
    return SIMPLE_ITK.make(Parts(voxels, grid, voxels.ndim == 4))
