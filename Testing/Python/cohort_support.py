"""Tiny cohorts with known answers, and ways to run the command on them."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import SimpleITK as sitk
from PIL import Image

COMMAND = [sys.executable, "-m", "cudafilters.cohort"]
SIDE = 40
PATIENCE = 600  # Seconds, for a machine that is busy with other work.


def shift_of(index: int) -> tuple[float, float]:
    """No two pairs have the same answer, so a result in the wrong folder is noticed."""
    return index % 10 - 4.0, index // 10 - 5.0


def write_scan(path: Path, shift: tuple[float, float] = (0, 0), seed: int = 0) -> None:
    """A field of blobs, whose origin is moved by `shift`."""
    random = np.random.default_rng(seed)
    y, x = np.mgrid[:SIDE, :SIDE]
    blobs = zip(*random.uniform(6, SIDE - 6, (2, 14)), random.uniform(4, 16, 14), strict=True)
    pixels = sum(np.exp(-((x - across) ** 2 + (y - down) ** 2) / width) for across, down, width in blobs)
    image = sitk.GetImageFromArray(np.asarray(1000 * pixels, np.int16))
    image.SetOrigin(shift)
    sitk.WriteImage(image, str(path))


def write_cohort(folder: Path, count: int) -> Path:
    """Pair `p7` has the files `fixed.nii.gz` and `p7.nii.gz`."""
    write_scan(folder / "fixed.nii.gz")
    for index in range(count):
        write_scan(folder / f"p{index}.nii.gz", shift_of(index))
    rows = [f"p{index},fixed.nii.gz,p{index}.nii.gz\n" for index in range(count)]
    (folder / "pairs.csv").write_text("".join(["name,fixed,moving\n", *rows]))
    return folder / "pairs.csv"


def check_whole(folder: Path, shift: tuple[float, float], fixed: Path) -> None:
    """Every file opens in another library and holds the known answer."""
    centre = np.full(2, SIDE / 2)
    for name, sign in (("transform.h5", 1), ("inverse.h5", -1)):
        moved = sitk.ReadTransform(str(folder / name)).TransformPoint(centre.tolist())
        np.testing.assert_allclose(moved - centre, sign * np.array(shift), atol=0.2)
    warped, wanted = (sitk.GetArrayFromImage(sitk.ReadImage(str(path))) for path in (folder / "warped.nii.gz", fixed))
    assert np.abs(warped - wanted).max() < 0.05 * wanted.max()
    assert json.loads((folder / "report.json").read_bytes())["verdict"]["status"] == "aligned"
    for name in ("overlay.png", "thumbnail.jpg"):
        with Image.open(folder / name) as picture:
            assert np.ptp(picture) > 200
    assert not list(folder.glob(".*"))


def summary_of(output: Path) -> dict[str, dict[str, Any]]:
    return {row["name"]: row for row in json.loads((output / "summary.json").read_bytes())["pairs"]}


def statuses_of(output: Path) -> dict[str, str]:
    return {name: row["status"] for name, row in summary_of(output).items()}


def start(folder: Path, *options: str, **environment: str) -> subprocess.Popen[str]:
    """Runs the command on `pairs.csv` into `out`, in a process group of its own.

    It hears Ctrl-C even if the tests are a background job, which ignores it.
    """
    return subprocess.Popen(
        ["env", "--default-signal=INT", *COMMAND, "pairs.csv", "-o", "out", *options],
        cwd=folder,
        env=os.environ | environment,
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
    )


def wait_until(condition: Callable[[], object], process: subprocess.Popen[str] | None = None) -> None:
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert process is None or process.poll() is None, process.communicate()
        assert time.monotonic() < deadline
        time.sleep(0.05)
