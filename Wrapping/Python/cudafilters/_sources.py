"""Any of a user's images in the one form that the rest of the package works with."""

from __future__ import annotations

import math
import os
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._arrays import NUMPY, STAND_INS, NumPy, take_array
from ._core import InputError
from ._decoders import printable
from ._grids import Grid, Image, no_image, unit_grid
from ._kinds import PLACED, SIMPLE_ITK, Kind, Parts, kind_of
from ._reading import pass_on_kind, provenance_of, read

_WANTED = "a SimpleITK, ITK or nibabel image, a NumPy, CuPy or PyTorch array, or a path"
_LUMINANCE = (0.2125, 0.7154, 0.0721)


@dataclass(slots=True)
class Source:
    """An input, or an output of the same kind as one."""

    array: Any
    """With the axes ([volume,] [z,] [y,] x [, component])."""
    library: NumPy
    dtype: str
    """As the user has it. The array may hold a stand-in."""
    argument: str
    dimension: int
    """1 for a table of rows."""
    vector: bool = False
    grid: Grid | None = None
    """None for a plain array, whose voxels are 1 apart."""
    kind: Kind | None = None
    original: Any = None
    """The user's image, which also keeps `array` alive."""
    path: str | None = None
    x_first: bool = False
    """Whether the user's plain array has its axes the other way round."""
    marks: dict[str, str] | None = None
    """The fields of an output's header."""

    @property
    def name(self) -> str:
        """What errors and reports call it."""
        return self.argument if self.path is None else printable(self.path)

    @property
    def size(self) -> tuple[int, ...]:
        shape = tuple(self.array.shape)
        return (shape[:-1] if self.vector else shape)[: -self.dimension - 1 : -1]

    @property
    def is_series(self) -> bool:
        return bool(self.array.ndim - self.vector > self.dimension)

    @property
    def values_per_voxel(self) -> int:
        return int(math.prod(self.array.shape)) // math.prod(self.size)

    @property
    def is_colour(self) -> bool:
        """Three or four small whole numbers in a voxel are taken for a colour, unless their header says otherwise."""
        if self.is_series or self.values_per_voxel not in (3, 4) or not provenance_of(self.original).may_hold_colour:
            return False
        return self.dtype in ("uint8", "uint16") and not _core.is_segmentation(self.fields())

    def fields(self) -> dict[str, str]:
        """The entries of its header that outputs keep."""
        if self.marks is not None:
            return self.marks
        return self.kind.fields(self.original) if self.kind else {}

    def realign(self, moving: Source, onto: Source) -> None:
        """Gives this output the header of `moving` after a registration, on the grid of `onto`."""
        self.marks = _core.fields_in_space_of(onto.fields(), _core.realigned_fields(moving.fields(), onto is moving))

    def placed(self) -> Grid:
        return self.grid or unit_grid(self.size)

    def new(self, dtype: str, grid: Grid | None = None, components: int | None = None) -> Source:
        """An uninitialised image of this kind, on its own grid or another.

        It has this one's volumes and components, unless `components` says how many a single volume is to have.
        """
        array, vector, dimension = self.array, self.vector, self.dimension if grid is None else len(grid.size)
        if components is not None:
            vector = components > 1
            shape = (*(grid.size if grid else self.size)[::-1], *[components] * vector)
        elif grid is None:
            shape = array.shape
        else:
            shape = (*array.shape[: self.is_series], *grid.size[::-1], *array.shape[array.ndim - vector :])
        array = self.library.empty(shape, STAND_INS.get(dtype, dtype), array)
        grid, kind, like = grid or self.grid, self.kind, self.original
        if marks := self.fields():
            marks = _core.blended_fields(marks) if components is None else _core.fields_in_space_of(marks, {})
        return Source(
            array, self.library, dtype, "output", dimension, vector, grid, kind, like, None, self.x_first, marks
        )

    def give(self) -> Any:
        """This output as the user gets it."""
        if self.kind is None:
            return self.library.give(_reversed(self.library, self.array) if self.x_first else self.array, self.dtype)
        array = self.library.give(self.array, self.dtype) if self.kind is PLACED else self.array
        image = self.kind.join(Parts(array, self.placed(), self.vector), self.original)
        self.kind.mark(image, self.fields())
        pass_on_kind(self.original, image)
        return image

    def segments(self) -> dict[str, str]:
        return self.kind.segments(self.original) if self.kind else {}

    def on_host(self) -> Source:
        return replace(self, array=self.library.to_host(self.array), library=NUMPY)

    def to_simpleitk(self) -> Any:
        time_axis = self.kind.time_axis(self.original) if self.kind else (1.0, 0.0)
        image = SIMPLE_ITK.make(Parts(self.library.to_host(self.array), self.placed(), self.vector), time_axis)
        SIMPLE_ITK.mark(image, self.fields())
        pass_on_kind(self.original, image)
        return image


def _reversed(library: NumPy, array: Any) -> Any:
    for axis in range(array.ndim - 1):
        array = library.move_axis(array, -1, axis)
    return array


def take_placed(value: Any, argument: str) -> Source | None:
    """An image with geometry, or the file that a path names. None for anything else."""
    if hasattr(value, "__dlpack__"):
        return None
    kind = kind_of(value)
    if kind is None and isinstance(value, str | os.PathLike):
        kind, value = SIMPLE_ITK, read(value, argument)
    if kind is None:
        return None
    array, grid, vector = kind.split(value, argument)
    library, array, dtype = take_array(array, argument)
    if vector and not library.last_is_dense(array):
        array = library.contiguous(array)
    path = provenance_of(value).path if kind is SIMPLE_ITK else None
    return Source(array, library, dtype, argument, len(grid.size), vector, grid, kind, value, path)


def take(value: Any, argument: str) -> Source:
    """Any image or series."""
    if source := take_placed(value, argument):
        return source
    library, array, dtype = take_array(value, argument, _WANTED)
    axes = array.ndim
    if not 2 <= axes <= 4 or 0 in array.shape:
        raise no_image(array.shape, argument)
    return Source(array, library, dtype, argument, 2 if axes == 2 else 3)


def take_values(value: Any, argument: str) -> Source:
    """One volume, or an array of any shape whose geometry does not matter."""
    if source := take_placed(value, argument):
        return one_volume(source)
    library, array, dtype = take_array(value, argument, _WANTED)
    if 0 in array.shape:
        raise InputError(f"{argument} is empty; give an array with values.")
    return Source(array, library, dtype, argument, array.ndim)


def one_volume(source: Source) -> Source:
    """Colour becomes its luminance, or 0 if transparent. Anything else with several values in a voxel is refused."""
    if source.array.ndim == source.dimension:
        return source
    count = source.values_per_voxel
    if count == 1:
        return replace(source, array=source.array.reshape(source.size[::-1]), vector=False)
    if not source.is_colour:
        raise InputError(
            f"{source.argument} holds {count} volumes or components; give one of them, as an image with "
            f"{source.dimension} axes."
        )
    colour = source.library.to_host(source.array)
    grey = sum(weight * colour[..., channel] for channel, weight in enumerate(_LUMINANCE))
    if colour.shape[-1] == 4 and colour[..., 3].any():  # Some programs write a fourth byte of 0 throughout.
        grey = np.where(colour[..., 3] == 0, 0, grey)
    array = source.library.from_host(np.asarray(grey, np.float32), source.array)
    return replace(source, array=array, dtype="float32", vector=False)


def in_order_of(image: Source, plain: Source) -> None:
    """Reads the axes of a plain array in the order in which the users of `image` index it."""
    if plain.kind is None and not plain.x_first and (image.kind.x_first if image.kind else image.x_first):
        plain.array, plain.x_first = _reversed(plain.library, plain.array), True


def share_space(first: Source, second: Source) -> None:
    """Gives a plain array beside an image that image's grid, since a spacing of 1 is hardly what was meant."""
    if (first.grid is None) == (second.grid is None):
        return
    image, plain = (first, second) if second.grid is None else (second, first)
    shape = tuple(plain.array.shape)
    in_order_of(image, plain)
    if plain.size != image.size:
        raise InputError(
            f"{plain.argument} is an array of shape {shape} without geometry, and does not fit the grid of "
            f"{image.argument}; give it that shape, or a place in space with cudafilters.Image."
        )
    plain.grid = image.grid


def spread_space(*families: list[Source]) -> None:
    """Each list is an image with its masks and the like. Plain arrays of any size join the space that one has found."""
    everyone = [source for family in families for source in family]
    for family in families:
        placed = next((source for source in (*family, *everyone) if source.grid is not None), None)
        for plain in family:
            if placed is not None and plain.grid is None:
                in_order_of(placed, plain)
                plain.grid = placed.placed()._replace(size=plain.size)


def require_same_grid(first: Source, other: Source) -> None:
    """For images that are paired voxel by voxel."""
    if first.grid is other.grid and first.dimension == other.dimension and first.array.shape == other.array.shape:
        return
    share_space(first, other)
    if first.size != other.size or (first.grid and other.grid and not _core.is_same_grid(first.grid, other.grid)):
        raise InputError(
            f"{other.argument} is not on the grid of {first.argument}, with the sizes {other.size} and {first.size}; "
            "put it there with cudafilters.resample."
        )


def take_grid(reference: Any) -> Grid:
    return take_space(reference)[0]


def take_space(reference: Any, beside: Source | None = None) -> tuple[Grid, dict[str, str]]:
    """The grid and the fields of the argument `reference`, which is an image or a `Grid`."""
    if isinstance(reference, Grid):
        try:
            _core.validate_grid(reference, "The reference grid")
        except TypeError:
            raise TypeError("reference is a Grid of other things than numbers; make it with Grid.of.") from None
        return reference, {}
    if isinstance(reference, Image) and beside is not None and beside.grid is not None:
        return reference.grid, {}
    source = take(reference, "reference")
    if beside is not None:
        share_space(beside, source)
    return source.placed(), source.fields()


class Kept(NamedTuple):
    """An output as the user has it, with what a plain array does not say, for writing it later."""

    image: Any
    grid: Grid | None
    x_first: bool
    marks: dict[str, str] | None = None

    @staticmethod
    def of(output: Source) -> Kept:
        return Kept(output.give(), output.grid, output.x_first, output.marks)

    def source(self) -> Source:
        source = take(self.image, "The result")
        if self.x_first:
            source.array = _reversed(source.library, source.array)
        source.grid, source.marks = source.grid or self.grid, self.marks
        return source

    def to_simpleitk(self) -> Any:
        return self.source().to_simpleitk()
