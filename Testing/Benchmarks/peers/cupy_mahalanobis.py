"""Times CuPy on every row of the Mahalanobis benchmark, in double as ours is.

The argument lists the rows as KIND:COUNT:DIMENSION, with commas between. For each it prints the median in
milliseconds and the mean distance, which the benchmark compares with its own.
"""

import statistics
import sys
from collections.abc import Callable

import cupy
from cupyx.profiler import benchmark
from cupyx.scipy.linalg import solve_triangular

BATCH = 4096


def samples(count: int, dimension: int, seed: int) -> cupy.ndarray:
    """The values of `Samples` in mahalanobis_benchmark.cpp."""
    bits = cupy.arange(count * dimension, dtype=cupy.uint32) + cupy.uint32(seed * count * dimension)
    for multiplier in (0x9E3779B1, 0x85EBCA6B, 0xC2B2AE35):
        bits *= cupy.uint32(multiplier)
        bits ^= bits >> cupy.uint32(15)
    return ((bits >> cupy.uint32(8)).astype(cupy.float32) / cupy.float32(2**24)).reshape(count, dimension)


def job(kind: str, count: int, dimension: int) -> Callable[[], cupy.ndarray]:
    reference = samples(count, dimension, 0)

    def estimate() -> tuple[cupy.ndarray, cupy.ndarray]:
        mean = reference.mean(axis=0, dtype=cupy.float64)
        centred = reference - mean
        return mean, centred.T @ centred / (count - 1)

    mean, covariance = estimate()

    def whiten(rows: cupy.ndarray) -> cupy.ndarray:
        # A product with the inverse factor is faster in CuPy than a solve, so it gets that.
        inverse = solve_triangular(cupy.linalg.cholesky(covariance), cupy.eye(dimension), lower=True)
        return (rows - mean) @ inverse.T

    def lengths(rows: cupy.ndarray) -> cupy.ndarray:
        return (rows * rows).sum(axis=1)

    if kind == "estimate":
        return lambda: estimate()[1].diagonal()
    if kind == "distances":
        return lambda: cupy.sqrt(lengths(whiten(reference))).astype(cupy.float32)
    query = samples(count, dimension, 1)

    def compare() -> cupy.ndarray:
        """By dot products, the fast way, which is inexact for near pairs."""
        a, b = whiten(query), whiten(reference)
        if kind == "pairs":
            return cupy.sqrt(lengths(a)[:, None] + lengths(b) - (2 * a) @ b.T).astype(cupy.float32)
        squares = lengths(b)
        nearest = [(squares - (2 * a[i : i + BATCH]) @ b.T).argmin(axis=1) for i in range(0, count, BATCH)]
        return cupy.sqrt(lengths(a - b[cupy.concatenate(nearest)]))

    return compare


def main() -> None:
    for row in sys.argv[1].split(","):
        kind, count, dimension = row.split(":")
        work = job(kind, int(count), int(dimension))
        seconds = benchmark(work, n_repeat=3, n_warmup=1).gpu_times[0]
        print(1000 * statistics.median(seconds), float(work().mean(dtype=cupy.float64)))


if __name__ == "__main__":
    main()
