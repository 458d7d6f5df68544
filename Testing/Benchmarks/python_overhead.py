"""What a call of the Python package adds to its kernels, on arrays that are already on the GPU.

It prints the manual's table: in microseconds, the median wall time of each call less the time of its kernels, as CUPTI
measures that in further calls. It needs CuPy and PyTorch.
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
    added = {key: wall - kernel_time(calls[key]) for key, wall in walls.items()}
    print(f"{cf.devices()[0].name}\n\n| Call | CuPy, 64³ | PyTorch, 64³ | CuPy, 256³ | PyTorch, 256³ |\n|{'---|' * 5}")
    for name in sorted({name for name, _, _ in added}):
        function, comma, remark = name.partition(",")
        cells = (f"{value:.0f}" for key, value in added.items() if key[0] == name)
        print(f"| `{function}`{comma}{remark} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
