"""Outputs, which appear whole or not at all."""

import gzip
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from . import _core
from ._core import Error, InputError
from ._kinds import SIMPLE_ITK
from ._reading import HDF5_LOCK, FilePath, byte_size, cause_of, text_of
from ._sources import take

_HEADER_BYTES = 1 << 16
_GZIP_BLOCK = 1 << 22


@contextmanager
def staged(folder: Path, inputs: Iterable[str | None] = (), *, is_result: bool = False) -> Iterator[Path]:
    """A hidden folder whose files move into `folder` if the block ends well. They may not replace `inputs`."""
    created = [path for path in (folder, *folder.parents) if not path.exists()]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        staging = Path(tempfile.mkdtemp(prefix=".cudafilters-", dir=folder))
    except OSError as error:
        raise InputError(f"The folder '{folder}' cannot be written ({error.strerror}); choose another.") from None
    try:
        yield staging
        names = os.listdir(staging)
        existing = [path for path in inputs if path is not None and os.path.exists(path)]
        for output in (folder / name for name in names if (folder / name).exists()):
            if not output.is_file() or any(output.samefile(path) for path in existing):
                raise InputError(f"The output '{output}' would replace a folder or an input; choose another place.")
        if is_result:
            _core.publish_result(str(staging.absolute()), existing)
        else:
            _core.publish_files(str(staging.absolute()))
    except (OSError, RuntimeError) as error:
        raise Error(
            f"The outputs could not be written to '{folder}' ({cause_of(error)}); check that the disk has room and "
            "that the format can hold them."
        ) from error
    finally:
        shutil.rmtree(staging, ignore_errors=True)
        for path in created:
            with suppress(OSError):  # It stays if anything has been put there.
                path.rmdir()


@contextmanager
def staged_file(path: FilePath) -> Iterator[Path]:
    target = Path(text_of(path, "path"))
    with staged(target.parent) as staging:
        yield staging / target.name


def require_room(path: Path, size: int) -> None:
    """Most of ITK's writers do not notice a full disk, and HDF5 does not recover from one."""
    with tempfile.TemporaryFile(dir=path.parent) as trial:
        os.posix_fallocate(trial.fileno(), 0, size + _HEADER_BYTES)


def write_simpleitk(image: Any, path: Path) -> None:
    import SimpleITK as sitk

    size = byte_size(image)
    require_room(path, size)
    if not path.name.endswith(".nii.gz"):
        with HDF5_LOCK:
            sitk.WriteImage(image, str(path), useCompression=path.name.endswith((".png", ".seg.nrrd")))
        return
    # ITK compresses NIfTI on one thread and at a fixed level, which takes longer than a whole registration.
    plain = path.with_suffix(".part.nii")
    sitk.WriteImage(image, str(plain), imageIO="NiftiImageIO")
    if plain.stat().st_size < size:
        raise OSError("the image was cut short")
    with plain.open("rb") as source, path.open("wb") as target, ThreadPoolExecutor() as pool:
        blocks = iter(lambda: source.read(_GZIP_BLOCK), b"")
        target.writelines(pool.map(lambda block: gzip.compress(block, 1, mtime=0), blocks))
    plain.unlink()


def write_picture(rgb: Any, path: Path) -> None:
    import SimpleITK as sitk

    require_room(path, rgb.nbytes)
    # With its writer named, ITK does not ask HDF5 about the file, so other threads need not wait for the compression.
    sitk.WriteImage(sitk.GetImageFromArray(rgb, isVector=True), str(path), useCompression=True, imageIO="PNGImageIO")


def write_image(image: Any, path: FilePath) -> None:
    """Writes any kind of image, whole or not at all, in the format that the path's extension names."""
    source = take(image, "image")
    stored = source.to_simpleitk()
    if source.kind is SIMPLE_ITK:
        SIMPLE_ITK.keep_labels(stored, source.placed(), source.original)
    with staged_file(path) as file:
        # Given more than this, ITK's writers drop part of it or crash.
        is_picture = file.suffix.lower() in (".png", ".jpg", ".jpeg", ".bmp")
        holds_more = file.name.lower().endswith((".nii", ".nii.gz", ".nrrd", ".nhdr", ".mha", ".mhd", ".h5", ".hdf5"))
        if (
            (is_picture and source.dimension > 2)
            or (source.is_series and not holds_more)
            or (source.vector and ".gipl" in file.name)
        ):
            raise InputError(f"The format of '{path}' cannot hold all of this image; use .nii.gz or .nrrd.")
        write_simpleitk(stored, file)
