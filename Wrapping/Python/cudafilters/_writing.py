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

import numpy as np

from . import _core, _decoders
from ._core import Error, InputError
from ._decoders import HDF5_LOCK, cause_of
from ._grids import as_grid
from ._kinds import SIMPLE_ITK, Parts
from ._reading import FilePath, note, text_of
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
        _core.require_no_image_spoiled(staging)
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


def _compress(plain: Path, packed: Path) -> None:
    with plain.open("rb") as source, packed.open("wb") as target, ThreadPoolExecutor(_core.default_threads()) as pool:
        blocks = iter(lambda: source.read(_GZIP_BLOCK), b"")
        target.writelines(pool.map(lambda block: gzip.compress(block, 1, mtime=0), blocks))
    plain.unlink()


def write_simpleitk(image: Any, path: Path) -> None:
    import SimpleITK as sitk

    parts, fields = SIMPLE_ITK.split(image, "image"), SIMPLE_ITK.fields(image)
    view = _core.View(parts.array, len(parts.grid.size), parts.vector, parts.grid, "image")
    time = SIMPLE_ITK.time_axis(image) if image.GetDimension() > 3 else None
    colour = take(image, "image").is_colour
    format_name, known_name, grid, written, packs = _core.plan_file(view, time, fields, colour, str(path))
    if format_name == "Nifti":
        for plain, packed in _core.write_nifti(view, time, fields, colour, str(path)):
            _compress(Path(plain), Path(packed))
    else:
        stored = (
            SIMPLE_ITK.make(Parts(np.moveaxis(parts.array, 0, -1), parts.grid, True)) if packs else sitk.Image(image)
        )
        if as_grid(grid) != parts.grid:
            SIMPLE_ITK.place(stored, parts._replace(grid=as_grid(grid)), SIMPLE_ITK.time_axis(image))
        for key in stored.GetMetaDataKeys():
            stored.EraseMetaData(key)
        SIMPLE_ITK.mark(stored, written)
        require_room(path, parts.array.nbytes)
        with HDF5_LOCK:
            sitk.WriteImage(stored, known_name, useCompression=format_name == "PNG" or _core.is_segmentation(fields))
        _core.finish_file(known_name, fields)
        os.rename(known_name, path)
    if loss := _core.placement_loss(parts.grid, str(path), _decoders):
        note(loss)


def write_picture(rgb: Any, path: Path) -> None:
    import SimpleITK as sitk

    require_room(path, rgb.nbytes)
    # With its writer named, ITK does not ask HDF5 about the file, so other threads need not wait for the compression.
    sitk.WriteImage(sitk.GetImageFromArray(rgb, isVector=True), str(path), useCompression=True, imageIO="PNGImageIO")


def write_image(image: Any, path: FilePath) -> None:
    """Writes any kind of image, whole or not at all, in the format that the path's extension names."""
    stored = take(image, "image").to_simpleitk()
    with staged_file(path) as file:
        write_simpleitk(stored, file)
