"""What every way of installing the package has to give."""

import ast
import importlib.metadata
import inspect
import sysconfig
from pathlib import Path

import cudafilters as cf
import numpy as np
import pytest
from cudafilters import _core
from support import PLANE, PLANE_MOTION, largest_error, rigid, scene

PACKAGE = Path(cf.__file__).parent


def test_it_is_installed_with_the_version_of_the_project() -> None:
    assert PACKAGE.parent == Path(sysconfig.get_path("platlib"))
    assert importlib.metadata.version("cudafilters") == cf.__version__
    assert f"VERSION {cf.__version__} " in (Path(__file__).parents[2] / "CMakeLists.txt").read_text()


def test_the_stub_lists_the_extension() -> None:
    assert (PACKAGE / "py.typed").exists()
    stub = ast.parse((PACKAGE / "_core.pyi").read_text())
    declared = {node.name for node in stub.body if isinstance(node, ast.FunctionDef | ast.ClassDef)}
    assert declared == {name for name, value in vars(_core).items() if callable(value)}


@pytest.mark.parametrize("name", cf.__all__)
def test_docstrings_explain_the_settings(name: str) -> None:
    value = getattr(cf, name)
    assert value.__doc__
    if inspect.isfunction(value):
        for parameter in inspect.signature(value).parameters.values():
            assert parameter.default is parameter.empty or parameter.name in value.__doc__


def test_it_registers_a_slice() -> None:
    assert largest_error(cf.register(scene(PLANE), scene(PLANE, PLANE_MOTION)).transform, PLANE_MOTION) < 0.2


def test_it_registers_head(data: Path, tmp_path: Path) -> None:
    sitk = pytest.importorskip("SimpleITK")
    fixed, moving = (sitk.ReadImage(data / "head" / name) for name in ("t1.nii.gz", "flair.nii.gz"))
    truth = rigid(40, (30, -20, 10))
    moving.SetOrigin((truth @ (*moving.GetOrigin(), 1))[:3])
    moving.SetDirection((truth[:3, :3] @ np.reshape(moving.GetDirection(), (3, 3))).ravel())
    result = cf.register(fixed, moving)
    assert not result.doubtful
    assert largest_error(result.transform, truth) < 0.5  # The scans themselves are about 0.25 mm apart.
    result.save(tmp_path)
    assert len(list(tmp_path.iterdir())) == 5
