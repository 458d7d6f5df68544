"""SimpleITK's readers and zlib, as core borrows them: see core/formats/decoders.h.

EOFError says that a file is truncated or damaged, and RuntimeError that it could not be decoded.
"""

import gzip
import re
import threading
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import Any

import numpy as np

HDF5_LOCK = threading.Lock()
"""The HDF5 library in SimpleITK is not thread-safe."""


def printable(text: str) -> str:
    return text.encode(errors="replace").decode()


def cause_of(error: BaseException) -> str:
    """The last line of an error, without the source file and the object's address that ITK puts before it."""
    line = (str(error).strip().splitlines() or [type(error).__name__])[-1]
    return printable(re.sub(r"^.*(ERROR: (\w+\(0x\w+\): )?)", "", line).strip(" ."))


def format_of(path: str) -> str:
    import SimpleITK as sitk

    # ITK asks each of its readers in turn. VTK's raises for a file that ends within its first lines.
    with HDF5_LOCK, suppress(RuntimeError):
        return str(sitk.ImageFileReader.GetImageIOFromFileName(path)).removesuffix("ImageIO")
    return ""


@contextmanager
def _reader(path: str, format_name: str) -> Iterator[Any]:
    import SimpleITK as sitk

    reader = sitk.ImageFileReader()
    if f"{format_name}ImageIO" not in reader.GetRegisteredImageIOs():
        raise RuntimeError(f"SimpleITK has no reader for {format_name}")
    reader.SetImageIO(f"{format_name}ImageIO")
    reader.SetFileName(path)
    try:
        with HDF5_LOCK if format_name in ("HDF5", "MINC") else nullcontext():
            yield reader
    except RuntimeError as error:
        raise RuntimeError(cause_of(error)) from None


def read_header(path: str, format_name: str) -> tuple[Any, ...]:
    import SimpleITK as sitk

    with _reader(path, format_name) as reader:
        reader.ReadImageInformation()
        voxel = sitk.Image(1, 1, reader.GetPixelID())
    dtype = sitk.GetArrayViewFromImage(voxel).dtype
    is_complex = dtype.kind == "c"
    return (
        reader.GetSize(),
        reader.GetSpacing(),
        reader.GetOrigin(),
        reader.GetDirection(),
        {"f": "float", "F": "float", "d": "double", "D": "double"}.get(dtype.char, dtype.name),
        2 if is_complex else reader.GetNumberOfComponents(),
        is_complex,
        {key: printable(reader.GetMetaData(key)) for key in reader.GetMetaDataKeys() if printable(key) == key},
    )


def read_voxels(path: str, format_name: str) -> Any:
    import SimpleITK as sitk

    with _reader(path, format_name) as reader:
        image = reader.Execute()
    return sitk.GetArrayFromImage(image).reshape(-1).view(np.uint8)


class _Gzip(gzip.GzipFile):
    def read(self, size: int | None = -1) -> bytes:
        try:
            return super().read(-1 if size is None else size)
        except EOFError:
            raise EOFError("it ends too soon") from None
        except (gzip.BadGzipFile, zlib.error) as error:
            if str(error).startswith("Not a gzipped file"):  # Other bytes follow the stream, which zlib passes over.
                return b""
            raise EOFError("its compressed data is corrupt") from None


def open_gzip(path: str) -> gzip.GzipFile:
    return _Gzip(path)


def inflate(deflated: bytes) -> bytes:
    stream = zlib.decompressobj(-zlib.MAX_WBITS)
    try:
        plain = stream.decompress(deflated)
    except zlib.error:
        raise EOFError("its compressed data is corrupt") from None
    if not stream.eof:
        raise EOFError("it ends too soon")
    return plain
