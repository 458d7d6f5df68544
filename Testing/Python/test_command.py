"""Python's results equal the command's, to the bit."""

import csv
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest import mock

import cudafilters as cf
import numpy as np
import pytest
from support import (
    FIXED_GRID,
    MOTION,
    MOVING_GRID,
    PLANE,
    PLANE_MOTION,
    as_simpleitk,
    cloud,
    moved,
    noise,
    rigid,
    scene,
)

sitk = pytest.importorskip("SimpleITK")
Command = Callable[..., None]


def write(name: str, image: cf.Image) -> str:
    sitk.WriteImage(as_simpleitk(image), name)
    return name


def assert_same_image(found: Any, expected: Any) -> None:
    np.testing.assert_array_equal(sitk.GetArrayFromImage(found), sitk.GetArrayFromImage(expected), strict=True)
    for field in ("GetSpacing", "GetOrigin", "GetDirection"):
        np.testing.assert_allclose(getattr(found, field)(), getattr(expected, field)(), atol=1e-5)


def assert_same_picture(found: Path, expected: Path, texts: list[Any]) -> None:
    """The fonts differ, so each text needs only to be there."""
    ours, theirs = (sitk.GetArrayFromImage(sitk.ReadImage(file)) for file in (found, expected))
    plain, size = np.ones(ours.shape[:2], bool), cf._core.FONT_SIZE
    for x, y, text, _, anchor in (entry for entry in texts if entry[2]):
        left = x - size * len(text) * anchor // 2
        box = np.s_[max(y - size, 0) : y + size // 2, max(left - 2, 0) : left + size * len(text) + 2]
        assert np.ptp(ours[box]) > 0
        assert np.ptp(theirs[box]) > 0
        plain[box] = False
    assert plain.mean() > 0.8
    np.testing.assert_array_equal(ours[plain], theirs[plain])


def without_times(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: without_times(entry) for key, entry in value.items() if key != "seconds"}
    return [without_times(entry) for entry in value] if isinstance(value, list) else value


def parts_of(file: Path) -> list[Any]:
    whole = sitk.CompositeTransform(sitk.ReadTransform(str(file)))
    return [whole.GetNthTransform(index) for index in range(whole.GetNumberOfTransforms())]


def assert_same_folder(result: Any, expected: Path = Path("command")) -> None:
    with mock.patch("cudafilters._results.lettered", wraps=cf._pictures.lettered) as lettered:
        result.save("python")
    assert sorted(file.name for file in Path("python").iterdir()) == sorted(file.name for file in expected.iterdir())
    for theirs in expected.iterdir():
        ours = "python" / Path(theirs.name)
        if ours.suffix == ".json":
            reports = [json.loads(file.read_text()) for file in (theirs, ours)]
            for report in reports:
                listed = {entry["name"] for entry in report.pop("outputs")}
                assert listed - {"jacobian.nii.gz"} == {file.name for file in expected.iterdir()} - {ours.name}
            assert without_times(reports[0]) == without_times(result.report)
            assert reports[1] == result.report
        elif ours.suffix == ".h5":
            for found, wanted in zip(parts_of(ours), parts_of(theirs), strict=True):
                assert found.GetName() == wanted.GetName()
                np.testing.assert_allclose(found.GetFixedParameters(), wanted.GetFixedParameters(), rtol=0, atol=1e-11)
                np.testing.assert_allclose(found.GetParameters(), wanted.GetParameters(), rtol=0, atol=1e-11)
        elif ours.suffix == ".csv":
            np.testing.assert_array_equal(*(np.genfromtxt(file, delimiter=",", names=True) for file in (ours, theirs)))
        elif ours.suffix in (".tsv", ".tfm"):
            assert ours.read_text() == theirs.read_text()
        elif ours.suffix == ".png":
            assert_same_picture(ours, theirs, lettered.call_args.args[1])
        else:
            assert_same_image(sitk.ReadImage(ours), sitk.ReadImage(theirs))


def test_register_a_ct_under_a_mask(command: Command) -> None:
    ct = scene(MOVING_GRID, MOTION)
    ct.array = np.minimum(8 * ct.array - 1000, ct.array / 4).astype(np.int16)
    mask = cf.Image((scene(FIXED_GRID).array > 0.01).astype(np.uint8), *FIXED_GRID[1:])
    files = write("fixed.nii.gz", scene(FIXED_GRID)), write("moving.nrrd", ct)
    command("register", *files, "--fixed-mask", write("mask.mha", mask), "-o", "command")
    result = cf.register(*files, fixed_mask="mask.mha")
    assert_same_folder(result)
    assert sitk.GetArrayFromImage(result.warped).min() == result.warped[0, 0, 0] == -1000


@pytest.mark.parametrize("transform", ["affine", "bspline", "deformable"])
def test_register_slices(command: Command, transform: str) -> None:
    files = write("fixed.nrrd", scene(PLANE)), write("moving.nrrd", scene(PLANE, PLANE_MOTION))
    cf.Transform(rigid(15, (3, -2))).save("start.tfm")
    command("register", *files, "--transform", transform, "--initial", "start.tfm", "--fill", 5, "-o", "command")
    assert_same_folder(cf.register(*files, transform=transform, initial="start.tfm", fill=5))


def test_register_a_deformation_with_a_channel(command: Command) -> None:
    files = write("fixed.nrrd", scene(FIXED_GRID)), write("moving.nrrd", scene(MOVING_GRID, MOTION))
    settings = {"transform": "deformable", "smoothness": 2, "iterations": 20, "metric": "lncc"}
    flags = [word for key, value in settings.items() for word in (f"--{key}", value)]
    command("register", *files, *flags, "--channel", *files, 0.5, "--jacobian", "-o", "command")
    result = cf.register(*files, channels=[(*files, 0.5)], **settings)  # type: ignore[arg-type]
    assert_same_image(result.transform.jacobian(files[0]), sitk.ReadImage("command/jacobian.nii.gz"))
    Path("command/jacobian.nii.gz").unlink()
    assert_same_folder(result)


def test_register_with_guides_and_an_error_map_and_judge_the_warp(command: Command) -> None:
    scenes = scene(PLANE), scene(PLANE, PLANE_MOTION)
    files = write("fixed.nrrd", scenes[0]), write("moving.nrrd", scenes[1])
    maps = [cf.Image((image.array > 150).astype(np.uint8), *PLANE[1:]) for image in scenes]
    guides = write("a.nrrd", maps[0]), write("b.nrrd", maps[1])
    marks = noise((4, 2), float) / 2 - 25
    landmarks = marks, moved(PLANE_MOTION, marks)
    for name, points in zip(("a.csv", "b.csv"), landmarks, strict=True):
        np.savetxt(name, points, delimiter=",")
    flags = ["--transform", "deformable", "--error-map", "--landmarks", "a.csv", "b.csv", "--guide-labels", *guides]
    command("register", *files, *flags, "-o", "command")
    result = cf.register(*files, transform="deformable", error_map=True, landmarks=landmarks, guide_labels=guides)
    assert_same_folder(result)
    command("register", *files, *flags, "--points", "b.csv", "-o", "points")
    np.testing.assert_allclose(result.error_at(landmarks[1]), np.loadtxt("points/error_b.csv.txt"), rtol=1e-3)

    judged = cf.register(*files, initial=sitk.ReadTransform("command/transform.h5"), iterations=0)
    assert judged.error_map is None
    np.testing.assert_allclose(judged.transform(marks), result.transform(marks), atol=1e-9)
    with pytest.raises(cf.InputError, match="4 fixed and 3 moving"):
        cf.register(*files, landmarks=(marks, marks[:3]))


def test_stabilize(command: Command) -> None:
    volumes = [scene(FIXED_GRID, rigid(angle, (angle, 1, 0)), np.int16).array for angle in (-1, 0, 2)]
    command("stabilize", write("series.nii", cf.Image(np.stack(volumes), *FIXED_GRID[1:])), "-o", "command")
    assert_same_folder(cf.stabilize("series.nii"))
    reference = write("reference.nii", scene(MOVING_GRID, rigid(5, (1, 2, 3))))
    command("stabilize", "series.nii", "--reference", reference, "--output-type", "float", "-o", "command")
    assert_same_folder(cf.stabilize("series.nii", reference=reference, dtype="float32"))


@pytest.mark.parametrize("transform", ["rigid", "deformable"])
def test_align(command: Command, transform: str) -> None:
    sets = {"fixed": cloud(), "moving": moved(MOTION, cloud()) + noise((300, 3), float) / 500}
    for name, points in sets.items():
        np.savetxt(f"{name}.csv", points, delimiter=",", header="x,y,z", comments="")
    command("align", "fixed.csv", "moving.csv", "--transform", transform, "-o", "command")
    report = Path("command/report.json")
    report.write_text(report.read_text().replace('fixed.csv"', 'fixed"').replace('moving.csv"', 'moving"'))
    assert_same_folder(cf.align(*sets.values(), transform=transform))


def test_filters(command: Command) -> None:
    image = write("image.nii.gz", cf.Image(noise((2, *MOVING_GRID.size[::-1]), np.int16), *MOVING_GRID[1:]))
    reference, kernel = write("reference.nrrd", scene(FIXED_GRID)), write("kernel.nrrd", cf.Image(noise((4, 3, 2))))
    cf.Transform(MOTION).save("motion.mat")
    through = ["--reference", reference, "--transform", "motion.mat", "--interpolation", "bspline"]
    cases: list[tuple[list[Any], Any]] = [
        (["resample", image, *through], cf.resample(image, reference, "motion.mat", interpolation="bspline")),
        (["resample", image, "--spacing", "2,3,5"], cf.resample(image, spacing=(2, 3, 5))),
        (["smooth", image, "--sigma", 4], cf.smooth(image, 4)),
        (["convolve", image, kernel, "--boundary", "mirror"], cf.convolve(image, kernel, boundary="mirror")),
        (["mahalanobis", image, image], cf.mahalanobis(image, image)),
    ]
    for arguments, result in cases:
        command(*arguments, "-o", "command.nrrd")
        assert_same_image(result, sitk.ReadImage("command.nrrd"))


def test_histograms(command: Command) -> None:
    images = write("a.nrrd", scene(FIXED_GRID)), write("b.nrrd", scene(FIXED_GRID, MOTION))
    for given in (images[:1], images):
        command("histogram", *given, "--bins", 12, "--range", 1, 300, "-o", "command.json")
        cf.histogram(*given, bins=12, range=(1, 300)).save("python.json")
        assert Path("python.json").read_text() == Path("command.json").read_text()
    expected = json.loads(Path("command.json").read_text())["mutual_information"]
    assert cf.mutual_information(*images, bins=12, range=(1, 300)) == expected


def test_intersect(command: Command) -> None:
    sets = noise((9, 30), np.int64).tolist()
    np.savetxt("sets.txt", sets, "%d")
    command("intersect", "sets.txt", "-o", "command.nrrd")
    np.testing.assert_array_equal(
        cf.intersect(sets), sitk.GetArrayFromImage(sitk.ReadImage("command.nrrd")), strict=True
    )
    command("intersect", "sets.txt", "--min", 8, "-o", "command.csv")
    np.testing.assert_array_equal(cf.intersect(sets, minimum=8), np.loadtxt("command.csv", delimiter=",", skiprows=1).T)


def assert_same_overlap(command: Command, *maps: Any) -> None:
    command("overlap", *maps, "-o", "command.csv")
    cf.overlap(*maps).save("python.csv")
    ours, theirs = (list(csv.reader(Path(name).read_text().splitlines())) for name in ("python.csv", "command.csv"))
    assert len(ours) > 1
    assert [row[:3] for row in ours] == [row[:3] for row in theirs]
    assert ours[0] == theirs[0]
    for row, other in zip(ours[1:], theirs[1:], strict=True):
        assert [cell and float(cell) for cell in row[3:]] == [cell and float(cell) for cell in other[3:]]


def test_overlap_keeps_names_as_text(command: Command) -> None:
    labels = as_simpleitk(cf.Image(noise((5, 6, 7), np.int16) // 30 - 1))
    for key, value in {"ID": "a", "Name": '=HYPERLINK("x"), y', "LabelValue": "1"}.items():
        labels.SetMetaData(f"Segment0_{key}", value)
    sitk.WriteImage(labels, "a.seg.nrrd")
    assert_same_overlap(command, "a.seg.nrrd", write("b.nii", cf.Image(noise((5, 6, 7), np.uint8, 1) // 40)))
    assert "'=HYPERLINK" in Path("python.csv").read_text()


def test_slicer_segmentations(command: Command, data: Path) -> None:
    for file in sorted((data / "ordinary/slicer").glob("*.seg.nrrd")):
        assert_same_overlap(command, file, file)
        command("resample", file, "--spacing", 5, "-o", "command.seg.nrrd")
        cf.write_image(cf.resample(file, spacing=5), "python.seg.nrrd")
        ours, theirs = sitk.ReadImage("python.seg.nrrd"), sitk.ReadImage("command.seg.nrrd")
        assert_same_image(ours, theirs)
        for key in ("Segment0_Name", "Segment0_Extent"):
            assert ours.GetMetaData(key) == theirs.GetMetaData(key)


def test_ordinary_images(command: Command, data: Path) -> None:
    folder = data / "ordinary"
    for file in (folder / "dicom_mr_sagittal", *folder.glob("nifti/*.nii*"), *folder.glob("nrrd/*.nhdr")):
        command("resample", file, "--interpolation", "nearest", "-o", "command.nrrd")
        assert_same_image(cf.read_image(file), sitk.ReadImage("command.nrrd"))


def test_register_head(command: Command, data: Path) -> None:
    files = data / "head/t1.nii.gz", data / "head/flair.nii.gz"
    command("register", *files, "-o", "command")
    assert_same_folder(cf.register(*files))
