"""The tutorial runs as it is written, from its second step on, and so does the sample for users of SimpleITK."""

import os
import re
import subprocess
from pathlib import Path
from typing import Any

import numpy as np
import pytest

MANUAL = Path(__file__).parents[2] / "Documentation"


def samples(page: str) -> list[tuple[str, str]]:
    return re.findall(r"^```(sh|python)\n(.*?)^```", (MANUAL / page).read_text("utf-8"), re.DOTALL | re.MULTILINE)


@pytest.mark.usefixtures("command")
def test_the_tutorial(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("PATH", str(Path(os.environ["CUDAFILTERS_COMMAND"]).parent), prepend=os.pathsep)
    (_, installing), *steps = samples("tutorial.md")
    assert "pip install" in installing
    names: dict[str, Any] = {}
    printed = ""
    for language, sample in steps + samples("switching.md"):
        if language == "python":
            exec(sample, names)
        else:
            printed += subprocess.run(["sh", "-ec", sample], check=True, stdout=subprocess.PIPE, text=True).stdout

    corners = [(x, y, z) for x in (-60, 60) for y in (-60, 60) for z in (-60, 60)]
    for found in (names["sitk"].ReadTransform("result/transform.h5"), names["transform"]):
        for corner in corners:
            np.testing.assert_allclose(found.TransformPoint(corner), names["turned"].TransformPoint(corner), atol=0.3)
    assert not names["result"].doubtful
    carried = names["sitk"].GetArrayFromImage(names["sitk"].ReadImage("carried.nii.gz"))
    assert np.mean(carried == names["tissue"]) > 0.999
    assert "status 3" in printed
    assert "unmoved" in Path("review.html").read_text("utf-8")
