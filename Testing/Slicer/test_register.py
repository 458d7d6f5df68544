import json
from pathlib import Path
from typing import Any

import ctk_cli
import numpy as np
import pytest
import SimpleITK as sitk
from driver import NEW, Driver, Outcome, assert_same_image, command, data, execute, largest_gap, mapped, voxels

POSE = sitk.Euler3DTransform((0, 30, 20), 0.5, -0.3, 1.9, (40, -25, 30))
NUDGE = sitk.Euler3DTransform((0, 30, 20), 0.03, -0.02, 0.04, (1.5, -1, 0.5))


def posed(image: Any, pose: Any) -> Any:
    """The same voxels, where `pose` takes them."""
    moved = sitk.Image(image)
    moved.SetOrigin(pose.TransformPoint(image.GetOrigin()))
    moved.SetDirection((np.reshape(pose.GetMatrix(), (3, 3)) @ np.reshape(image.GetDirection(), (3, 3))).ravel())
    return moved


def inner_points(image: Any) -> Any:
    shares = np.random.default_rng(1).uniform(0.25, 0.75, (50, 3))
    return np.array([image.TransformContinuousIndexToPhysicalPoint(share * image.GetSize()) for share in shares])


def error(path: Path, truth: Any, fixed: Any) -> float:
    return largest_gap(mapped(path, inner_points(fixed)), mapped(truth, inner_points(fixed)))


def report(outcome: Outcome) -> Any:
    return json.loads(outcome.files["report"].read_text())


def test_flair_onto_t1_from_a_far_pose(slicer: Driver, tmp_path: Path) -> None:
    fixed, moving = sitk.ReadImage(data("head/t1.nii.gz")), posed(sitk.ReadImage(data("head/flair.nii.gz")), POSE)
    outputs = dict.fromkeys(("linearTransform", "outputVolume", "overlay"), NEW)
    outcome = slicer.run("CudaRegister", fixedVolume=fixed, movingVolume=moving, useRigid=True, **outputs)
    files = outcome.files
    assert (outcome.returned["verdict"], outcome.err) == ("aligned", "")
    print("error in mm:", error(files["linearTransform"], POSE, fixed))
    assert error(files["linearTransform"], POSE, fixed) < 0.5
    found = sitk.ReadTransform(str(files["linearTransform"]))
    expected = sitk.Resample(moving, fixed, found, sitk.sitkLinear, 0, sitk.sitkFloat32)
    assert_same_image(files["outputVolume"], expected, 1e-5 * voxels(expected).max())

    command("register", files["fixedVolume"], files["movingVolume"], "-o", tmp_path / "command")
    assert found.GetParameters() == sitk.ReadTransform(str(tmp_path / "command" / "transform.h5")).GetParameters()
    assert files["overlay"].read_bytes() == (tmp_path / "command" / "overlay.png").read_bytes()


@pytest.mark.parametrize(
    ("model", "settings"), [("deformable", {"useSyN": True}), ("bspline", {"useBSpline": True, "smoothness": 1})]
)
def test_deformations_equal_the_command_s(slicer: Driver, tmp_path: Path, model: str, settings: Any) -> None:
    fixed, moving = data("hippocampus/003.nii.gz"), data("hippocampus/004.nii.gz")
    outputs = {"bsplineTransform": NEW, "outputVolume": NEW, "initializeTransformMode": "Off"}
    files = slicer.run(
        "CudaRegister", fixedVolume=fixed, movingVolume=moving, useRigid=True, **outputs, **settings
    ).files
    command("register", fixed, moving, "--transform", model, "--initial", "header", "-o", tmp_path / "command")
    grid = sitk.ReadImage(fixed)
    assert error(files["bsplineTransform"], tmp_path / "command" / "transform.h5", grid) == 0
    expected = sitk.Resample(sitk.ReadImage(moving), grid, sitk.ReadTransform(str(files["bsplineTransform"])))
    assert_same_image(files["outputVolume"], expected, 1e-5 * voxels(expected).max())


@pytest.mark.parametrize("cells", ["3", "3,3,3"])
def test_a_brainsfit_command_line(slicer: Driver, blob: Any, tmp_path: Path, cells: str) -> None:
    sitk.WriteImage(blob, tmp_path / "fixed.nii.gz")
    sitk.WriteImage(posed(blob, NUDGE), tmp_path / "moving.nii.gz")
    flags = f"""--transformType Rigid,ScaleVersor3D,Affine,BSpline --numberOfIterations 1500,1500,1500,1500
        --samplingPercentage 0.02 --minimumStepSize 0.005 --splineGridSize {cells} --costMetric MMI --failureExitCode -1
        --outputVolumePixelType short --backgroundFillValue -5 --medianFilterSize 0,0,0 --numberOfThreads 1
        --maskProcessingMode NOMASK --initializeTransformMode useMomentsAlign --translationScale 1000"""
    files = {"fixedVolume": "fixed.nii.gz", "movingVolume": "moving.nii.gz", "outputVolume": "out.nii.gz"}
    files |= {"outputTransform": "out.txt", "report": "report.json"}
    paths = [word for flag, name in files.items() for word in (f"--{flag}", tmp_path / name)]
    done = execute(slicer.folder / "CudaRegister", *paths, *flags.split())
    assert done.returncode == 0, done.stderr
    unused = [line.split()[0] for line in done.stdout.splitlines() if "has no effect" in line]
    assert unused == ["--samplingPercentage", "--minimumStepLength"]
    assert error(tmp_path / "out.txt", NUDGE, blob) < 0.5
    assert sitk.ReadImage(tmp_path / "out.nii.gz").GetPixelID() == sitk.sitkInt16
    written = json.loads((tmp_path / "report.json").read_text())
    assert (written["settings"]["transform"], written["settings"]["fill"]) == ("bspline", -5)
    cell = np.prod(np.multiply(blob.GetSize(), blob.GetSpacing()) / 3) ** (1 / 3)
    np.testing.assert_allclose(written["deformation"]["grid"]["spacing_mm"], cell, rtol=0.1)


@pytest.mark.parametrize(
    ("given", "used"),
    [
        ({}, {"transform": "rigid", "metric": "ngf", "search": True, "iterations": 100, "fill": 0}),
        ({"useScaleVersor3D": True, "costMetric": "NC"}, {"transform": "similarity", "metric": "correlation"}),
        ({"useRigid": True, "transformType": ["Affine"], "costMetric": "MSE"}, {"transform": "rigid", "metric": "mse"}),
        ({"useAffine": True, "initializeTransformMode": "Off"}, {"transform": "affine", "search": False}),
        ({"useRigid": True, "initialTransform": NUDGE, "numberOfIterations": 30}, {"search": False, "iterations": 30}),
    ],
)
def test_settings_reach_the_registration(slicer: Driver, blob: Any, given: Any, used: Any) -> None:
    outputs = {"report": NEW, "outputTransform": NEW}
    outcome = slicer.run("CudaRegister", fixedVolume=blob, movingVolume=posed(blob, NUDGE), **outputs, **given)
    assert used.items() <= report(outcome)["settings"].items()
    assert error(outcome.files["outputTransform"], NUDGE, blob) < 0.5


@pytest.mark.parametrize("mode", ["useGeometryAlign", "useMomentsAlign", "useCenterOfROIAlign"])
def test_an_initial_pose_alone_matches_centres(slicer: Driver, blob: Any, mode: str) -> None:
    images = [blob, posed(blob[3:, :22, 2:], POSE)]
    given: dict[str, Any] = {"fixedVolume": images[0], "movingVolume": images[1], "initializeTransformMode": mode}
    if mode == "useCenterOfROIAlign":
        images = [images[0] > 30, images[1] > 90]
        given |= {"maskProcessingMode": "ROI", "fixedBinaryVolume": images[0], "movingBinaryVolume": images[1]}
    how = sitk.CenteredTransformInitializerFilter
    weights = [sitk.Cast(image, sitk.sitkFloat32) for image in images]
    expected = sitk.CenteredTransformInitializer(
        *weights, sitk.Euler3DTransform(), how.GEOMETRY if mode == "useGeometryAlign" else how.MOMENTS
    )
    outcome = slicer.run("CudaRegister", **given, outputTransform=NEW)
    assert error(outcome.files["outputTransform"], expected, blob) < 1e-3


def test_masks_choose_which_of_two_parts_is_aligned(slicer: Driver, blob: Any) -> None:
    fixed = sitk.Tile([blob, sitk.Flip(blob, [False, True, True]) * 2], [2, 1, 1])
    moving = sitk.GetImageFromArray(np.concatenate([np.roll(voxels(blob), 2, 1), voxels(fixed)[:, :, 24:]], 2))
    moving.CopyInformation(fixed)
    mask = sitk.Cast(fixed * 0, sitk.sitkUInt8)
    mask[:24, :, :] = 1
    given = {"maskProcessingMode": "ROI", "fixedBinaryVolume": mask, "initializeTransformMode": "Off"}
    outcome = slicer.run("CudaRegister", fixedVolume=fixed, movingVolume=moving, outputTransform=NEW, **given)
    shift = np.subtract(fixed.TransformIndexToPhysicalPoint((0, 2, 0)), fixed.GetOrigin())
    assert error(outcome.files["outputTransform"], sitk.TranslationTransform(3, shift), fixed[:24, :, :]) < 0.5


def test_automatic_masks_equal_itk_s_morphology(slicer: Driver) -> None:
    fixed = sitk.BinShrink(sitk.ReadImage(data("head/t1.nii.gz"), sitk.sitkFloat32), (4, 4, 1))
    moving = posed(sitk.BinShrink(sitk.ReadImage(data("head/flair.nii.gz"), sitk.sitkFloat32), (4, 4, 1)), POSE)
    given = {"maskProcessingMode": "ROIAUTO", "ROIAutoDilateSize": 4, "initializeTransformMode": "useCenterOfHeadAlign"}
    outputs = dict.fromkeys(("outputFixedVolumeROI", "outputMovingVolumeROI", "outputTransform"), NEW)
    files = slicer.run("CudaRegister", fixedVolume=fixed, movingVolume=moving, useRigid=True, **given, **outputs).files
    assert error(files["outputTransform"], POSE, fixed) < 1.5  # Half a voxel.
    for image, name in ((fixed, "outputFixedVolumeROI"), (moving, "outputMovingVolumeROI")):
        closing, margin = ([int(np.ceil(radius / step)) for step in image.GetSpacing()] for radius in (9, 4))
        largest = sitk.RelabelComponent(sitk.ConnectedComponent(sitk.OtsuThreshold(image, 0, 1, 128))) == 1
        closed = sitk.BinaryErode(sitk.BinaryDilate(largest, closing), closing)
        corners = [
            [int(i) for i in np.multiply(corner, np.subtract(image.GetSize(), 1))] for corner in np.ndindex(2, 2, 2)
        ]
        expected = voxels(sitk.BinaryDilate(sitk.ConnectedThreshold(closed, corners, 0, 0) == 0, margin))
        assert np.abs(voxels(files[name]) - expected).sum() <= 0.002 * expected.sum()


@pytest.mark.parametrize(
    ("mode", "interpolator"),
    [
        ("NearestNeighbor", sitk.sitkNearestNeighbor),
        ("BSpline", sitk.sitkBSpline),
        ("WindowedSinc", sitk.sitkHammingWindowedSinc),  # SimpleITK's radius is 5 too.
        ("ResampleInPlace", None),
    ],
)
def test_interpolation_through_a_transform_that_is_only_judged(
    slicer: Driver, blob: Any, mode: str, interpolator: int | None
) -> None:
    given = {"initialTransform": NUDGE, "interpolationMode": mode, "backgroundFillValue": 7}
    outcome = slicer.run("CudaRegister", fixedVolume=blob, movingVolume=blob, outputVolume=NEW, **given)
    if interpolator is None:
        expected = posed(blob, sitk.Euler3DTransform(NUDGE.GetInverse()))
    else:
        expected = sitk.Resample(blob, NUDGE, interpolator, 7)
    assert_same_image(outcome.files["outputVolume"], expected, 1e-5 * voxels(blob).max())


def test_the_stripped_transform_is_the_rigid_part(slicer: Driver, blob: Any) -> None:
    centre = blob.TransformContinuousIndexToPhysicalPoint([(size - 1) / 2 for size in blob.GetSize()])
    rigid = sitk.Euler3DTransform(centre, 0.1, 0.2, -0.1, (1, 2, 3))
    stretched = np.reshape(rigid.GetMatrix(), (3, 3)) @ np.diag([1.1, 0.9, 1.05])
    start = sitk.AffineTransform(stretched.ravel(), (1, 2, 3), centre)
    given = {"initialTransform": start, "strippedOutputTransform": NEW}
    outcome = slicer.run("CudaRegister", fixedVolume=blob, movingVolume=blob, **given)
    assert error(outcome.files["strippedOutputTransform"], rigid, blob) < 1e-6


def test_a_time_index_and_a_second_pair(slicer: Driver, blob: Any) -> None:
    series = sitk.JoinSeries([blob * 0, blob])
    given = {"movingVolumeTimeIndex": 1, "useSyN": True, "fixedVolume2": blob * 2, "movingVolume2": blob * 3}
    outcome = slicer.run("CudaRegister", fixedVolume=blob, movingVolume=series, report=NEW, **given)
    assert len(report(outcome)["deformation"]["channels"]) == 2
    assert report(outcome)["motion"]["distance_mm"] < 0.1


def test_colour_is_registered_by_its_luminance(slicer: Driver, blob: Any) -> None:
    grey = sitk.Cast(sitk.RescaleIntensity(posed(blob, NUDGE)), sitk.sitkUInt8)
    colour = slicer.scratch / "no red.nrrd"
    sitk.WriteImage(sitk.Compose(grey * 0, grey, grey), colour)
    colour.write_bytes(colour.read_bytes().replace(b"kinds: vector", b"kinds: RGB-color"))
    outcome = slicer.run("CudaRegister", fixedVolume=blob, movingVolume=colour, outputTransform=NEW)
    assert error(outcome.files["outputTransform"], NUDGE, blob) < 0.5


def test_a_doubtful_result_is_loaded_and_says_so(slicer: Driver, blob: Any) -> None:
    noise = sitk.GetImageFromArray(np.random.default_rng(2).random((20, 26, 24)))
    noise.CopyInformation(blob)
    given = {"outputTransform": NEW, "outputVolume": NEW, "initializeTransformMode": "Off"}
    outcome = slicer.run("CudaRegister", fixedVolume=blob, movingVolume=noise, **given)
    assert outcome.returned["verdict"] == "doubtful"
    assert "doubtful" in outcome.returned["reasons"] and outcome.returned["reasons"] in outcome.err
    assert outcome.files["outputTransform"].exists() and outcome.files["outputVolume"].exists()


def test_whatever_is_not_supported_is_refused_by_name(slicer: Driver, blob: Any) -> None:
    (group,) = (
        group for group in ctk_cli.CLIModule(str(slicer.folder / "CudaRegister")) if group.label == "Not supported"
    )
    assert {"histogramMatch", "medianFilterSize", "useComposite"} <= {parameter.name for parameter in group}
    for parameter in group:
        value = {"boolean": True, "file": slicer.scratch / "log.csv"}.get(parameter.typ, 2)
        given = {"fixedVolume": blob, "movingVolume": blob, "outputVolume": NEW, parameter.name: value}
        assert f"--{parameter.name} is not supported; " in slicer.refusal("CudaRegister", **given)


@pytest.mark.parametrize(
    ("given", "named"),
    [
        ({"useBSpline": True, "linearTransform": NEW}, "--linearTransform"),
        ({"bsplineTransform": NEW}, "--bsplineTransform"),
        ({"useSyN": True, "outputTransform": Path("warp.mat")}, "--outputTransform"),
        ({"transformType": ["Rigid", "Elastic"]}, "Elastic"),
        ({"costMetric": "MC"}, "--costMetric"),
        ({"maskProcessingMode": "ROI"}, "--maskProcessingMode"),
        ({"fixedBinaryVolume": Path("mask.nrrd")}, "--fixedBinaryVolume"),
        ({"outputFixedVolumeROI": NEW}, "--outputFixedVolumeROI"),
        ({"maskProcessingMode": "ROIAUTO", "ROIAutoClosingSize": -9}, "--ROIAutoClosingSize"),
        ({"initialTransform": NUDGE, "initializeTransformMode": "useMomentsAlign"}, "--initialTransform"),
        ({"useRigid": True, "initializeTransformMode": "useCenterOfROIAlign"}, "two masks"),
        ({"useAffine": True, "interpolationMode": "ResampleInPlace"}, "--interpolationMode"),
        ({"outputVolumePixelType": "uchar", "backgroundFillValue": -1}, "--backgroundFillValue"),
        ({"useBSpline": True, "splineGridSize": [4, 4]}, "--splineGridSize"),
        ({"fixedVolumeTimeIndex": 3}, "--fixedVolumeTimeIndex"),
        ({"movingVolume": None}, "--movingVolume"),
        ({"outputVolume": None}, "No output"),
    ],
)
def test_contradictions_are_refused(slicer: Driver, blob: Any, given: Any, named: str) -> None:
    usual = {"fixedVolume": blob, "movingVolume": blob, "outputVolume": NEW}
    assert named in slicer.refusal("CudaRegister", **usual | given)


def test_the_error_map_and_guides_equal_the_command_s(slicer: Driver, tmp_path: Path) -> None:
    scans = [data(f"hippocampus/{name}.nii.gz") for name in ("003", "004", "003_labels", "004_labels")]
    inputs = dict(zip(("fixedVolume", "movingVolume", "fixedGuideLabels", "movingGuideLabels"), scans, strict=True))
    outputs = {"errorMap": NEW, "outputTransform": NEW}
    files = slicer.run("CudaRegister", **inputs, **outputs, useSyN=True, linearStage="rigid").files
    options = ("--transform", "deformable", "--linear", "rigid", "--error-map", "--guide-labels", *scans[2:])
    command("register", *scans[:2], "-o", tmp_path / "command", *options)
    assert_same_image(files["errorMap"], sitk.ReadImage(tmp_path / "command" / "error.nii.gz"))
    judged = {"fixedVolume": scans[0], "movingVolume": scans[1], "initialTransform": files["outputTransform"]}
    assert "cannot hold a deformation" in slicer.refusal("CudaRegister", **judged, linearTransform=NEW)
