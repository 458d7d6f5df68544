"""Times one of CuPy's resamplers on the input of resampling_benchmark.cpp.

usage: cupy_resampling.py linear|cubic|real|complex

Prints the milliseconds, and then some of the values, so that the two outputs can be compared.
"""

import math
import statistics
import sys
from collections.abc import Callable
from typing import Any

import cupy
from cupyx.scipy import ndimage

Job = tuple[Callable[[], object], Any]
ANGLE = math.radians(10)
PROBES = 16


def noise(count: int) -> Any:
    """Values from 0 to 1 that depend on their offset alone."""
    bits = cupy.arange(count, dtype=cupy.uint32) * cupy.uint32(2654435761)
    bits = (bits ^ (bits >> cupy.uint32(15))) * cupy.uint32(2246822519)
    return (bits >> cupy.uint32(8)).astype(cupy.float32) / cupy.float32(2**24)


def affine(order: int) -> Job:
    """A 512³ volume, turned about the axis (1, 2, 3) through its centre."""
    volume = noise(512**3).reshape(512, 512, 512)
    x, y, z = (entry / math.sqrt(14) for entry in (1, 2, 3))
    cross = cupy.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    turn = cupy.eye(3) + math.sin(ANGLE) * cross + (1 - math.cos(ANGLE)) * cross @ cross
    matrix = cupy.ascontiguousarray(turn[::-1, ::-1])
    offset = (255.5 * (1 - matrix.sum(axis=1))).tolist()
    output = cupy.empty_like(volume)
    return lambda: ndimage.affine_transform(volume, matrix, offset, output=output, order=order), output


def points(components: int) -> Job:
    """An 8192² image at as many points, turned and drawn in so that all are inside."""
    image = noise(components * 8192**2).view(cupy.float32 if components == 1 else cupy.complex64).reshape(8192, 8192)
    y, x = cupy.indices(image.shape, dtype=cupy.float64) - 4095.5
    cosine, sine = 0.85 * math.cos(ANGLE), 0.85 * math.sin(ANGLE)
    coordinates = (cupy.stack([sine * x + cosine * y, cosine * x - sine * y]) + 4095.5).astype(cupy.float32)
    output = cupy.empty_like(image)
    return lambda: ndimage.map_coordinates(image, coordinates, output=output, order=1), output


def milliseconds(run: Callable[[], object]) -> float:
    """The time of one call, on the device's clock."""
    start, end = cupy.cuda.Event(), cupy.cuda.Event()
    start.record()
    run()
    end.record()
    end.synchronize()
    return float(cupy.cuda.get_elapsed_time(start, end))


def main() -> None:
    """Runs the row that the argument names."""
    make, argument = {"linear": (affine, 1), "cubic": (affine, 3), "real": (points, 1), "complex": (points, 2)}[
        sys.argv[1]
    ]
    run, output = make(argument)
    run()
    print(statistics.median(milliseconds(run) for _ in range(11)))
    middle = output[tuple(length // 2 for length in output.shape[:-1])].view(cupy.float32)
    print(*middle[middle.size // 2 :][:PROBES].tolist())


if __name__ == "__main__":
    main()
