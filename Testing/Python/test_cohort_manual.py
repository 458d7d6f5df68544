"""Runs the samples in Documentation/cohorts.md."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

pytest.importorskip("distributed")

from cohort_support import PATIENCE, check_whole, shift_of, write_scan

MANUAL = Path(__file__).resolve().parents[2] / "Documentation/cohorts.md"

# The first job starts here, and the others stay in the queue.
SBATCH = """#!/bin/sh
if [ -e job.sh ]; then echo 'Submitted batch job 0'; exit; fi
cp "$1" job.sh
setsid bash job.sh </dev/null >job.log 2>&1 &
echo "Submitted batch job $!"
"""
SCANCEL = """#!/bin/sh
[ "$1" = 0 ] || kill -TERM "-$1" 2>/dev/null || true
"""


def samples(language: str) -> list[str]:
    found = re.findall(rf"^```{language}\n(.*?)^```", MANUAL.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)
    assert found
    return found


@pytest.fixture
def study(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Path:
    for index in (1, 2):
        (tmp_path / f"sub-0{index}").mkdir()
        write_scan(tmp_path / f"sub-0{index}/t1.nii.gz")
        write_scan(tmp_path / f"sub-0{index}/flair.nii.gz", shift_of(index))
    (tmp_path / "pairs.csv").write_text(samples("csv")[0])
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", os.pathsep.join([str(tmp_path), str(Path(sys.executable).parent), os.environ["PATH"]]))
    return tmp_path


def check_results(study: Path, output: str) -> None:
    for index in (1, 2):
        check_whole(study / output / f"sub-0{index}", shift_of(index), study / f"sub-0{index}/t1.nii.gz")


def test_commands(study: Path) -> None:
    for sample in samples("sh"):
        subprocess.run(["sh", "-ec", sample], check=True, timeout=PATIENCE)
    check_results(study, "results")
    check_results(study, "affine")


def test_slurm_script(study: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    pytest.importorskip("dask_jobqueue")
    for name, script in (("sbatch", SBATCH), ("scancel", SCANCEL)):
        (study / name).write_text(script)
        (study / name).chmod(0o755)
    # Keeps every server on the loopback interface.
    monkeypatch.setenv("DASK_JOBQUEUE__SLURM__INTERFACE", "lo")
    monkeypatch.setenv("DASK_JOBQUEUE__SLURM__SCHEDULER_OPTIONS", repr({"dashboard_address": "127.0.0.1:0"}))
    monkeypatch.setenv("DASK_JOBQUEUE__SLURM__WORKER_EXTRA_ARGS", repr(["--dashboard-address", "127.0.0.1:0"]))
    subprocess.run([sys.executable, "-c", samples("python")[0]], check=True, timeout=PATIENCE)
    check_results(study, "results")
    job = (study / "job.sh").read_text()
    for wanted in ("#SBATCH -p gpu", "#SBATCH --gres=gpu:1", "#SBATCH --cpus-per-task=16", "--nthreads 16"):
        assert wanted in job
    assert "--nworkers" not in job
