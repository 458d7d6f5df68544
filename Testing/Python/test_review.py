"""The review page, driven in Chromium, and the pictures that results save."""

import base64
import csv
import io
import json
import os
import shutil
import subprocess
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import cudafilters as cf
import numpy as np
import pytest
import SimpleITK as sitk
from PIL import Image
from playwright.sync_api import Browser, Page, sync_playwright
from review_support import entries_of

Open = Callable[[Path], Page]
Z, Y, X = np.mgrid[:20, :28, :32]


def scan(shift: float = 0) -> Any:
    """Blobs in LPS. The brightest is at the patient's left, front and top."""
    blobs = [(24, 7, 13, 9, 900), (9, 18, 9, 30, 300), (18, 20, 6, 14, 200), (10, 8, 12, 12, 250)]
    voxels = sum(top * np.exp(-((X - x - shift) ** 2 + (Y - y) ** 2 + (Z - z) ** 2) / w) for x, y, z, w, top in blobs)
    return sitk.GetImageFromArray(np.asarray(voxels, np.float32))


def edit_report(folder: Path, edit: Callable[[Any], None]) -> None:
    report = json.loads((folder / "report.json").read_bytes())
    edit(report)
    (folder / "report.json").write_text(json.dumps(report))


@pytest.fixture(scope="module")
def originals(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("originals")
    (folder / "scans").mkdir()
    sitk.WriteImage(scan(), folder / "scans/fixed.nii.gz")
    points = np.random.default_rng(3).normal(0, 20, (12, 3))
    series = np.stack([sitk.GetArrayFromImage(scan(shift)) for shift in (0, 0.5, 1)])
    with warnings.catch_warnings(), pytest.MonkeyPatch.context() as patch:
        warnings.simplefilter("ignore", cf.DoubtfulAlignment)
        patch.chdir(folder)
        cf.register("scans/fixed.nii.gz", scan(1), transform="deformable", initial="header").save("warp")
        cf.register("scans/fixed.nii.gz", scan(-8), initial="header", iterations=0).save("wrong")
        cf.stabilize(series).save("series")
        cf.align(points, points + 2, paired=True).save("points")
    edit_report(folder / "warp", lambda report: report["verdict"].update(reasons=[]))
    return folder


@pytest.fixture
def study(originals: Path, tmp_path: Path) -> Path:
    """Somewhere else than where it was made."""
    return Path(shutil.copytree(originals, tmp_path / "study"))


@pytest.fixture(scope="module")
def browser() -> Iterator[Browser]:
    if not (program := shutil.which("chromium")):
        pytest.skip("There is no chromium on the path.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def visit(browser: Browser) -> Iterator[Open]:
    faults: list[object] = []
    with browser.new_context(offline=True, viewport={"width": 1400, "height": 800}) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: faults.append(message.text) if message.type == "error" else None)
        page.on("dialog", lambda dialog: dialog.accept())

        def open_page(path: Path) -> Page:
            page.goto(path.as_uri())
            press(page)
            return page

        yield open_page
    assert not faults


def press(page: Page, *keys: str) -> None:
    for key in keys:
        page.keyboard.press(key)
    page.wait_for_selector("body[aria-busy=false]")


def decoded(url: str) -> Any:
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(url.split(",")[1]))), float)


def seen(page: Page, plane: int = 0) -> Any:
    """A plane's canvas, without the texts in its corners."""
    return decoded(page.locator("canvas").nth(plane).evaluate("canvas => canvas.toDataURL()"))[40:-40, :, :3]


def brightest(picture: Any) -> Any:
    """How far right of the centre, and below it, the lightest patch is."""
    grey = np.asarray(Image.fromarray(picture.mean(axis=2).astype(np.uint8)).reduce(12))
    return np.subtract(np.unravel_index(grey.argmax(), grey.shape), np.divide(grey.shape, 2))[::-1]


def test_keys_flicker_step_and_show_the_warp(study: Path, visit: Open) -> None:
    sitk.WriteImage(sitk.GetImageFromArray((X / 8).astype(np.float32)), study / "warp/error.nii.gz")
    stretch = sitk.GetImageFromArray(np.stack([X - 16.0, 0 * Y, 0 * Z], axis=3), isVector=True)
    sitk.WriteTransform(sitk.DisplacementFieldTransform(stretch), str(study / "warp/transform.h5"))
    edit_report(study / "warp", lambda report: report["transform"].update(matrix=np.eye(3).tolist()))
    cf.review([study / "warp", study / "wrong"], study / "page.html")
    page = visit(study / "page.html")
    assert page.inner_text("h1").endswith("wrong") and "doubtful" in page.inner_text("#message")
    press(page, *3 * ["ArrowRight"])
    warped = seen(page)
    press(page, "Space")
    assert brightest(seen(page))[0] - brightest(warped)[0] > 4, "the fixed blob lies 8 mm further left"
    assert list(np.sign(brightest(seen(page)))) == [1, -1], "the patient's left is on the right, and the front is up"
    press(page, "2", *3 * ["ArrowLeft"])
    assert list(np.sign(brightest(seen(page, 1)))) == [1, -1], "the head is up"
    press(page, "3", *4 * ["ArrowRight"])
    assert list(np.sign(brightest(seen(page, 2)))) == [-1, -1], "the front is on the left"
    assert page.is_disabled("[data-key=g]") and page.is_hidden("[data-key=e]")

    press(page, "ArrowDown")
    plain = seen(page)
    press(page, "g")
    lines = seen(page)[..., 0] - seen(page)[..., 2] > 60
    across, down = (np.count_nonzero(np.diff(1 * (lines.mean(axis) > 0.4)) == 1) for axis in (0, 1))
    assert abs(across - 2 * 32) <= 2 and abs(down - 28) <= 2, "twice as many 1 mm lines fit across"
    press(page, "j")
    red, _, blue = seen(page)[len(plain) // 2, 60]
    assert red > blue + 30, "the moving anatomy is larger"
    press(page, "e")
    assert (seen(page)[len(plain) // 2, [40, -40]].argmax(axis=1) == [2, 1]).all(), "the error grows from blue to green"
    assert page.inner_text("#bar").split() == ["0", "2.5", "≥", "5"]
    press(page, "e")
    np.testing.assert_array_equal(seen(page), plain)
    press(page, "f")
    assert any((seen(page) != plain).any() or page.wait_for_timeout(200) for _ in range(50))


def test_marks_are_kept_and_saved_and_names_stay_text(
    study: Path, visit: Open, monkeypatch: pytest.MonkeyPatch
) -> None:
    name, reason = '=1+1;@A "Zoé" <img src=x>', "</script><!--<b>bold</b>;-2"
    monkeypatch.chdir(study)
    (study / "wrong").rename(name)
    edit_report(study / name, lambda report: report["verdict"].update(reasons=[reason]))
    cf.review(["points", "series", "warp", name], "page.html")
    page = visit(study / "page.html")
    assert (page.inner_text("h1"), page.inner_text("#message")) == (name, f"The alignment is doubtful: {reason}.")
    press(page, "r", "a", "a", "ArrowUp", "u", "End")
    assert page.locator("#picture").evaluate("picture => picture.decode().then(() => picture.naturalWidth)") == 1080
    with visit(study / "page.html").expect_download() as download:
        press(page, "s")
    with Path(download.value.path()).open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [(row["name"], row["mark"], row["kind"], row["version"]) for row in rows] == [
        ("'=1+1;'@A \"Zoé\" <img src=x>", "rejected", "register", "1"),
        ("warp", "accepted", "register", "1"),
        ("series", "", "stabilize", "1"),
        ("points", "", "align", "1"),
    ]
    assert rows[0]["message"].endswith("</b>;'-2.")


def test_the_command_shows_labels_and_agrees_with_python(
    study: Path, visit: Open, command: Callable[..., None]
) -> None:
    fixed = study / "scans/fixed.nii.gz"
    sitk.WriteImage(scan() > 150, "organs.nii.gz")
    command("register", fixed, fixed, "--initial", "header", "--labels", "organs.nii.gz", "-o", study / "labelled")
    folders = [study / name for name in ("labelled", "warp", "wrong", "series", "points")]
    command("review", *folders, "-o", study / "command.html")
    cf.review(folders, study / "python.html")
    ours, theirs = entries_of(study / "python.html"), entries_of(study / "command.html")
    assert list(ours) == list(theirs)
    for name, entry in ours.items():
        assert (entry["facts"], entry["notes"]) == (theirs[name]["facts"], [])
        for plane, other in zip(entry["planes"], theirs[name]["planes"], strict=True):
            first, second = plane["slices"][4], other["slices"][4]
            assert set(first) == set(second)
            assert all(np.abs(decoded(first[key]) - decoded(second[key])).mean() < 1 for key in set(first) - {"number"})
    page = visit(study / "command.html")
    page.click("li:has-text('labelled')")
    press(page)
    plain = seen(page)
    press(page, "l")
    assert 0.002 < (seen(page) != plain).any(axis=2).mean() < 0.05
    with pytest.raises(subprocess.CalledProcessError) as refusal:
        command("review", study / "scans", "-o", "none.html")
    assert refusal.value.returncode == 2 and not Path("none.html").exists()


def test_structure_orders_results_where_reports_have_it(study: Path) -> None:
    for name, structure in (("b", 0.9), ("c", 0.2), ("d", 0.5)):
        shutil.copytree(study / "warp", study / name)
        edit_report(study / name, lambda report, value=structure: report["verdict"]["evidence"].update(structure=value))
    cf.review(sorted(study.glob("?")), study / "page.html")
    assert [Path(name).name for name in entries_of(study / "page.html")] == ["c", "d", "b"]


@pytest.mark.parametrize("fault", ["missing", "on another grid"])
def test_the_overlay_stands_in_for_a_lost_fixed_image(study: Path, visit: Open, fault: str) -> None:
    (study / "scans/fixed.nii.gz").unlink()
    if "grid" in fault:
        sitk.WriteImage(scan()[1:], study / "scans/fixed.nii.gz")
    (study / "warp/transform.h5").write_text("damaged")
    cf.review(study / "warp", study / "page.html")
    page = visit(study / "page.html")
    assert "not found, or has changed" in page.inner_text("#notes") and "transform.h5" in page.inner_text("#notes")
    assert page.is_visible("#picture")
    press(page, "p")
    assert seen(page).max() > 50 and page.is_disabled("[data-key=f]")


def test_another_scan_of_that_name_and_grid_is_not_taken_for_the_fixed_image(study: Path) -> None:
    sitk.WriteImage(scan() + 1, study / "scans/fixed.nii.gz")
    cf.review(study / "warp", study / "page.html")
    (entry,) = entries_of(study / "page.html").values()
    assert "Fixed" not in dict(entry["facts"]) and "has changed" in entry["notes"][0]


def test_a_result_is_not_taken_for_its_own_fixed_image(study: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    edit_report(study / "warp", lambda report: report["fixed"].update(name="warped.nii.gz", checksum=None))
    monkeypatch.chdir(study / "wrong")
    cf.review(study / "warp", "page.html")
    (entry,) = entries_of(Path("page.html")).values()
    assert os.path.samefile(dict(entry["facts"])["Fixed"], "warped.nii.gz")


def test_fused_labels_open_on_their_image(study: Path, visit: Open) -> None:
    image = scan()[:, :, 12]
    sitk.WriteImage(image, study / "slice.nii")
    cf.fuse(study / "slice.nii", [(image, image > 150)], transform="translation").save(study / "fused")
    cf.review(study / "fused", study / "page.html")
    page = visit(study / "page.html")
    outlined = seen(page)
    press(page, "l")
    assert np.median(outlined) < 50 and (outlined != seen(page)).any()


def test_bad_requests_are_refused_and_lose_nothing(study: Path) -> None:
    page, report = study / "page.html", study / "warp/report.json"
    page.write_text("earlier")
    edit_report(study / "wrong", lambda content: content.update(version=2))
    edit_report(study / "series", lambda content: content.pop("reference"))
    cases = [("scans", page, "not a folder with"), ("wrong", page, "later format"), ("series", page, "is damaged")]
    for folder, output, words in [*cases, ("warp", report, "end its name with .html")]:
        with pytest.raises(cf.InputError, match=words):
            cf.review([study / "points", study / folder], output)
    with pytest.raises(cf.InputError, match="nothing to review"):
        cf.review([], page)
    assert page.read_text() == "earlier" and json.loads(report.read_bytes()) and not list(study.glob(".*"))


def test_released_results_open(data: Path, tmp_path: Path) -> None:
    cf.review([report.parent for report in data.glob("released/1936af4/*/report.json")], tmp_path / "page.html")
    entries = {Path(name).name: entry for name, entry in entries_of(tmp_path / "page.html").items()}
    assert not any(entry["notes"] for entry in entries.values())
    assert {name for name, entry in entries.items() if "jacobian" in entry["planes"][0]["slices"][0]} == {
        "bspline",
        "deformable",
    }


def test_a_hundred_large_results_stay_under_the_limit(tmp_path: Path, visit: Open) -> None:
    noise = np.random.default_rng(0).random((96, 96, 96), np.float32)
    sitk.WriteImage(sitk.GetImageFromArray(noise), tmp_path / "noise.nii")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", cf.DoubtfulAlignment)
        cf.register(tmp_path / "noise.nii", noise, initial="header", iterations=0).save(tmp_path / "result")
    entry = cf._core.review_folder(str(tmp_path / "result"), 100, cf._review.Files({}))
    assert len(entry) > 1e6
    sheet = cf._core.ReviewPage(100)
    for index in range(100):
        sheet.add(f"result {index}", entry)
    assert 50e6 < (tmp_path / "page.html").write_bytes(sheet.html()) < 100e6
    page = visit(tmp_path / "page.html")
    press(page, "End")
    assert page.inner_text("h1") == "result 99" and seen(page).std() > 20


def test_paired_landmarks_have_their_residuals_and_the_worst_is_yellow() -> None:
    fixed = np.random.default_rng(5).normal(0, 30, (20, 3))
    moving = fixed + 4
    moving[7, 0] += 3
    result = cf.align(fixed, moving, paired=True)
    pairs = result.report["pairs"]
    np.testing.assert_allclose([pair["moving"] for pair in pairs], moving)
    residuals = np.array([pair["residual"] for pair in pairs])
    np.testing.assert_allclose(residuals, np.linalg.norm(result.aligned - fixed, axis=1), atol=1e-6)
    assert residuals.argmax() == 7
    red, green, blue = np.moveaxis(result.picture[800:1120].astype(int), 2, 0)
    yellow, dark = (green > 190) & (blue < 110), (blue > 120) & (red < 60)
    assert 0 < 8 * yellow.sum() < dark.sum()


def test_a_ct_is_shown_in_a_soft_tissue_window_with_lettering() -> None:
    units = np.full((40, 40, 40), -1000, np.int16)
    units[6:34, 6:34, 6:34] = 40
    units[8:12, 8:32, 8:32] = 1500
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", cf.DoubtfulAlignment)
        picture = cf.register(units, units, initial="header", iterations=0).picture
    assert abs(int(picture[206, 180, 1]) - 128) <= 1, "40 HU is the window's level"
    assert len(np.unique(picture[:26, :120])) > 30, "the caption is anti-aliased"
