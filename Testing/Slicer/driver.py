"""Runs a module as Slicer does, knowing only what ctk-cli reads from its description."""

import os
import re
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ctk_cli
import numpy as np
import pytest
import SimpleITK as sitk

ROOT = Path(__file__).resolve().parents[2]
MANUAL = ROOT / "Documentation" / "slicer.md"
BUILD = Path(os.environ.get("CUDAFILTERS_BUILD_DIR", ROOT / "build")).resolve()
COMMAND = Path(os.environ.get("CUDAFILTERS_COMMAND", BUILD / "bin" / "cudafilters")).resolve()
NAMES = [
    "CudaAlignLandmarks",
    "CudaAlignSurfaces",
    "CudaConvolve",
    "CudaLabelOverlap",
    "CudaRegister",
    "CudaResample",
    "CudaSmooth",
]
NEW = object()  # In place of an output's path: a new node, whose file the driver names.


def data(name: str) -> Path:
    path = Path(os.environ.get("CUDAFILTERS_DATA", ROOT.parent / "shared" / "data")).resolve() / name
    if not path.exists():
        pytest.skip(f"{name} is not in CUDAFILTERS_DATA")
    return path


def samples(heading: str) -> str:
    """The shell samples of one section of the manual."""
    if not MANUAL.exists():
        pytest.skip("the manual is absent")
    section = MANUAL.read_text().split(f"\n## {heading}\n")[1].split("\n## ")[0]
    blocks = re.findall(r"```sh\n(.*?)```", section, re.DOTALL)
    assert blocks
    return "".join(blocks)


def execute(*words: object, env: Mapping[str, str] | None = None) -> subprocess.CompletedProcess[str]:
    command = [str(word) for word in words]
    return subprocess.run(command, capture_output=True, text=True, env={**os.environ, **(env or {})})


def command(*words: object) -> None:
    done = execute(COMMAND, *words)
    assert done.returncode == 0, done.stderr


def voxels(image: Any) -> Any:
    return sitk.GetArrayFromImage(sitk.ReadImage(image) if isinstance(image, Path) else image).astype(float)


def assert_same_image(path: Path, expected: Any, tolerance: float = 0) -> None:
    found = sitk.ReadImage(path)
    expected = sitk.ReadImage(expected) if isinstance(expected, Path) else expected
    assert found.GetPixelID() == expected.GetPixelID()
    for query in ("GetSize", "GetSpacing", "GetOrigin", "GetDirection"):
        np.testing.assert_allclose(getattr(found, query)(), getattr(expected, query)(), atol=1e-4)
    assert np.abs(voxels(found) - voxels(expected)).max() <= tolerance


def mapped(transform: Any, points: Any) -> Any:
    transform = sitk.ReadTransform(str(transform)) if isinstance(transform, Path) else transform
    return np.array([transform.TransformPoint([float(x) for x in point]) for point in points])


def largest_gap(first: Any, second: Any) -> float:
    return float(np.linalg.norm(np.asarray(first) - np.asarray(second), axis=1).max())


@dataclass
class Outcome:
    status: int
    out: str
    err: str
    files: dict[str, Path]
    returned: dict[str, Any]


class Driver:
    def __init__(self, folder: Path, scratch: Path) -> None:
        self.folder = folder
        self.scratch = scratch
        self.env: dict[str, str] = {}
        self.nodes = 0

    def run(self, name: str, /, **values: Any) -> Outcome:
        outcome = self.attempt(name, values)
        assert outcome.status == 0, outcome.err
        return outcome

    def refusal(self, name: str, /, **values: Any) -> str:
        """The one sentence of a run that has to stop at bad input, and to leave nothing behind."""
        outcome = self.attempt(name, values)
        assert (outcome.status, outcome.err.count("\n")) == (2, 1), outcome.err
        assert not any(outcome.files[key].exists() for key, value in values.items() if value is NEW)
        assert not list(self.scratch.rglob(".cudafilters*"))
        return outcome.err

    def attempt(self, name: str, values: Mapping[str, Any]) -> Outcome:
        """Passes every parameter that has a value or a default. An image or a transform goes by a temporary file."""
        module = ctk_cli.CLIModule(str(self.folder / name))
        positional, flagged, returns = module.classifyParameters()
        assert set(values) <= {parameter.name for parameter in positional + flagged}
        files: dict[str, Path] = {}
        answers = self.new_file(".params")
        words = [module.path] + (["--returnparameterfile", str(answers)] if returns else [])
        for parameter in flagged + positional:
            value = values.get(parameter.name, None if parameter.typ == "point" else parameter.default)
            if value is None or value is False:
                continue
            if parameter.isExternalType():
                value = files[parameter.name] = self.file_of(parameter, value)
            if parameter.longflag:
                words.append(parameter.longflag)
            if parameter.typ != "boolean":
                listed = isinstance(value, Sequence) and not isinstance(value, str)
                words.append(",".join(map(str, value)) if listed else str(value))
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        process = ctk_cli.popenCLIExecutable(words, text=True, env={**os.environ, **self.env}, **pipes)
        out, err = process.communicate()
        returned = {}
        if returns and process.returncode == 0:
            lines = dict(line.split(" = ", 1) for line in answers.read_text().splitlines())
            assert set(lines) == {parameter.name for parameter in returns}
            returned = {parameter.name: parameter.parseValue(lines[parameter.name]) for parameter in returns}
        return Outcome(process.returncode, out, err, files, returned)

    def new_file(self, extension: str) -> Path:
        self.nodes += 1
        return self.scratch / f"node {self.nodes}{extension}"

    def file_of(self, parameter: Any, value: Any) -> Path:
        if isinstance(value, Path):
            return value
        path = self.new_file(parameter.fileExtensions[0] if parameter.fileExtensions else parameter.defaultExtension())
        if isinstance(value, sitk.Image):
            sitk.WriteImage(value, path)
        elif value is not NEW:
            sitk.WriteTransform(value, str(path))
        return path
