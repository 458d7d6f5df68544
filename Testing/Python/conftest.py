"""The tests run against the installed package. CUDAFILTERS_COMMAND names the command that it is compared with."""

import os
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cudafilters as cf
import pytest
from support import Library

collect_ignore = ["itk_wheel"]


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    for item in items:
        if "data" in getattr(item, "fixturenames", ()):
            item.add_marker("data")


def pytest_runtest_setup(item: pytest.Item) -> None:
    if item.get_closest_marker("gpu") and not cf.devices():
        pytest.skip("There is no GPU.")


@pytest.fixture(scope="session")
def data() -> Path:
    folder = Path(os.environ.get("CUDAFILTERS_DATA", Path(__file__).resolve().parents[3] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("CUDAFILTERS_DATA names no folder.")
    return folder


@pytest.fixture
def command(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Callable[..., None]:
    """Runs the command, in a new folder that is also the test's working folder."""
    program = os.environ.get("CUDAFILTERS_COMMAND", "")
    if not program:
        pytest.skip("CUDAFILTERS_COMMAND is not set.")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CUDAFILTERS_BACKEND", cf.default_backend())  # "auto" may choose otherwise in a new process.

    def run(*arguments: Any) -> None:
        subprocess.run([program, *map(str, arguments)], check=True)

    return run


@pytest.fixture(
    params=[
        "numpy",
        pytest.param("torch-cpu", marks=pytest.mark.torch),
        pytest.param("torch-cuda", marks=pytest.mark.gpu),
        pytest.param("cupy", marks=pytest.mark.gpu),
    ]
)
def library(request: pytest.FixtureRequest) -> Library:
    return Library(request.param)
