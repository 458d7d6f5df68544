import os
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pytest
import SimpleITK as sitk
from driver import BUILD, Driver, samples


@pytest.fixture(scope="session")
def folder(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Path]:
    """The folder in CUDAFILTERS_SLICER_MODULES, or else one that is installed as the manual says, and then moved."""
    if given := os.environ.get("CUDAFILTERS_SLICER_MODULES"):
        yield Path(given).resolve()
        return
    home = tmp_path_factory.mktemp("home")
    (home / "build").symlink_to(BUILD)
    subprocess.run(["sh", "-ec", samples("Installing")], cwd=home, env={**os.environ, "HOME": str(home)}, check=True)
    yield (home / "cudafilters" / "lib" / "cudafilters-slicer").rename(home / "my modules 1.0")
    shutil.rmtree(home)


@pytest.fixture
def slicer(folder: Path, tmp_path: Path) -> Iterator[Driver]:
    yield Driver(folder, tmp_path)
    shutil.rmtree(tmp_path)


@pytest.fixture
def blob() -> Any:
    """A small cloud of spots on an oblique grid."""
    z, y, x = np.mgrid[:20, :26, :24]
    values = np.zeros(x.shape)
    spots = np.random.default_rng(5).uniform((4, 4, 4, 0.9, 40), (20, 22, 16, 1.6, 160), (70, 5))
    for cx, cy, cz, width, height in spots:
        values += height * np.exp(-((x - cx) ** 2 + (y - cy) ** 2 + (z - cz) ** 2) / (2 * width**2))
    image = sitk.GetImageFromArray(values.astype(np.float32))
    image.SetSpacing((2.0, 1.8, 2.4))
    image.SetOrigin((-20.0, 11.0, 5.0))
    image.SetDirection(sitk.Euler3DTransform((0, 0, 0), 0.1, -0.2, 0.3).GetMatrix())
    return image
