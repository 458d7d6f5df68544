"""What a call of the Python package adds to its kernels, on arrays that are already on the GPU.

It prints, in microseconds, the median wall time of each call, the time of its kernels as CUPTI measures them in
further calls, and the difference. It needs CuPy and PyTorch.
"""

import json
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cudafilters as cf
import cupy
import numpy as np
import torch

TIMED_CALLS, TRACED_CALLS = 300, 20


def wall_time(call: Callable[[], object]) -> float:
    times = []
    for _ in range(TIMED_CALLS):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return 1e6 * statistics.median(times)


def kernel_time(call: Callable[[], object]) -> float:
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as recording:
        for _ in range(TRACED_CALLS):
            call()
    with tempfile.TemporaryDirectory() as folder:
        recording.export_chrome_trace(f"{folder}/trace.json")
        events = json.loads(Path(folder, "trace.json").read_text())["traceEvents"]
    return float(sum(event["dur"] for event in events if event.get("cat") == "kernel")) / TRACED_CALLS


def calls_on(put: Callable[[Any], Any], side: int) -> dict[str, Callable[[], object]]:
    generator = np.random.default_rng(0)
    values = generator.random((side,) * 3, np.float32)
    volume, other, labels = put(values), put(values[::-1].copy()), put((4 * values).astype(np.uint8))
    points, members = put(side * generator.random((side**2, 3), np.float32)), put(values.reshape(side, -1) > 0.5)
    kernel = generator.random((5, 5, 5), np.float32)
    cosine, sine = np.cos(np.radians(10)), np.sin(np.radians(10))
    matrix = np.array([[cosine, -sine, 0, 3.1], [sine, cosine, 0, -2.3], [0, 0, 1, 0.7], [0, 0, 0, 1]])
    return {
        "smooth": lambda: cf.smooth(volume, 2),
        "convolve": lambda: cf.convolve(volume, kernel),
        "resample, fill given": lambda: cf.resample(volume, transform=matrix, fill=0),
        "resample": lambda: cf.resample(volume, transform=matrix),
        "resample, uint8": lambda: cf.resample(labels, transform=matrix, interpolation="nearest"),
        "interpolate, fill given": lambda: cf.interpolate(volume, points, fill=0),
        "histogram, range given": lambda: cf.histogram(volume, range=(0, 1)),
        "histogram": lambda: cf.histogram(volume),
        "mutual_information, range given": lambda: cf.mutual_information(volume, other, bins=32, range=(0, 1)),
        "mahalanobis": lambda: cf.mahalanobis(points, points),
        "intersect": lambda: cf.intersect(members),
        "overlap": lambda: cf.overlap(labels, labels),
    }


def main() -> None:
    libraries = {"cupy": cupy.asarray, "torch": lambda array: torch.as_tensor(array, device="cuda")}
    calls = {
        (name, side, library): call
        for side in (64, 256)
        for library, put in libraries.items()
        for name, call in calls_on(put, side).items()
    }
    walls = {key: wall_time(call) for key, call in calls.items()}  # Once CUPTI has run, it slows every launch.
    print(f"{cf.devices()[0].name}\n{'':32} side library     wall  kernels    added")
    for (name, side, library), wall in sorted(walls.items()):
        kernels = kernel_time(calls[name, side, library])
        print(f"{name:32} {side:4} {library:7} {wall:8.1f} {kernels:8.1f} {wall - kernels:8.1f}")


if __name__ == "__main__":
    main()
