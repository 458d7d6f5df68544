"""Image files, read by core with SimpleITK's decoders."""

import math
import os
import sys
import warnings
from typing import Any, NamedTuple, TypeAlias

from . import _core, _decoders
from ._core import InputError
from ._decoders import printable
from ._grids import as_grid
from ._kinds import SIMPLE_ITK, Parts

FilePath: TypeAlias = str | os.PathLike[str]

_PROVENANCE = "_cudafilters_provenance"


class InputNote(UserWarning):
    """An image is treated in a way that the caller may not expect, such as a place other than ITK gives it."""


class Provenance(NamedTuple):
    """What `read` knows of an image beyond its header's fields."""

    path: str | None = None
    notes: tuple[str, ...] = ()
    hounsfield: bool = False
    may_hold_colour: bool = True


def read_image(path: FilePath) -> Any:
    """Reads an image file or a DICOM folder as a SimpleITK image, just as the command reads it.

    "folder@CT" chooses a series by modality, number, description or UID. Where `SimpleITK.ReadImage` would put the
    voxels elsewhere, it warns with `InputNote`.

    Raises:
        InputError: If the file is missing, damaged, no image, or of a kind that cannot be read rightly.
    """
    return read(path, "path")


def note(sentence: str) -> None:
    """Warns from the user's own line."""
    level, frame = 1, sys._getframe()
    while frame.f_back is not None and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    warnings.warn(sentence, InputNote, stacklevel=level)


def text_of(path: Any, argument: str) -> str:
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"{argument} cannot be of type {type(path).__name__}; give a path.")
    text = os.fsdecode(path)
    if not text or "\0" in text or printable(text) != text:
        raise InputError(f"{argument} cannot be {text!r}; give a path that is not empty, in UTF-8.")
    return text


def provenance_of(image: Any) -> Provenance:
    found: Provenance = getattr(image, "__dict__", {}).get(_PROVENANCE, Provenance())
    return found


def pass_on_kind(original: Any, made: Any) -> None:
    """Components that are no colour in `original` are none in the SimpleITK image that is `made` from it."""
    if not provenance_of(original).may_hold_colour:
        setattr(made, _PROVENANCE, Provenance(may_hold_colour=False))


def require_readable(path: str, subject: str) -> None:
    try:
        with open(path, "rb"):
            pass
    except OSError as error:
        raise InputError(f"{subject} cannot be opened ({error.strerror}); check the path.") from None


def read(path: Any, argument: str) -> Any:
    import SimpleITK  # noqa: F401  # Before core's calls, among which a failure to import would be the file's.

    path = text_of(path, argument)
    subject = f"The image '{path}'" + ("" if argument == "path" else f", given as {argument},")
    stored, name, grid, components, is_complex, series, fields, notes, *traits = _core.read_file(
        path, subject, _decoders
    )
    dtype = "float32" if name == "float" else name
    if is_complex:
        dtype, components = "complex64" if name == "float" else "complex128", 1
    volumes = [math.prod(size for size, _, _ in series)] if series else []
    array = stored.view(dtype).reshape(*volumes, *grid[0][::-1], *[components] * (components > 1))
    _, step, start = max(series, key=lambda axis: axis[0] > 1, default=(1, 1.0, 0.0))
    image = SIMPLE_ITK.make(Parts(array, as_grid(grid), components > 1), (abs(step) or 1.0, start))
    SIMPLE_ITK.mark(image, fields)
    setattr(image, _PROVENANCE, Provenance(path, tuple(notes), *traits))
    for sentence in notes:
        note(sentence)
    return image
