"""Arrays on the GPU: they stay there, and the work joins the caller's stream."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import cudafilters as cf
import numpy as np
import pytest
from cudafilters import _core
from support import FIXED_GRID, MOTION, MOVING_GRID, Library, noise, rigid, scene

pytestmark = pytest.mark.gpu
ON_DEVICE = pytest.mark.parametrize("name", ["cupy", "torch-cuda"])


@contextmanager
def trace(file: Path) -> Iterator[list[Any]]:
    """Every kernel and copy of the process, whichever library starts it, as CUPTI sees them."""
    profiler = pytest.importorskip("torch").profiler
    events: list[Any] = []
    with profiler.profile(activities=[profiler.ProfilerActivity.CUDA]) as recording:
        yield events
    recording.export_chrome_trace(str(file))
    events += [e for e in json.loads(file.read_text())["traceEvents"] if e.get("cat") in ("kernel", "gpu_memcpy")]


@ON_DEVICE
def test_voxels_do_not_cross_the_bus(name: str, tmp_path: Path) -> None:
    library = Library(name)
    array, points = library.put(noise((128, 128, 128))), library.put(noise((100_000, 3)))
    members = array > 50
    with trace(tmp_path / "trace.json") as events:
        results = [
            cf.smooth(array, 2),
            cf.convolve(array, np.ones((3, 3, 3))),
            cf.resample(array, transform=MOTION),
            cf.interpolate(array, points),
            cf.mahalanobis(points, points),
            cf.intersect(members),
        ]
        cf.mutual_information(array, results[0], bins=32)
    crossing = [event["args"]["bytes"] for event in events if "HtoD" in event["name"] or "DtoH" in event["name"]]
    assert sum(event["cat"] == "kernel" for event in events) >= len(results)
    assert sum(crossing) < 128**3 * 4 / 50
    for result in results:
        library.get(result)


@ON_DEVICE
def test_a_registration_uploads_no_voxels(name: str) -> None:
    library = Library(name)
    pair = [cf.resample(image, spacing=0.5) for image in (scene(FIXED_GRID), scene(MOVING_GRID, MOTION))]
    on_device = [cf.Image(library.put(image.array), *image.grid[1:]) for image in pair]
    before = np.array(_core.bus_traffic())
    result = cf.register(*on_device)
    assert (_core.bus_traffic() - before < pair[0].array.nbytes / 4).all()
    np.testing.assert_array_equal(library.get(result.warped.array), cf.register(*pair, backend="cuda").warped.array)


@ON_DEVICE
def test_kernels_run_on_the_current_stream(name: str, tmp_path: Path) -> None:
    library = Library(name)
    array = library.put(noise((32, 32, 32)))
    stream = library.module.cuda.Stream()
    with trace(tmp_path / "trace.json") as events:
        cf.smooth(array + 1, 2)
        with stream if name == "cupy" else library.module.cuda.stream(stream):
            cf.smooth(array + 1, 2)
    streams = [event["args"]["stream"] for event in sorted(events, key=lambda e: e["ts"]) if event["cat"] == "kernel"]
    half = len(streams) // 2
    assert half >= 2
    assert streams == [streams[0]] * half + [streams[-1]] * half
    assert streams[0] != streams[-1]


def test_an_array_of_another_library_is_waited_for() -> None:
    cupy, torch = Library("cupy"), Library("torch-cuda")
    image = cupy.put(noise((16, 16, 16)))
    points = torch.put(np.zeros((1, 3)))
    cf.interpolate(image, points + 1)
    with cupy.module.cuda.Stream(non_blocking=True), torch.module.cuda.stream(torch.module.cuda.Stream()):
        torch.module.cuda._sleep(200_000_000)
        points += 5
        value = cf.interpolate(image, points)
    assert torch.get(value) == cupy.get(image)[5, 5, 5]


@ON_DEVICE
def test_the_host_back_end_refuses_device_memory(name: str) -> None:
    array = Library(name).put(noise((8, 8, 8)))
    for call in (
        lambda: cf.smooth(array, 1, backend="host"),
        lambda: cf.resample(array, transform=rigid(5, (0, 0, 0)), backend="host"),
        lambda: cf.convolve(noise((8, 8, 8)), array, backend="host"),
        lambda: cf.histogram(array, backend="host"),
        lambda: cf.mahalanobis(array, array, backend="host"),
        lambda: cf.intersect(array > 50, backend="host"),
        lambda: cf.overlap(array > 50, array > 50, backend="host"),
        lambda: cf.register(array, array, backend="host"),
        lambda: cf.stabilize(array.reshape(2, 4, 8, 8), backend="host"),
    ):
        with pytest.raises(cf.InputError, match="GPU memory"):
            call()


def test_devices_are_those_that_cupy_sees() -> None:
    runtime = Library("cupy").module.cuda.runtime
    names = [runtime.getDeviceProperties(index)["name"].decode() for index in range(runtime.getDeviceCount())]
    assert [device.name for device in cf.devices()] == names
