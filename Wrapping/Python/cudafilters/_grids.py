"""Where voxels lie."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._arrays import host_numbers, library_of
from ._core import InputError


class Grid(NamedTuple):
    """The voxel with index i, x first, lies at origin + direction @ (spacing * i). `Grid.of` makes one."""

    size: tuple[int, ...]
    spacing: tuple[float, ...]
    origin: tuple[float, ...]
    direction: tuple[float, ...]
    """The matrix, row by row."""

    @staticmethod
    def of(size: Sequence[int], spacing: Any = 1.0, origin: Any = 0.0, direction: Any = None) -> Grid:
        """A checked 2D or 3D grid. One spacing or origin stands for all axes, and `direction` may be flat."""
        lengths = host_numbers(size, "size")
        axes = lengths.size
        if lengths.shape not in ((2,), (3,)) or (lengths % 1).any() or not ((lengths >= 1) & (lengths < 2**40)).all():
            raise InputError(f"size cannot be {size}; give 2 or 3 whole numbers above zero.")

        def listed(value: Any, argument: str, count: int) -> tuple[float, ...]:
            numbers = host_numbers(value, argument).ravel()
            if numbers.size != count and (numbers.size != 1 or count != axes):
                raise InputError(f"{argument} has {numbers.size} numbers; give {count} for a {axes}D image.")
            return tuple(np.broadcast_to(numbers, count).tolist())

        grid = Grid(
            tuple(int(length) for length in lengths),
            listed(spacing, "spacing", axes),
            listed(origin, "origin", axes),
            listed(np.eye(axes) if direction is None else direction, "direction", axes * axes),
        )
        _core.validate_grid(grid, "The grid")
        return grid

    def index_to_physical(self) -> np.ndarray[Any, Any]:
        """The homogeneous matrix that takes an index to its point."""
        axes = len(self.size)
        matrix = np.eye(axes + 1)
        matrix[:axes, :axes] = np.reshape(self.direction, (axes, axes)) * self.spacing
        matrix[:axes, axes] = self.origin
        return matrix


def as_grid(fields: Sequence[Sequence[Any]]) -> Grid:
    """From the four lists that the extension returns."""
    return Grid(*map(tuple, fields))


def unit_grid(size: tuple[int, ...]) -> Grid:
    if len(size) == 2:
        return Grid(size, (1.0, 1.0), (0.0, 0.0), (1.0, 0.0, 0.0, 1.0))
    return Grid(size, (1.0, 1.0, 1.0), (0.0, 0.0, 0.0), (1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0))


class Image:
    """A NumPy, CuPy or PyTorch array with a place in space. The array is neither copied nor moved.

    Args:
        array: With the axes (y, x), (z, y, x) or (volume, z, y, x), and then one more if `vector`.
        spacing, origin, direction: As in `Grid`, so x first.
        vector: Whether the last axis holds the components of a voxel.
    """

    __slots__ = ("array", "grid", "vector")
    array: Any
    grid: Grid
    vector: bool

    def __init__(
        self, array: Any, spacing: Any = 1.0, origin: Any = 0.0, direction: Any = None, *, vector: bool = False
    ) -> None:
        if library_of(array, "array") is None:
            raise TypeError(f"array cannot be of type {type(array).__name__}; give a NumPy, CuPy or PyTorch array.")
        self.array, self.vector = array, bool(vector)
        self.grid = Grid.of(spatial_size(array.shape, self.vector, "array"), spacing, origin, direction)

    def __repr__(self) -> str:
        return f"Image(<{type(self.array).__name__} {tuple(self.array.shape)} {self.array.dtype}>, {self.grid})"


def no_image(shape: Sequence[int], argument: str) -> InputError:
    return InputError(
        f"{argument} has the shape {tuple(shape)}; give an image with 2 or 3 axes, or a series with 4, "
        "that is not empty."
    )


def spatial_size(shape: Sequence[int], vector: bool, argument: str) -> tuple[int, ...]:
    """The size, x first, of an image with this shape."""
    axes = tuple(shape)[:-1] if vector else tuple(shape)
    if not 2 <= len(axes) <= 4 or 0 in shape:
        raise no_image(shape, argument)
    return axes[:-4:-1]
