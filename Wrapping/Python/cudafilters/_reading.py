"""Image files, read by SimpleITK with the checks that its readers lack."""

import gzip
import os
import re
import threading
import zlib
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from ._core import InputError
from ._dicom import read_folder, split_folder
from ._kinds import nibabel_voxels

FilePath: TypeAlias = str | os.PathLike[str]

HDF5_LOCK = threading.Lock()
"""The HDF5 library in SimpleITK is not thread-safe."""

_PATH = "_cudafilters_path"


def read_image(path: FilePath) -> Any:
    """Reads an image file or a DICOM folder as a SimpleITK image.

    Unlike `SimpleITK.ReadImage`, it keeps a NIfTI file's NaN, and refuses a truncated NIfTI file and a DICOM series
    with tilted, uneven or missing slices. "folder@CT" chooses a series by modality, number, description or UID.

    Raises:
        InputError: If the file is missing, damaged, or no image.
    """
    return read(path, "path")


def text_of(path: Any, argument: str) -> str:
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"{argument} cannot be of type {type(path).__name__}; give a path.")
    text = os.fsdecode(path)
    if not text or "\0" in text or printable(text) != text:
        raise InputError(f"{argument} cannot be {text!r}; give a path that is not empty, in UTF-8.")
    return text


def printable(path: str) -> str:
    return path.encode(errors="replace").decode()


def path_of(image: Any) -> str | None:
    """The file that `read_image` read this image from."""
    return getattr(image, "__dict__", {}).get(_PATH)


def require_readable(path: str, subject: str) -> None:
    try:
        with open(path, "rb"):
            pass
    except OSError as error:
        raise InputError(f"{subject} cannot be opened ({error.strerror}); check the path.") from None


def cause_of(error: BaseException) -> str:
    """The last line of an error, without the source file and the object's address that ITK puts before it."""
    line = (str(error).strip().splitlines() or [type(error).__name__])[-1]
    return re.sub(r"^.*(ERROR: (\w+\(0x\w+\): )?)", "", line).strip(" .")


def read(path: Any, argument: str) -> Any:
    # Whole, before any part: threads that begin with different parts can be handed half-initialised modules.
    import nibabel  # noqa: F401
    import SimpleITK as sitk
    from nibabel.filebasedimages import ImageFileError
    from nibabel.spatialimages import HeaderDataError

    path = text_of(path, argument)
    subject = f"The image '{path}'" + ("" if argument == "path" else f", given as {argument},")
    folder = split_folder(path)
    if folder is None:
        require_readable(path, subject)
        with HDF5_LOCK:  # ITK asks each of its readers in turn.
            reader = sitk.ImageFileReader.GetImageIOFromFileName(path)
        if not reader:
            raise InputError(
                f"{subject} is damaged or in no format that ITK reads; give a NIfTI, NRRD, MetaImage or DICOM image."
            )
    try:
        if folder is not None:
            image = read_folder(*folder, subject)
        elif reader == "NiftiImageIO":
            image = _read_nifti(path)
        elif reader == "HDF5ImageIO":
            with HDF5_LOCK:
                image = sitk.ReadImage(path, imageIO=reader)
        else:
            image = sitk.ReadImage(path, imageIO=reader)
            _require_whole(path, reader, image)
    except InputError:
        raise
    except (MemoryError, OverflowError):
        raise InputError(f"{subject} does not fit in memory; crop or shrink it, or check its header.") from None
    except (RuntimeError, OSError, EOFError, ValueError, zlib.error, ImageFileError, HeaderDataError) as error:
        raise InputError(f"{subject} is truncated or damaged ({cause_of(error)}); copy or export it again.") from error
    setattr(image, _PATH, path)
    return image


def byte_size(image: Any) -> int:
    return int(image.GetNumberOfPixels() * image.GetNumberOfComponentsPerPixel() * image.GetSizeOfPixelComponent())


def _require_whole(path: str, reader: str, image: Any) -> None:
    """These readers return from a short file as if all were well."""
    if reader not in ("JPEGImageIO", "GiplImageIO", "VTKImageIO"):
        return
    content = Path(path).read_bytes()
    if reader == "JPEGImageIO":
        whole = content.rfind(b"\xff\xd9") > content.rfind(b"\xff\xda")  # The end marker follows the last scan.
    elif path.endswith(".gz"):
        whole = len(gzip.decompress(content)) > byte_size(image)
    else:
        whole = len(content) > byte_size(image) or b"\nASCII" in content[:512]
    if not whole:
        raise EOFError("it ends too soon")


def _read_nifti(path: str) -> Any:
    """ITK pads a short file with zeros and turns NaN into 0, so it reads only the header, and nibabel the voxels."""
    import nibabel
    import SimpleITK as sitk
    from nibabel.openers import ImageOpener

    header = sitk.ImageFileReader()
    header.SetImageIO("NiftiImageIO")
    header.SetFileName(path)
    header.ReadImageInformation()
    stored: Any = nibabel.load(path, mmap=False)
    with ImageOpener(stored.file_map["image"].filename) as file:
        content = file.read()  # Reaching the end verifies a checksum.
    proxy = stored.dataobj
    if len(content) < proxy.offset + np.prod(proxy.shape, dtype=float) * proxy.dtype.itemsize:
        raise EOFError("it ends too soon")
    if header.GetNumberOfComponents() > 1 or header.GetDimension() not in (2, 3, 4) or proxy.dtype.kind == "c":
        return header.Execute()
    if hasattr(stored, "from_bytes"):
        stored = stored.from_bytes(content)
    voxels = nibabel_voxels(stored).T.reshape(header.GetSize()[::-1])
    image = sitk.GetImageFromArray(np.ascontiguousarray(voxels, voxels.dtype.newbyteorder("=")), isVector=False)
    # As ITK's reader does, a negative spacing moves into the direction.
    signs = np.sign(header.GetSpacing())
    image.SetSpacing(np.abs(header.GetSpacing()).tolist())
    image.SetOrigin(header.GetOrigin())
    image.SetDirection((np.reshape(header.GetDirection(), (signs.size, -1)) * signs).ravel().tolist())
    for key in header.GetMetaDataKeys():
        image.SetMetaData(key, printable(header.GetMetaData(key)))
    return image
