"""Prints CuPy's milliseconds for one row of the convolution benchmark, and then the result at a few voxels.

Usage: cupy_convolution.py 3|7|31|gaussian|copy. The inputs are those of convolution_benchmark.cpp.
"""

import statistics
import sys
from typing import Any

import cupy
from cupyx import profiler
from cupyx.scipy import ndimage, signal

SIDE = 512
PROBES = 64


def main(row: str) -> None:
    def noise(side: int) -> Any:
        index = cupy.arange(side**3, dtype=cupy.uint64)
        return ((index * index + index) % 65521 / 65521).astype(cupy.float32).reshape(side, side, side)

    image = noise(SIDE)
    kernel = noise(int(row)) if row.isdigit() else None

    def run() -> Any:
        if row == "copy":
            # The driver's copy; ndarray.copy() runs a kernel that takes more than twice as long.
            copy = cupy.empty_like(image)
            copy.data.copy_from_device_async(image.data, image.nbytes)
            return copy
        if row == "gaussian":
            return ndimage.gaussian_filter(image, 2, mode="nearest")
        if row == "31":
            return signal.fftconvolve(image, kernel, mode="same")
        return ndimage.convolve(image, kernel, mode="nearest")

    seconds = profiler.benchmark(run, n_repeat=9, n_warmup=2).gpu_times[0]
    print(1000 * statistics.median(seconds), *run().ravel()[:: SIDE**3 // PROBES + 4099].tolist())


if __name__ == "__main__":
    main(sys.argv[1])
