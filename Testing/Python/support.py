"""Seeded scenes whose true motion is known, and arrays of each library."""

from typing import Any

import cudafilters as cf
import numpy as np
import pytest


class Library:
    def __init__(self, name: str) -> None:
        self.name = name
        self.module = pytest.importorskip(name.partition("-")[0])

    def put(self, array: Any) -> Any:
        if self.name.startswith("torch"):
            return self.module.tensor(np.ascontiguousarray(array), device=self.name.partition("-")[2])
        return self.module.array(array)

    def get(self, array: Any) -> Any:
        """The values of an array, which has to be of this library and on its device."""
        assert type(array) is type(self.put([0]))
        if self.name.startswith("torch"):
            assert array.device.type == self.name.partition("-")[2]
            return array.cpu().numpy()
        return array.get() if self.name == "cupy" else array


def noise(shape: tuple[int, ...], dtype: Any = np.float32, seed: int = 0) -> Any:
    return np.random.default_rng(seed).uniform(0, 100, shape).astype(dtype)


def rigid(degrees: float, shift: Any, axis: Any = (1, 2, 3)) -> Any:
    """A homogeneous matrix. Two numbers of `shift` make it 2D."""
    x, y, z = np.divide(axis, np.linalg.norm(axis)) if len(shift) == 3 else (0, 0, 1)
    cross, angle = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]]), np.radians(degrees)
    rotation = np.eye(3) + np.sin(angle) * cross + (1 - np.cos(angle)) * cross @ cross
    matrix = np.eye(len(shift) + 1)
    matrix[:-1, :-1], matrix[:-1, -1] = rotation[: len(shift), : len(shift)], shift
    return matrix


def moved(matrix: Any, points: Any) -> Any:
    return points @ matrix[:-1, :-1].T + matrix[:-1, -1]


def centred_grid(size: tuple[int, ...], spacing: Any, degrees: float = 0) -> cf.Grid:
    direction = rigid(degrees, [0] * len(size), (3, -1, 2))[:-1, :-1]
    return cf.Grid.of(size, spacing, -direction @ (np.multiply(spacing, np.subtract(size, 1)) / 2), direction)


def points_of(grid: cf.Grid) -> Any:
    """The point of each voxel, with the axes (z, y, x, coordinate)."""
    indices = np.moveaxis(np.indices(grid.size[::-1])[::-1], 0, -1)
    return (indices * grid.spacing) @ np.reshape(grid.direction, (len(grid.size), -1)).T + grid.origin


def blobs(points: Any) -> Any:
    """An object without symmetry, about 80 mm wide."""
    generator = np.random.default_rng(7)
    values = np.zeros(points.shape[:-1])
    for _ in range(24):
        centre, radius = generator.uniform(-26, 26, points.shape[-1]), generator.uniform(5, 13)
        values += generator.uniform(60, 200) / (1 + np.exp(np.linalg.norm(points - centre, axis=-1) - radius))
    return values


def scene(grid: cf.Grid, motion: Any = None, dtype: Any = np.float32) -> cf.Image:
    """The object after `motion`, which is therefore the transform from the still scene to this one."""
    points = points_of(grid) if motion is None else moved(np.linalg.inv(motion), points_of(grid))
    return cf.Image(blobs(points).astype(dtype), *grid[1:])


def largest_error(transform: cf.Transform, truth: Any) -> float:
    points = np.random.default_rng(1).uniform(-30, 30, (50, transform.dimension))
    return float(np.linalg.norm(transform(points) - moved(truth, points), axis=1).max())


def as_simpleitk(image: cf.Image) -> Any:
    sitk = pytest.importorskip("SimpleITK")
    result = sitk.GetImageFromArray(image.array, isVector=image.vector)
    extra = result.GetDimension() - len(image.grid.size)
    direction = np.eye(result.GetDimension())
    direction[:3, :3] = np.reshape(image.grid.direction, (len(image.grid.size), -1))
    result.SetSpacing((*image.grid.spacing, *[2.5] * extra))
    result.SetOrigin((*image.grid.origin, *[0.0] * extra))
    result.SetDirection(direction.ravel().tolist())
    return result


def cloud(count: int = 300) -> Any:
    """Points on a bent sheet."""
    u, v = np.random.default_rng(3).uniform(-1, 1, (2, count))
    return 30 * np.column_stack([u, 0.6 * v, 0.5 * u**2 + 0.3 * np.sin(3 * v + u)])


FIXED_GRID = centred_grid((36, 32, 28), (2.5, 2.8, 3.1), 10)
MOVING_GRID = centred_grid((30, 38, 33), (3.2, 2.6, 2.9), -15)
MOTION = rigid(25, (6, -4, 3))
PLANE = centred_grid((64, 56), (1.5, 1.7), 5)
PLANE_MOTION = rigid(20, (4, -3))
