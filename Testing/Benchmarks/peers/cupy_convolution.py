"""Prints CuPy's milliseconds for one row of the convolution benchmark, and then the result at a few voxels.

Usage: cupy_convolution.py 3|7|31|gaussian. The inputs are those of convolution_benchmark.cpp.
"""

import importlib
import statistics
import sys
from typing import Any

SIDE = 512
PROBES = 64


def main(row: str) -> None:
    cupy, ndimage, signal, profiler = (
        importlib.import_module(name)
        for name in ("cupy", "cupyx.scipy.ndimage", "cupyx.scipy.signal", "cupyx.profiler")
    )

    def noise(side: int) -> Any:
        index = cupy.arange(side**3, dtype=cupy.uint64)
        return ((index * index + index) % 65521 / 65521).astype(cupy.float32).reshape(side, side, side)

    image = noise(SIDE)
    kernel = None if row == "gaussian" else noise(int(row))

    def run() -> Any:
        if row == "gaussian":
            return ndimage.gaussian_filter(image, 2, mode="nearest")
        if row == "31":
            return signal.fftconvolve(image, kernel, mode="same")
        return ndimage.convolve(image, kernel, mode="nearest")

    seconds = profiler.benchmark(run, n_repeat=9, n_warmup=2).gpu_times[0]
    print(1000 * statistics.median(seconds), *run().ravel()[:: SIDE**3 // PROBES + 4099].tolist())


if __name__ == "__main__":
    main(sys.argv[1])
