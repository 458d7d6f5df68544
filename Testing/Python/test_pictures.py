"""Photographs, slides and screenshots, with what such files carry beside their pixels."""

import json
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cudafilters as cf
import numpy as np
import pytest
from PIL import Image, ImageDraw
from scipy import ndimage

Register = Callable[..., dict[str, Any]]
SHIFT = (4.0, -3.0)


def picture(shift: tuple[float, float] = (0, 0)) -> Any:
    """Soft and noisy, as an X-ray is."""
    field = ndimage.gaussian_filter(np.random.default_rng(1).normal(size=(240, 280)), 6)
    moved = ndimage.shift(field / field.std(), shift[::-1])[20:-20, 20:-20]
    grain = np.random.default_rng(int(shift[0])).normal(size=moved.shape)
    return np.clip(110 + 20 * moved + 2 * grain, 20, 200).astype(np.uint8)


@pytest.fixture(params=["command", "package"])
def register(request: pytest.FixtureRequest, command: Callable[..., None]) -> Register:
    def by_command(fixed: str, moving: str, **options: str) -> dict[str, Any]:
        command("register", fixed, moving, "-o", "out", *(f"--{k.replace('_', '-')}={v}" for k, v in options.items()))
        return json.loads(Path("out/report.json").read_bytes())

    return by_command if request.param == "command" else lambda *files, **options: cf.register(*files, **options).report


@pytest.mark.parametrize("burnt_in", ["text", "grid"])
def test_what_is_burnt_into_both_pictures_does_not_hold_them(register: Register, burnt_in: str) -> None:
    for name, shift in (("a.png", (0, 0)), ("b.png", SHIFT)):
        pixels = picture(shift)
        if burnt_in == "grid":
            pixels[10::25] = pixels[:, 10::25] = 0
        image = Image.fromarray(pixels)
        for corner in [(5, 5), (140, 5), (5, 160), (140, 160)] * (burnt_in == "text"):
            ImageDraw.Draw(image).text(corner, f"DOE, JOHN {name}\n120 kV, 200 mA", fill=255, font_size=14)
        image.save(name)
    found = register("a.png", "b.png")["transform"]
    centre = np.array([120, 100])
    assert np.linalg.norm(found["matrix"] @ centre + found["offset"] - centre - SHIFT) < 1


def test_still_spots_are_not_taken_for_lettering() -> None:
    random = np.random.default_rng(2)
    spots = 9000 * ndimage.gaussian_filter((random.random((200, 200)) < 0.003).astype(float), 1.2)
    fixed, moving = (np.clip(spots + random.normal(40, 8, spots.shape), 0, 255) for _ in range(2))
    result = cf.register(fixed, moving)
    assert result.report["motion"]["distance_mm"] < 0.2 and not result.report["fixed"]["notes"]


@pytest.mark.parametrize("mask", ["grey.png", "clear.png"])
def test_a_painted_mask_fits_a_picture_with_dots_per_inch(register: Register, mask: str) -> None:
    Image.fromarray(picture()).save("a.tif", dpi=(300, 300))
    painted = np.zeros_like(picture())
    painted[30:170, 40:200] = 255
    Image.fromarray(painted).save("grey.png")
    Image.fromarray(np.dstack([np.full_like(painted, 255)] * 3 + [painted])).save("clear.png")
    assert register("a.tif", "a.tif", fixed_mask=mask)["fixed"]["usable_voxels"] == 140 * 160


def test_pixels_are_not_taken_for_millimetres(command: Callable[..., None], capfd: pytest.CaptureFixture[str]) -> None:
    Image.fromarray(picture()).save("a.tif", dpi=(300, 300))
    Path("points.csv").write_text("x,y\n60,50\n120,100\n")
    with pytest.raises(subprocess.CalledProcessError):
        command("register", "a.tif", "a.tif", "-o", "out", "--points", "points.csv")
    assert "seems to count pixels" in capfd.readouterr().err
