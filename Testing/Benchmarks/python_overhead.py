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
from typing import Any, NamedTuple

import cudafilters as cf
import cupy
import numpy as np
import torch

ROUNDS, CALLS_A_ROUND, TRACED_CALLS = 6, 50, 20
PEER = "a + a, the library's own, and a wait"
Call = Callable[[], object]


def wall_times(call: Call) -> list[float]:
    times = []
    for _ in range(CALLS_A_ROUND):
        start = time.perf_counter()
        call()
        times.append(1e6 * (time.perf_counter() - start))
    return times


class Trace(NamedTuple):
    """Of one call."""

    kernel_time: float
    operations: int
    waits: int


def trace(call: Call) -> Trace:
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as recording:
        for _ in range(TRACED_CALLS):
            call()
    with tempfile.TemporaryDirectory() as folder:
        recording.export_chrome_trace(f"{folder}/trace.json")
        events = json.loads(Path(folder, "trace.json").read_text())["traceEvents"]
    operations = [event for event in events if event.get("cat") in ("kernel", "gpu_memcpy", "gpu_memset")]
    # The kernel that reads results back is a copy, and so a part of what the call adds.
    kernels = [event for event in operations if event["cat"] == "kernel" and "ReadBack" not in event["name"]]
    waits = sum(event.get("name") == "cudaStreamSynchronize" for event in events)
    kernel_time = float(sum(event["dur"] for event in kernels)) / TRACED_CALLS
    return Trace(kernel_time, round(len(operations) / TRACED_CALLS), round(waits / TRACED_CALLS))


def calls_on(put: Callable[[Any], Any], side: int) -> dict[str, Call]:
    generator = np.random.default_rng(0)
    values = generator.random((side,) * 3, np.float32)
    volume, other, labels = put(values), put(values[::-1].copy()), put((4 * values).astype(np.uint8))
    points, members = put(side * generator.random((side**2, 3), np.float32)), put(values.reshape(side, -1) > 0.5)
    kernel = generator.random((5, 5, 5), np.float32)
    cosine, sine = np.cos(np.radians(10)), np.sin(np.radians(10))
    matrix = np.array([[cosine, -sine, 0, 3.1], [sine, cosine, 0, -2.3], [0, 0, 1, 0.7], [0, 0, 0, 1]])
    return {
        PEER: lambda: (volume + volume, cupy.cuda.runtime.streamSynchronize(0)),
        "convolve": lambda: cf.convolve(volume, kernel),
        "histogram": lambda: cf.histogram(volume),
        "histogram, range given": lambda: cf.histogram(volume, range=(0, 1)),
        "interpolate, fill given": lambda: cf.interpolate(volume, points, fill=0),
        "intersect": lambda: cf.intersect(members),
        "mahalanobis": lambda: cf.mahalanobis(points, points),
        "mutual_information, range given": lambda: cf.mutual_information(volume, other, bins=32, range=(0, 1)),
        "overlap, without distances": lambda: cf.overlap(labels, labels, distances=False),
        "resample": lambda: cf.resample(volume, transform=matrix, interpolation="linear"),
        "resample, fill given": lambda: cf.resample(volume, transform=matrix, interpolation="linear", fill=0),
        "resample, uint8": lambda: cf.resample(labels, transform=matrix, interpolation="nearest"),
        "smooth": lambda: cf.smooth(volume, 2),
    }


def main() -> None:
    libraries = {"CuPy": cupy.asarray, "PyTorch": lambda array: torch.as_tensor(array, device="cuda")}
    columns = {f"{library}, {side}³": calls_on(put, side) for side in (64, 256) for library, put in libraries.items()}
    calls = {(name, column): call for column, named in columns.items() for name, call in named.items()}
    # Rounds spread the machine's slow moments over all calls. Once CUPTI has run, it slows every launch.
    rounds = [{key: wall_times(call) for key, call in calls.items()} for _ in range(ROUNDS)]
    walls = {key: statistics.median(wall for times in rounds for wall in times[key]) for key in calls}
    traces = {key: trace(call) for key, call in calls.items()}
    print(f"{cf.devices()[0].name}\n\n| Call | {' | '.join(columns)} | Launches and copies | Waits |\n|{'---|' * 7}")
    first = next(iter(columns))
    for name in columns[first]:
        function, comma, remark = name.partition(",")
        added = " | ".join(f"{walls[name, column] - traces[name, column].kernel_time:.0f}" for column in columns)
        _, operations, waits = traces[name, first]
        print(f"| `{function}`{comma}{remark} | {added} | {operations} | {waits} |")


if __name__ == "__main__":
    main()
