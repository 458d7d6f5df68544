"""The command in a process of its own, on workers that are killed, crash, or are interrupted."""

import os
import signal
import textwrap
from pathlib import Path

import pytest

pytest.importorskip("distributed")

import cudafilters
import psutil
from cohort_support import PATIENCE, check_whole, shift_of, start, statuses_of, summary_of, wait_until, write_cohort


def preload(folder: Path, code: str) -> dict[str, str]:
    """The environment in which each worker runs `code` as it starts."""
    imports = "import os, pathlib, threading, time\nimport cudafilters\n"
    (folder / "preload.py").write_text(f"{imports}def dask_setup(worker):{textwrap.indent(code, '    ')}")
    return {"DASK_DISTRIBUTED__WORKER__PRELOAD": repr([str(folder / "preload.py")])}


# The first worker to save the pair p30 writes its process id, and stops with half of the files written.
STALL_WHILE_SAVING = """
import SimpleITK as sitk
write = sitk.WriteImage
def stalling(image, path, **options):
    if "/p30/" in path and not os.path.lexists("stalled"):
        pathlib.Path("stalled").symlink_to(str(os.getpid()))
        time.sleep(3600)
    write(image, path, **options)
sitk.WriteImage = stalling
"""


def test_hundred_pairs_survive_a_killed_worker_and_a_corrupt_file(tmp_path: Path) -> None:
    write_cohort(tmp_path, 100)
    corrupt = tmp_path / "p57.nii.gz"
    corrupt.write_bytes(corrupt.read_bytes()[:-300])
    stalled = tmp_path / "stalled"
    with start(tmp_path, "--workers", "2", **preload(tmp_path, STALL_WHILE_SAVING)) as process:
        try:
            wait_until(stalled.is_symlink, process)
            family = [psutil.Process(process.pid), *psutil.Process(process.pid).children()]
            servers = [
                (member.pid, socket.laddr.ip)
                for member in family
                for socket in member.net_connections()
                if socket.status == psutil.CONN_LISTEN
            ]
            assert {address for _, address in servers} == {"127.0.0.1"}
            assert len({pid for pid, _ in servers} - {process.pid}) == 2
            assert list((tmp_path / "out/p30").glob(".*/transform.h5"))
            os.kill(int(os.readlink(stalled)), signal.SIGKILL)
            out, err = process.communicate(timeout=PATIENCE)
        finally:
            process.kill()

    assert process.returncode == 1
    assert out.startswith("1 failed, 99 aligned. Registered 99 in ")
    died, failed = sorted(err.splitlines())
    assert died.startswith("cudafilters: A worker died")
    assert failed.startswith(f"cudafilters: p57: The image '{corrupt}' is truncated or damaged")
    assert list(summary_of(tmp_path / "out")) == ["p57", *(f"p{index}" for index in range(100) if index != 57)]
    assert not (tmp_path / "out/p57").exists()
    for index in set(range(100)) - {57}:
        check_whole(tmp_path / f"out/p{index}", shift_of(index), tmp_path / "fixed.nii.gz")


CRASH_ON_READING = """
read = cudafilters.read_image
def crashing(path):
    if path.name == "p1.nii.gz":
        time.sleep(0.2)
        os.kill(os.getpid(), 9)
    return read(path)
cudafilters.read_image = crashing
"""


def test_pair_that_crashes_its_worker_fails_alone(tmp_path: Path) -> None:
    write_cohort(tmp_path, 6)
    process = start(tmp_path, "--threads", "4", **preload(tmp_path, CRASH_ON_READING))
    _, err = process.communicate(timeout=PATIENCE)
    assert process.returncode == 1
    assert "cudafilters: p1: A worker died each of the 2 times" in err
    for index in (0, 2, 3, 4, 5):
        check_whole(tmp_path / f"out/p{index}", shift_of(index), tmp_path / "fixed.nii.gz")


# As CUDA does after a kernel's fault, the first registration ruins its process for all later ones.
LOSE_THE_GPU_ONCE = """
register, ruined = cudafilters.register, threading.Event()
def faulting(**arguments):
    if not os.path.exists("faulted"):
        pathlib.Path("faulted").touch()
        ruined.set()
    if ruined.is_set():
        raise cudafilters.BackendError("An illegal memory access was encountered.")
    return register(**arguments)
cudafilters.register = faulting
cudafilters.default_backend = lambda: "host" if ruined.is_set() else "cuda"
"""


def test_worker_that_loses_its_gpu_is_replaced(tmp_path: Path) -> None:
    write_cohort(tmp_path, 3)
    process = start(tmp_path, "--backend", "auto", **preload(tmp_path, LOSE_THE_GPU_ONCE))
    out, err = process.communicate(timeout=PATIENCE)
    assert (process.returncode, out.split(".")[0]) == (0, "3 aligned")
    assert "A worker died" in err


# The pair p1 never ends, and the others are registered only once it is being read.
HANG_ON_READING = """
read, register, reading = cudafilters.read_image, cudafilters.register, threading.Event()
def hanging(path):
    if path.name == "p1.nii.gz":
        reading.set()
        time.sleep(3600)
    return read(path)
def overlapping(**arguments):
    reading.wait()
    return register(**arguments)
cudafilters.read_image, cudafilters.register = hanging, overlapping
"""


def has_ended(process: psutil.Process) -> bool:
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("ending", ["Ctrl-C", "SIGTERM"])
def test_reading_overlaps_computing_and_an_interrupt_keeps_what_is_done(tmp_path: Path, ending: str) -> None:
    write_cohort(tmp_path, 3)
    with start(tmp_path, **preload(tmp_path, HANG_ON_READING)) as process:
        try:
            wait_until(lambda: len(list(tmp_path.glob("out/*/pair.json"))) == 2, process)
            children = psutil.Process(process.pid).children()
            if ending == "Ctrl-C":
                os.killpg(process.pid, signal.SIGINT)
            else:
                process.terminate()
            _, err = process.communicate(timeout=PATIENCE)
        finally:
            process.kill()
    assert process.returncode == 1
    assert err.splitlines()[-1] == "cudafilters: Interrupted; run the command again to go on."
    assert "Traceback" not in err
    assert statuses_of(tmp_path / "out") == {"p1": "unfinished", "p0": "aligned", "p2": "aligned"}
    wait_until(lambda: all(map(has_ended, children)))


@pytest.mark.gpu
def test_cohort_runs_on_the_gpu_that_is_visible(tmp_path: Path) -> None:
    write_cohort(tmp_path, 4)
    first = os.environ.get("CUDA_VISIBLE_DEVICES", "0").split(",")[0]
    process = start(tmp_path, "--backend", "cuda", CUDA_VISIBLE_DEVICES=first)
    assert (process.communicate(timeout=PATIENCE)[1], process.returncode) == ("", 0)
    assert {row["device"] for row in summary_of(tmp_path / "out").values()} == {cudafilters.devices()[0].name}
    for index in range(4):
        check_whole(tmp_path / f"out/p{index}", shift_of(index), tmp_path / "fixed.nii.gz")


def test_cuda_with_no_visible_gpu_is_one_error(tmp_path: Path) -> None:
    write_cohort(tmp_path, 2)
    process = start(tmp_path, "--backend", "cuda", CUDA_VISIBLE_DEVICES="")
    (line,) = process.communicate(timeout=PATIENCE)[1].splitlines()
    assert process.returncode == 1
    assert "cuda back end is not usable" in line
    assert not (tmp_path / "out").exists()


def test_locale_that_cannot_spell_a_name_is_named(tmp_path: Path) -> None:
    (tmp_path / "pairs.csv").write_text("name,fixed,moving\nZoé,a.nii,b.nii\n", encoding="utf-8")
    process = start(tmp_path, LC_ALL="C", PYTHONUTF8="0", PYTHONCOERCECLOCALE="0")
    assert "line 2 that file names cannot hold in this locale" in process.communicate(timeout=PATIENCE)[1]
    assert process.returncode == 2
