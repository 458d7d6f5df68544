"""The samples in the manual run as they are written."""

import re
from pathlib import Path
from typing import Any

import cudafilters as cf
import numpy as np
import pytest
from support import FIXED_GRID, MOTION, MOVING_GRID, largest_error, noise, scene

MANUAL = (Path(__file__).parents[2] / "Documentation/python.md").read_text()
SAMPLES = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)


def test_samples(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    pytest.importorskip("SimpleITK")
    monkeypatch.chdir(tmp_path)
    cf.write_image(scene(FIXED_GRID), "fixed.nii.gz")
    cf.write_image(scene(MOVING_GRID, MOTION), "moving.nii.gz")
    cf.write_image(cf.resample(scene(MOVING_GRID, MOTION), dtype="uint8"), "labels.nii.gz")
    names: dict[str, Any] = {}
    for sample in SAMPLES:
        if "cupy" not in sample:
            exec(sample, names)
    assert largest_error(names["result"].transform, MOTION) < 0.5
    np.testing.assert_allclose(
        *map(names["sitk"].GetArrayFromImage, (names["stock"], names["result"].warped)), atol=0.01
    )
    assert "refine" in names["stages"]


@pytest.mark.gpu
def test_the_sample_for_the_gpu() -> None:
    pytest.importorskip("cupy")
    (sample,) = (sample for sample in SAMPLES if "cupy" in sample)
    exec(sample, {"cf": cf, "volume": noise((8, 9, 10))})
