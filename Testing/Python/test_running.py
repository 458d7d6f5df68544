"""Progress, Ctrl-C, threads and other processes."""

import copy
import multiprocessing
import pickle
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import cudafilters as cf
import numpy as np
import pytest
from support import FIXED_GRID, MOTION, MOVING_GRID, PLANE, PLANE_MOTION, cloud, noise, scene

SLICES = scene(PLANE), scene(PLANE, PLANE_MOTION)
# Each takes many seconds on one thread, and calls no Python on the way.
LONG_CALLS = {
    "register": "cf.register(volume, volume[::-1], transform='deformable', iterations=10000, **how)",
    "convolve": "cf.convolve(np.tile(volume, (4, 2, 2)), volume[:41, :41, :41], method='direct', **how)",
    "align": "cf.align(volume.reshape(-1, 3), volume.T.reshape(-1, 3), **how)",
}


@pytest.mark.parametrize("name", LONG_CALLS)
def test_ctrl_c_stops_a_call_and_the_next_one_works(name: str) -> None:
    script = f"""
import signal, time, cudafilters as cf, numpy as np
# It comes by the processor time, which other work on the machine does not change.
signal.signal(signal.SIGVTALRM, signal.default_int_handler)
volume = np.random.default_rng(0).random((66, 66, 66), np.float32)
how = dict(backend="host", threads=1, progress=False)
began = time.thread_time()
try:
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.5)
    {LONG_CALLS[name]}
except KeyboardInterrupt:
    print("stopped", time.thread_time() - began < 3, cf.smooth(np.ones((4, 4)), 1, **how).mean().round(3))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "stopped True 1.0\n"


def test_other_threads_run_during_a_call() -> None:
    pair = scene(FIXED_GRID), scene(MOVING_GRID, MOTION)
    began, ran = threading.Event(), threading.Event()
    seen: list[bool] = []

    def look(_fraction: float, _stage: str) -> None:
        began.set()
        seen.append(ran.is_set())

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # Another thread now runs only if the call lets go of the GIL.
    try:
        threading.Thread(target=lambda: began.wait() and ran.set(), daemon=True).start()
        cf.register(*pair, backend="host", threads=1, progress=look)
    finally:
        sys.setswitchinterval(interval)
    assert (seen[0], seen[-1]) == (False, True)


def test_calls_from_several_threads_give_the_same_bits() -> None:
    with ThreadPoolExecutor(3) as pool:
        results = list(
            pool.map(lambda threads: cf.register(*SLICES, backend=cf.default_backend(), threads=threads), (1, 2, 3))
        )
    for result in results[1:]:
        np.testing.assert_array_equal(result.transform.matrix, results[0].transform.matrix)


def test_progress_rises_to_one() -> None:
    for call in (
        lambda report: cf.register(*SLICES, progress=report),
        lambda report: cf.smooth(noise((3, 4, 5, 6)), 1, progress=report),
    ):
        seen: list[float] = []
        call(lambda fraction, stage, seen=seen: seen.append(fraction))
        assert len(set(seen)) > 3 and seen == sorted(seen) and seen[-1] == 1


def test_an_exception_in_the_callback_stops_the_call() -> None:
    stages = []

    def refuse(fraction: float, stage: str) -> None:
        stages.append(stage)
        raise LookupError("enough")

    with pytest.raises(LookupError, match="enough"):
        cf.register(*SLICES, progress=refuse)
    assert stages == ["load"]


def test_progress_is_shown_on_request_and_on_a_terminal(
    capsys: pytest.CaptureFixture[str], monkeypatch: pytest.MonkeyPatch
) -> None:
    cf.register(*SLICES)
    assert capsys.readouterr().err == ""
    cf.register(*SLICES, progress=True)
    assert "% search" in capsys.readouterr().err
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    cf.smooth(noise((4, 5)), 1)
    assert capsys.readouterr().err == ""
    cf.register(scene(FIXED_GRID), scene(MOVING_GRID, MOTION), transform="deformable", backend="host", threads=1)
    shown = capsys.readouterr().err
    assert "% " in shown and shown.endswith(" " * 32 + "\r")


def test_a_doubtful_result_warns_at_the_callers_line() -> None:
    with pytest.warns(cf.DoubtfulAlignment) as caught:
        result = cf.register(SLICES[0], cf.Image(noise((56, 64))))
    assert result.doubtful
    assert (str(caught[0].message), caught[0].filename) == (result.verdict, __file__)


def test_results_and_errors_can_be_pickled() -> None:
    result = cf.register(*SLICES, transform="bspline")
    for again in (pickle.loads(pickle.dumps(result)), copy.deepcopy(result)):
        assert again.report == result.report
        np.testing.assert_array_equal(again.picture, result.picture)
        np.testing.assert_array_equal(cf.resample(*SLICES[::-1], again.transform).array, result.warped.array)
    assert pickle.loads(pickle.dumps(cf.histogram(np.arange(6), bins=2))).counts.tolist() == [3, 3]
    assert pickle.loads(pickle.dumps(cf.align(cloud(), cloud(), paired=True))).picture.any()
    assert type(pickle.loads(pickle.dumps(cf.InputError("cause")))) is cf.InputError


def smooth_on_host(array: Any) -> Any:
    return cf.smooth(array, 2, backend="host", threads=2)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_the_host_back_end_works_after_a_fork() -> None:
    array = noise((64, 64, 64))
    expected = smooth_on_host(array)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        for result in pool.map_async(smooth_on_host, [array] * 5).get(60):
            np.testing.assert_array_equal(result, expected)
