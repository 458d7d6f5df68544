"""Runs the samples of Documentation/itk-python.md, one of which is an ordinary script with the factory line."""

import re
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import itk
import numpy as np
import pytest
from itk_scenes import blobs, classes_run_in_core, displacement, image_of

MANUAL = Path(__file__).parents[3] / "Documentation" / "itk-python.md"
SAMPLES: list[str] = re.findall(r"```python\n(.*?)```", MANUAL.read_text(), re.DOTALL)
FACTORY_LINE = "itk.CudaFiltersFactory.RegisterOneFactory()"
SHAPE = (64, 72, 80)
SHIFT = np.array([2.4, -1.7, 1.1])


@pytest.fixture(autouse=True)
def scans(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Iterator[None]:
    monkeypatch.chdir(tmp_path)
    itk.imwrite(image_of(blobs(SHAPE).astype(np.float32), 2), "fixed.nii.gz")
    itk.imwrite(image_of((250 - blobs(SHAPE, SHIFT)).astype(np.float32), 2), "moving.nii.gz")
    yield
    itk.CudaFiltersFactory.UnRegisterOneFactory()


def run(script: str) -> dict[str, Any]:
    names: dict[str, Any] = {}
    itk.CudaExecutionLog.Clear()
    start = time.perf_counter()
    exec(script, names)
    return names | {"seconds": time.perf_counter() - start, "ran": classes_run_in_core()}


@pytest.mark.parametrize("number", range(len(SAMPLES)))
def test_sample_runs_our_classes(number: int) -> None:
    assert run(SAMPLES[number])["ran"]


def test_the_factory_line_gives_the_same_result_sooner() -> None:
    (script,) = (sample for sample in SAMPLES if FACTORY_LINE in sample)
    run(script)  # ITK loads its modules on first use.
    ours = run(script)
    itk.CudaFiltersFactory.UnRegisterOneFactory()
    stock = run(script.replace(FACTORY_LINE, ""))

    assert not stock["ran"]
    assert {"CudaMattesMutualInformationImageToImageMetricv4", "CudaResampleImageFilter"} <= ours["ran"]
    assert itk.down_cast(ours["metric"]).GetFallbackReason() == ""
    moves = [displacement(result["transform"], SHAPE[::-1]) for result in (ours, stock)]
    print(f"{stock['seconds']:.2f} s with stock ITK, {ours['seconds']:.2f} s with the factory; moves {moves} mm")
    np.testing.assert_allclose(moves[0], 2 * SHIFT, atol=0.2)
    np.testing.assert_allclose(moves[0], moves[1], atol=0.02)
    np.testing.assert_allclose(ours["warped"], stock["warped"], atol=0.5)
    assert ours["seconds"] < stock["seconds"]
