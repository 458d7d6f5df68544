"""Templates, fusion, series, fields and surfaces: the manual's recipes, and the package against the command."""

import csv
import json
import os
import re
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cudafilters as cf
import numpy as np
import pytest
from support import as_simpleitk, blobs, centred_grid, largest_error, moved, noise, points_of, rigid, scene

sitk = pytest.importorskip("SimpleITK")
ndimage = pytest.importorskip("scipy.ndimage")

Command = Callable[..., None]
SLICE = centred_grid((40, 36), (2.4, 2.6))
VOLUME = centred_grid((24, 22, 20), (4, 4.2, 4.4))


def run_recipe(page: str, heading: str) -> None:
    text = (Path(__file__).parents[2] / "Documentation" / page).read_text("utf-8")
    script = re.findall(r"```sh\n(.*?)```", text.partition(f"## {heading}\n")[2], re.DOTALL)[0]
    path = f"{Path(os.environ['CUDAFILTERS_COMMAND']).parent}:{os.environ['PATH']}"
    subprocess.run(["bash", "-ec", script], check=True, env=os.environ | {"PATH": path})


def refused(words: str, *arguments: str) -> None:
    run = subprocess.run(
        [os.environ["CUDAFILTERS_COMMAND"], *arguments, "-o", "new/x.nii"], capture_output=True, text=True
    )
    assert (run.returncode, words in run.stderr, os.path.exists("new")) == (2, True, False), run.stderr


def voxels(image: Any) -> Any:
    return sitk.GetArrayFromImage(sitk.ReadImage(image) if isinstance(image, str) else image)


def bent(size: float, draw: Callable[[Any], Any] = blobs) -> cf.Image:
    points = points_of(SLICE)
    return cf.Image(draw(points + size * np.sin(points[..., ::-1] / 16)).astype(np.float32), *SLICE[1:])


def reviewed(page: str) -> str:
    text = Path(page).read_text("utf-8")
    assert '"notes":["' not in text
    return text


@pytest.fixture
def scans(command: Command) -> list[str]:
    names = ["scans/a.nii.gz", "scans/b.nii.gz"]
    for name, size in zip(names, (2.5, -2.5), strict=True):
        cf.write_image(bent(size), name)
    return names


def test_a_template_by_its_recipe(scans: list[str], command: Command) -> None:
    run_recipe("template.md", "Recipe")
    template, ideal = sitk.ReadImage("group/template.nii.gz"), bent(0).array
    assert np.abs(voxels(template) - ideal).mean() < np.abs(bent(2.5).array - ideal).mean() / 3
    stock = sitk.Resample(sitk.ReadImage(scans[0]), template, sitk.ReadTransform("group/a/transform.h5"))
    np.testing.assert_allclose(voxels("group/a/warped.nii.gz"), voxels(stock), atol=0.01)
    points = points_of(SLICE)[8:-8, 8:-8]
    assert np.abs(cf.Transform(["group/b/transform.h5", "group/b/inverse.h5"])(points) - points).mean() < 0.1
    assert "Worst image used" in reviewed("group.html")

    Path("group/a/mine.txt").write_text("kept")
    shutil.copy(scans[0], "c.nii.gz")
    command("template", "c.nii.gz", scans[1], "-o", "group", "--transform", "affine", "--rounds", 1)
    assert sorted(os.listdir("group")) == ["a", "b", "c", "report.json", "template.nii.gz"]
    assert os.listdir("group/a") == ["mine.txt"]

    cf.write_image(scene(VOLUME), "solid.nii")
    refused("at least two images", "template", scans[0])
    refused("is 3D but", "template", scans[0], "solid.nii")
    with pytest.raises(cf.InputError, match="would replace an input"):
        cf.template(["group/template.nii.gz", scans[0]], "scans/../group")
    assert os.path.exists("group/report.json")


def test_a_new_template_clears_away_an_unfinished_one(scans: list[str], command: Command) -> None:
    def stop(_fraction: float, stage: str) -> None:
        if stage.startswith("results, 2 of 2"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cf.template([bent(1), bent(-1)], "group", rounds=1, progress=stop)
    shutil.copytree("group/image_0", "group/my_copy")
    command("template", *scans, "-o", "group", "--rounds", 1)
    assert sorted(os.listdir("group")) == ["a", "b", "my_copy", "report.json", "template.nii.gz"]


def test_a_template_never_replaces_an_image_that_was_read(scans: list[str]) -> None:
    Path("out").mkdir()
    cf.write_image(scans[0], "out/template.nii.gz")
    with pytest.raises(cf.InputError, match="would replace an input"):
        cf.template([cf.read_image("out/template.nii.gz"), scans[1]], "out")


def test_a_template_resumes_and_spreads_over_dask(scans: list[str], command: Command) -> None:
    cluster = pytest.importorskip("cudafilters.cohort.cluster")
    command("template", *scans, "-o", "whole", "--rounds", 1)
    stages: list[str] = []

    def stop_once(_fraction: float, stage: str) -> None:
        stages.append(stage)
        if stage.startswith("results, 1 of 2") and "stopped" not in stages:
            stages[:] = ["stopped"]
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cf.template(scans, "group", rounds=1, progress=stop_once)
    result = cf.template(scans[::-1], "group", rounds=1, progress=stop_once)
    assert stages[1].startswith("results, 1 of 2") and stages[2].endswith(" left")
    assert sorted(os.listdir("group")) == sorted(os.listdir("whole"))
    np.testing.assert_array_equal(voxels(result.image), voxels("whole/template.nii.gz"))
    np.testing.assert_array_equal(voxels("group/a/warped.nii.gz"), voxels("whole/a/warped.nii.gz"))

    with cluster.local_client(cluster.plan_workers([], 2, 2, 1)) as client:
        spread = cf.template([bent(2.5), scans[1]], "spread", rounds=1, client=client)
    assert [folder.name for folder in spread.folders if (folder / "transform.h5").exists()] == ["image_0", "b"]
    assert np.abs(spread.image.array - voxels(result.image)).mean() < 0.5


def test_fusion_by_its_recipe(command: Command) -> None:
    def regions(points: Any) -> Any:
        return (blobs(points) > 150) * np.where(points[..., 0] > 0, 3, 300)

    for name, labels, size in (("scan", "manual", 0), ("a", "a_labels", 3), ("b", "b_labels", -2)):
        cf.write_image(bent(size), f"{name}.nii.gz")
        cf.write_image(bent(size, regions), f"{labels}.nii.gz")
    run_recipe("fuse.md", "Recipe")
    with open("scores.csv") as table:
        scores = [float(row["dice"]) for row in csv.DictReader(table) if row["label_a"] == row["label_b"]]
    assert len(scores) == 2 and min(scores) > 0.93
    assert "Mean confidence" in reviewed("fused.html")

    named = sitk.ReadImage("a_labels.nii.gz")
    for key, value in {"ID": "s", "Name": "left", "LabelValue": "3", "Layer": "0"}.items():
        named.SetMetaData(f"Segment0_{key}", value)
    cf.fuse("scan.nii.gz", [("a.nii.gz", named), ("b.nii.gz", "b_labels.nii.gz")]).save("python")
    for name in ("labels.nii.gz", "confidence.nii.gz"):
        np.testing.assert_array_equal(voxels(f"python/{name}"), voxels(f"fused/{name}"))
    assert sitk.ReadImage("python/labels.seg.nrrd").GetMetaData("Segment0_Name") == "left"
    refused("image first", "fuse", "scan.nii.gz", "--atlas", "a_labels.nii.gz", "a.nii.gz")


def write_series(poses: list[Any], name: str) -> None:
    cf.write_image(cf.Image(np.stack([scene(VOLUME, pose).array for pose in poses]), *VOLUME[1:]), name)


def test_a_series_reaches_a_template_in_one_interpolation(command: Command) -> None:
    poses = [rigid(6, (2, -1, 1)), np.eye(4), rigid(-9, (0, 3, -2), (1, 0, 1))]
    write_series(poses, "bold.nii.gz")
    cf.write_image(scene(VOLUME, rigid(5, (3, 0, 0))), "t1.nii.gz")
    points = points_of(VOLUME)
    cf.write_image(cf.Image(blobs(points + 2 * np.sin(points[..., ::-1] / 20)), *VOLUME[1:]), "template.nii.gz")
    run_recipe("stabilize.md", "To a template in one interpolation")
    np.testing.assert_allclose(voxels("steady/mean.nii.gz"), voxels("steady/corrected.nii.gz").mean(0), atol=1e-3)

    ours, series = voxels("bold_in_template.nii.gz"), sitk.ReadImage("bold.nii.gz")
    header, *blocks = Path("steady/transforms.tfm").read_text().split("#Transform ")
    chain = ["to_template/transform.h5", "to_t1/transform.h5", "one.tfm"]
    for volume, (block, pose) in enumerate(zip(blocks, poses, strict=True)):
        Path("one.tfm").write_text(f"{header}#Transform {block}")
        assert largest_error(cf.Transform("one.tfm"), pose) < 0.5
        stock = sitk.CompositeTransform([sitk.ReadTransform(name) for name in chain[::-1]])
        expected = sitk.Resample(series[:, :, :, volume], sitk.ReadImage("template.nii.gz"), stock)
        np.testing.assert_allclose(ours[volume], voxels(expected), atol=0.01)
        if shutil.which("antsApplyTransforms"):
            sitk.WriteImage(series[:, :, :, volume], "one.nii")
            words = ["antsApplyTransforms", "-d", "3", "-i", "one.nii", "-r", "template.nii.gz", "-o", "ants.nii"]
            subprocess.run([*words, *(word for name in chain for word in ("-t", name))], check=True)
            np.testing.assert_allclose(ours[volume], voxels("ants.nii"), atol=0.01)

    steady = cf.stabilize("bold.nii.gz")
    np.testing.assert_allclose(voxels(steady.mean), voxels("steady/mean.nii.gz"), atol=1e-3)
    for poses_as in ("steady/transforms.tfm", steady.transforms):
        np.testing.assert_allclose(
            voxels(cf.resample(series, "template.nii.gz", [*chain[:2], poses_as])), ours, atol=0.01
        )
    late = steady.transforms[1:]
    for poses_as in (late, late.copy(), [late[0]] + late[1:], late[:1] * 1 + [late[1]]):
        np.testing.assert_allclose(
            voxels(cf.resample(series[:, :, :, 1:], "template.nii.gz", [*chain[:2], poses_as])), ours[1:], atol=0.01
        )
    command(
        "compose",
        "--transform",
        chain[0],
        "--transform",
        chain[1],
        "--transform",
        chain[2],
        "--reference",
        "template.nii.gz",
        "-o",
        "field.nii.gz",
    )
    field = sitk.ReadImage("field.nii.gz")
    on = sitk.ReadImage("template.nii.gz")
    expected = sitk.TransformToDisplacementField(
        stock, sitk.sitkVectorFloat64, on.GetSize(), on.GetOrigin(), on.GetSpacing(), on.GetDirection()
    )
    np.testing.assert_allclose(voxels(field), voxels(expected), atol=1e-3)
    np.testing.assert_allclose(voxels(cf.compose(chain, on)), voxels(field), atol=1e-4)

    write_series(poses[:2], "two.nii")
    refused(
        "holds 3 separate transforms but the image has 2", "resample", "two.nii", "--transform", "steady/transforms.tfm"
    )
    refused(
        "holds 3 separate transforms", "compose", "--transform", "steady/transforms.tfm", "--reference", "t1.nii.gz"
    )
    refused("No transform", "compose", "--reference", "t1.nii.gz")
    with pytest.raises(cf.InputError, match="but the image has 1 volume;"):
        cf.resample("t1.nii.gz", transform=steady.transforms)
    with pytest.raises(cf.InputError, match="only resample applies"):
        cf.compose(steady.transforms, on)


def test_itk_reads_the_field_of_one_slice_as_3d(command: Command) -> None:
    cf.write_image(scene(centred_grid((9, 8, 1), 3, 20)), "slice.nii")
    cf.Transform(rigid(0, (1, 2, 3))).save("shift.tfm")
    command("compose", "--transform", "shift.tfm", "--reference", "slice.nii", "-o", "command.nii")
    cf.write_image(cf.compose("shift.tfm", "slice.nii"), "python.nii")
    for name in ("command.nii", "python.nii"):
        stock = sitk.DisplacementFieldTransform(sitk.ReadImage(name, sitk.sitkVectorFloat64))
        np.testing.assert_allclose(stock.TransformPoint((0, 0, 0)), (1, 2, 3))


def test_saving_keeps_the_start_and_the_label_maps(scans: list[str], command: Command) -> None:
    cf.write_image(bent(2.5, lambda points: blobs(points) > 150), "organ.nii.gz")
    command("register", *scans, "-o", "out", "--transform", "deformable", "--ants", "--labels", "organ.nii.gz")
    shutil.copytree("out", "other")
    start = ["out/1Warp.nii.gz", "out/0GenericAffine.mat"]
    cf.register(*scans, initial=start, iterations=0).save("out")
    assert all(map(os.path.exists, start)) and not os.path.exists("out/1InverseWarp.nii.gz")
    cf.align("other/warped_organ.nii.gz", "other/warped_organ.nii.gz", initial="none").save("other")
    assert os.path.exists("other/warped_organ.nii.gz")


def test_gradients_turn_with_their_volumes(command: Command) -> None:
    poses = [rigid(12, (1, 0, 0), (0, 0, 1)), np.eye(4), rigid(-10, (0, 1, 0), (1, 1, 0))]
    write_series(poses, "dwi.nii.gz")
    directions = np.array([[1, 0, 0], [0, 0, 0], [0, 0.6, 0.8]])
    as_fsl = np.array([-1, 1, 1])  # These voxel axes are right-handed.
    np.savetxt("dwi.bvec", (directions * as_fsl).T)
    np.savetxt("dwi.bval", [[1000, 0, 2000]])
    command("stabilize", "dwi.nii.gz", "-o", "command")
    command("resample", "dwi.nii.gz", "--transform", "command/transforms.tfm", "-o", "again.nii.gz")
    command("resample", "dwi.nii.gz", "-o", "dwi.nrrd")
    command("resample", "dwi.nrrd", "--transform", "command/transforms.tfm", "-o", "from_nrrd.nii.gz")
    result = cf.stabilize("dwi.nii.gz")
    result.save("python")
    cf.write_image(cf.resample("dwi.nii.gz", transform=result.transforms), "from_python.nii.gz")
    assert sorted(os.listdir("python")) == sorted(os.listdir("command"))
    # A subject who has turned by R has met the gradient g along R' g.
    expected = [pose[:3, :3].T @ direction for pose, direction in zip(poses, directions, strict=True)]
    for stem in ("command/corrected", "again", "from_nrrd", "python/corrected", "from_python"):
        np.testing.assert_allclose(np.loadtxt(f"{stem}.bvec").T * as_fsl, expected, atol=0.01)
        np.testing.assert_allclose(np.loadtxt(f"{stem}.bval"), [1000, 0, 2000])


def test_surface_distances_are_scipys() -> None:
    spacing = np.array([0.7, 1.1, 2.5])
    fields = [ndimage.gaussian_filter(noise((14, 20, 25), seed=seed), 2) for seed in (1, 2)]
    maps = [np.digitize(field, [49.5, 51]) for field in fields]
    rows = [row for row in cf.overlap(*(cf.Image(labels, spacing) for labels in maps)) if row.label_a == row.label_b]
    assert len(rows) == 2
    for row in rows:
        a, b = (inside & ~ndimage.binary_erosion(inside) for inside in (labels == row.label_a for labels in maps))
        there, back = (ndimage.distance_transform_edt(~to, spacing[::-1])[of] for of, to in ((a, b), (b, a)))
        assert row.mean_surface_distance_mm == pytest.approx(np.concatenate([there, back]).mean())
        assert row.hausdorff95_mm == pytest.approx(max(np.percentile(there, 95), np.percentile(back, 95)))
        assert row.volume_b_mm3 == pytest.approx((maps[1] == row.label_b).sum() * spacing.prod())


def test_a_tracked_surface_meets_a_segmented_scan(command: Command) -> None:
    def radius(way: Any) -> Any:
        x, y, z = np.moveaxis(way, -1, 0)
        return 20 + 13 * x**2 + 8 * x * y + 7 * z**3 + 4 * np.sin(3 * y + 1)

    grid = centred_grid((40, 40, 30), (2, 2, 2.6), 10)
    points = points_of(grid)
    lengths = np.linalg.norm(points, axis=-1)
    labels = np.where(lengths < radius(points / lengths[..., None]), 2, points[..., 1] > 28).astype(np.uint8)
    cf.write_image(cf.Image(labels, *grid[1:]), "organs.nii.gz")
    ways = np.random.default_rng(2).normal(size=(400, 3))
    ways /= np.linalg.norm(ways, axis=1, keepdims=True)
    motion, needle = rigid(70, (200, -40, 90)), np.array([[5.0, 2, -3], [20, 10, 0]])
    tracked = moved(motion, ways * radius(ways)[:, None])
    np.savetxt("tracked.csv", tracked, delimiter=",")
    np.savetxt("needle.csv", moved(motion, needle), delimiter=",")
    run_recipe("recipes.md", "A tracked surface onto a scan")
    np.testing.assert_allclose(np.loadtxt("placed/warped_needle.csv", delimiter=","), needle, atol=grid.spacing[0] / 2)
    assert largest_error(cf.align(tracked, "organs.nii.gz", moving_label=2).inverse, motion) < 1.5

    cf.write_image(scene(VOLUME), "scan.nii")
    refused("is not a label map", "align", "scan.nii", "tracked.csv")
    refused("no surface of the label 7", "align", "organs.nii.gz", "tracked.csv", "--fixed-label", "7")
    refused("no points to pair", "align", "organs.nii.gz", "tracked.csv", "--paired")


@pytest.mark.skipif(not shutil.which("plastimatch"), reason="plastimatch is not on the path.")
def test_contours_and_dose_return_to_dicom(command: Command) -> None:
    pydicom = pytest.importorskip("pydicom")
    grid, motion, target = centred_grid((28, 28, 24), 3.5), rigid(6, (7, -4, 3.5)), np.array([8.0, -5, 2])
    apart = np.linalg.norm(points_of(grid) - target, axis=-1)
    images = {
        "ct": scene(grid).array - 1000,
        "now": scene(grid, motion).array - 1000,
        "ss": (apart < 15).astype(np.uint8),
        "gy": (60 * np.exp(-((apart / 15) ** 2))).astype(np.float32),
    }
    for name, array in images.items():
        sitk.WriteImage(as_simpleitk(cf.Image(array, *grid[1:])), f"{name}.nrrd")
    Path("ss.txt").write_text("0|255 0 0|Target\n")
    for words in (
        "--input ct.nrrd --input-ss-img ss.nrrd --input-ss-list ss.txt --input-dose-img gy.nrrd"
        " --output-dicom planning",
        "--input now.nrrd --output-dicom today",
    ):
        subprocess.run(["plastimatch", "convert", "--filenames-without-uids", *words.split()], check=True)
    run_recipe("recipes.md", "Contours and dose back to DICOM")

    slices = [pydicom.dcmread(file) for file in Path("today").iterdir()]
    structures, dose = (pydicom.dcmread(f"adapted_dicom/{name}.dcm") for name in ("rtss", "dose"))
    assert dose.FrameOfReferenceUID == slices[0].FrameOfReferenceUID
    assert [roi.ROIName for roi in structures.StructureSetROISequence] == ["Target"]
    contours = structures.ROIContourSequence[0].ContourSequence
    assert contours[0].ContourImageSequence[0].ReferencedSOPInstanceUID in {one.SOPInstanceUID for one in slices}
    outline = np.concatenate([np.array(contour.ContourData, float).reshape(-1, 3) for contour in contours])
    expected = moved(motion, target)
    np.testing.assert_allclose(outline.mean(0), expected, atol=1.5)
    gray = dose.pixel_array * float(dose.DoseGridScaling)
    np.testing.assert_allclose(np.tensordot(gray, points_of(grid), 3) / gray.sum(), expected, atol=0.5)
    assert gray.max() == pytest.approx(60, rel=0.1)
    assert json.loads(Path("adapted/report.json").read_text())["deformation"]
