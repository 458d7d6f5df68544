"""Times CuPy on a row of the histogram benchmark, and prints the median in milliseconds.

It then prints a checksum of the counts, which the benchmark compares with its own.
"""

import statistics
import sys

import cupy
from cupyx.profiler import benchmark

VOXELS = 512**3
BINS = 64


def uniform(seed: int) -> cupy.ndarray:
    """The values of `Uniform` in histogram_benchmark.cpp."""
    bits = cupy.arange(VOXELS, dtype=cupy.uint32) + cupy.uint32(seed * VOXELS)
    for multiplier in (0x9E3779B1, 0x85EBCA6B, 0xC2B2AE35):
        bits *= cupy.uint32(multiplier)
        bits ^= bits >> cupy.uint32(15)
    return (bits >> cupy.uint32(8)).astype(cupy.float32) / cupy.float32(2**24)


def main() -> None:
    if sys.argv[1:] != ["joint"]:
        sys.exit("usage: cupy_histogram.py joint")
    first, second = uniform(0), uniform(1)

    def joint() -> cupy.ndarray:
        return cupy.histogram2d(first, second, bins=BINS, range=((0, 1), (0, 1)))[0]

    seconds = benchmark(joint, n_repeat=7, n_warmup=2).gpu_times[0]
    checksum = (joint().ravel().astype(cupy.int64) * cupy.arange(BINS * BINS)).sum()
    print(1000 * statistics.median(seconds), int(checksum))


if __name__ == "__main__":
    main()
