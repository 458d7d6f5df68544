"""Resampling, smoothing, convolution and label overlap."""

import csv
import math
from pathlib import Path
from typing import Any

import numpy as np
import pytest
import SimpleITK as sitk
from driver import NEW, Driver, assert_same_image, command, data, execute, largest_gap, mapped, voxels

TURN = sitk.Euler3DTransform((0, 30, 20), 0.1, -0.05, 0.2, (1.5, -1, 0.5))
MATRIX = [0.9, 0.1, 0, -0.1, 1.1, 0.05, 0, 0.02, 1]
SHIFT = [1.3, -2.1, 0.7]
TENSOR_HEADER = b"""NRRD0005
type: float
dimension: 4
space: left-posterior-superior
sizes: 9 2 2 2
space directions: none (1,0,0) (0,1,0) (0,0,1)
kinds: 3D-matrix domain domain domain
endian: little
encoding: raw
space origin: (0,0,0)
measurement frame: (1,0,0) (0,1,0) (0,0,1)

"""


def assert_resamples(slicer: Driver, image: Any, expected: Any, **given: Any) -> None:
    outcome = slicer.run("CudaResample", inputVolume=image, outputVolume=NEW, **given)
    assert voxels(expected).std() > 1
    assert_same_image(outcome.files["outputVolume"], expected, 1e-5 * np.abs(voxels(expected)).max())


def centre(image: Any) -> Any:
    return image.TransformContinuousIndexToPhysicalPoint([(size - 1) / 2 for size in image.GetSize()])


def rows(path: Path) -> dict[tuple[str, str], dict[str, str]]:
    return {(row["label_a"], row["label_b"]): row for row in csv.DictReader(path.read_text().splitlines())}


def test_resamples_a_scan_onto_another(slicer: Driver, tmp_path: Path) -> None:
    flair, t1 = sitk.ReadImage(data("head/flair.nii.gz")), sitk.ReadImage(data("head/t1.nii.gz"))
    given = {"inputVolume": flair, "referenceVolume": t1, "transformationFile": TURN, "outputVolume": NEW}
    files = slicer.run("CudaResample", **given).files
    assert_same_image(files["outputVolume"], sitk.Resample(flair, t1, TURN), 1)  # ITK truncates.
    options = ["--reference", files["referenceVolume"], "--transform", files["transformationFile"]]
    command("resample", files["inputVolume"], *options, "-o", tmp_path / "command.nrrd")
    assert_same_image(files["outputVolume"], tmp_path / "command.nrrd")


@pytest.mark.parametrize(
    ("given", "interpolator"),
    [
        ({"interpolationType": "nn"}, sitk.sitkNearestNeighbor),
        ({"interpolationType": "bs"}, sitk.sitkBSpline),
        ({"interpolationType": "bs", "splineOrder": 5}, sitk.sitkBSpline5),
    ],
)
def test_interpolations(slicer: Driver, blob: Any, given: Any, interpolator: int) -> None:
    expected = sitk.Resample(blob, TURN, interpolator, -3)
    assert_resamples(slicer, blob, expected, transformationFile=TURN, defaultPixelValue=-3, **given)


@pytest.mark.parametrize("letter", "hcwlb")
def test_sinc_windows(slicer: Driver, letter: str) -> None:
    impulse = sitk.Image([12, 9, 9], sitk.sitkFloat32)
    impulse[6, 4, 4] = 1
    given = {"interpolationType": "ws", "windowFunction": letter, "transformMatrix": [*np.eye(3).ravel(), 0.3, 0, 0]}
    found = voxels(slicer.run("CudaResample", inputVolume=impulse, outputVolume=NEW, **given).files["outputVolume"])
    x = np.arange(12) + 0.3 - 6
    window = {
        "h": 0.54 + 0.46 * np.cos(np.pi * x / 3),
        "c": np.cos(np.pi * x / 6),
        "w": 1 - (x / 3) ** 2,
        "l": np.sinc(x / 3),
        "b": 0.42 + 0.5 * np.cos(np.pi * x / 3) + 0.08 * np.cos(2 * np.pi * x / 3),
    }[letter]
    np.testing.assert_allclose(found[4, 4], np.sinc(x) * window * (np.abs(x) < 3), atol=1e-5)


def test_each_grid_setting_replaces_only_its_own(slicer: Driver, blob: Any) -> None:
    expected = sitk.Resample(
        blob, blob.GetSize(), sitk.Transform(), sitk.sitkLinear, blob.GetOrigin(), (1.1, 1.3, 1.7), blob.GetDirection()
    )
    assert_resamples(slicer, blob, expected, outputImageSpacing=(1.1, 1.3, 1.7))
    origin, direction = (-18.2, 9.1, 6.3), TURN.GetMatrix()
    expected = sitk.Resample(
        blob, (15, 17, 19), sitk.Transform(), sitk.sitkLinear, origin, blob.GetSpacing(), direction
    )
    assert_resamples(
        slicer, blob, expected, outputImageSize=(15, 17, 19), outputImageOrigin=origin, directionMatrix=direction
    )


def test_the_manual_matrix(slicer: Driver, blob: Any) -> None:
    reference = blob[4:, :20, 2:]
    cases: list[tuple[Any, dict[str, Any]]] = [
        ((-3, 30, 20), {"rotationPoint": (-3, 30, 20)}),
        (centre(blob), {"centeredTransform": True}),
        (centre(reference), {"centeredTransform": True, "imageCenter": "output", "inverseITKTransformation": True}),
    ]
    for about, given in cases:
        transform = sitk.AffineTransform(MATRIX, SHIFT, about)
        expected = sitk.Resample(blob, reference, transform.GetInverse() if "imageCenter" in given else transform)
        assert_resamples(slicer, blob, expected, referenceVolume=reference, transformMatrix=MATRIX + SHIFT, **given)


def test_a_transform_in_ras(slicer: Driver, blob: Any) -> None:
    flip = sitk.ScaleTransform(3, (-1, -1, 1))
    in_ras = sitk.AffineTransform(MATRIX, SHIFT, (3, -30, 20))
    expected = sitk.Resample(blob, blob[2:, :, :], sitk.CompositeTransform([flip, in_ras, flip]))
    assert_resamples(slicer, blob, expected, referenceVolume=blob[2:, :, :], transformationFile=in_ras, space=True)


@pytest.mark.parametrize("kind", ["displacement", "h-Field"])
def test_a_field_acts_before_the_transform(slicer: Driver, blob: Any, kind: str) -> None:
    indices = np.moveaxis(np.mgrid[:20, :26, :24][::-1], 0, -1)
    steps = np.sin(indices[..., ::-1] / 5 + 1)
    shifts = (steps * blob.GetSpacing()) @ np.reshape(blob.GetDirection(), (3, 3)).T
    field, displacements = (
        sitk.GetImageFromArray(values, isVector=True)
        for values in (indices + steps if kind == "h-Field" else shifts, shifts)
    )
    field.CopyInformation(blob)
    displacements.CopyInformation(blob)
    expected = sitk.Resample(blob, sitk.CompositeTransform([TURN, sitk.DisplacementFieldTransform(displacements)]))
    assert_resamples(slicer, blob, expected, deffield=field, typeOfField=kind, transformationFile=TURN)


def test_the_inverse_of_a_warp(slicer: Driver, blob: Any) -> None:
    """An image of its own coordinates shows where each output voxel came from."""
    places = sitk.PhysicalPointSource(sitk.sitkVectorFloat64, blob.GetSize(), blob.GetOrigin(), blob.GetSpacing())
    spline = sitk.BSplineTransformInitializer(places, (2, 2, 2))
    spline.SetParameters(np.random.default_rng(7).uniform(-3, 3, spline.GetNumberOfParameters()))
    given = {
        "transformationFile": spline,
        "inverseITKTransformation": True,
        "referenceVolume": places[6:-6, 6:-6, 6:-6],
    }
    sources = voxels(slicer.run("CudaResample", inputVolume=places, outputVolume=NEW, **given).files["outputVolume"])
    targets = voxels(given["referenceVolume"]).reshape(-1, 3)
    assert largest_gap(sources.reshape(-1, 3), targets) > 0.5
    assert largest_gap(mapped(spline, sources.reshape(-1, 3)), targets) < 0.1


def test_short_flags_and_a_vector_volume(slicer: Driver, blob: Any, tmp_path: Path) -> None:
    vectors = sitk.Compose(blob, -blob)
    sitk.WriteImage(vectors, tmp_path / "in.mha")
    sitk.WriteTransform(TURN, str(tmp_path / "turn.tfm"))
    flags = ["-f", tmp_path / "turn.tfm", "-b", "-i", "nn", "-p", -1000, "-n", 1, "-t", "rt", "-R", tmp_path / "in.mha"]
    done = execute(slicer.folder / "CudaResample", tmp_path / "in.mha", tmp_path / "out.mha", *flags)
    assert (done.returncode, done.stderr) == (0, "")
    assert_same_image(tmp_path / "out.mha", sitk.Resample(vectors, TURN.GetInverse(), sitk.sitkNearestNeighbor, -1000))


def test_a_segmentation_keeps_its_labels_and_names(slicer: Driver, tmp_path: Path) -> None:
    source = data("ordinary/slicer/SegmentationOverlapping.seg.nrrd")
    files = slicer.run("CudaResample", inputVolume=source, transformationFile=TURN, outputVolume=NEW).files
    before, after = sitk.ReadImage(source), sitk.ReadImage(files["outputVolume"])
    assert after.GetMetaData("Segment1_Name") == before.GetMetaData("Segment1_Name")
    command("resample", source, "--transform", files["transformationFile"], "-o", tmp_path / "command.seg.nrrd")
    assert_same_image(files["outputVolume"], tmp_path / "command.seg.nrrd")


def test_a_segmentation_is_edited_on_its_new_grid(slicer: Driver, blob: Any) -> None:
    source = data("ordinary/slicer/Segmentation.seg.nrrd")
    moved = slicer.run("CudaResample", inputVolume=source, referenceVolume=blob, outputVolume=NEW).files["outputVolume"]
    others = set()
    for image in (sitk.ReadImage(source), sitk.ReadImage(moved)):  # Slicer wrote the first, so it checks this reading.
        before, entry = image.GetMetaData("Segmentation_ConversionParameters").split("Reference image geometry|")
        grid, after = entry.split(";|", 1)
        others.add((before, after))
        matrix, extent = np.split(np.array(grid.split(";"), float), [16])
        assert list(extent) == [end for size in image.GetSize() for end in (0, size - 1)]
        for index in np.ndindex(2, 2, 2):
            expected = np.multiply([*image.TransformIndexToPhysicalPoint(index), 1], [-1, -1, 1, 1])
            np.testing.assert_allclose(matrix.reshape(4, 4) @ [*index, 1], expected, atol=1e-9)
    assert len(others) == 1


def test_what_resampling_cannot_do_is_refused(slicer: Driver, blob: Any, tmp_path: Path) -> None:
    inverted = tmp_path / "inverted.tfm"
    sitk.WriteTransform(sitk.BSplineTransformInitializer(blob), str(inverted))
    inverted.write_text(inverted.read_text().replace("BSplineTransform", "InverseBSplineTransform"))
    diffusion = sitk.Compose(blob, blob)
    diffusion.SetMetaData("DWMRI_b-value", "1000")
    tensors = tmp_path / "tensors.nrrd"
    tensors.write_bytes(TENSOR_HEADER + bytes(9 * 8 * 4))
    cases: list[tuple[dict[str, Any], str]] = [
        ({"inputVolume": diffusion}, "diffusion"),
        ({"inputVolume": tensors}, "diffusion"),
        ({"transformationFile": inverted}, "Slicer has inverted"),
        ({"transformationFile": TURN, "centeredTransform": True}, "--centered_transform"),
        ({"transformMatrix": MATRIX}, "--transform_matrix"),
        ({"outputImageSize": (1e6, 1e6, 1e6)}, "--size"),
        ({"outputImageSpacing": (1, 0, 1)}, "--spacing"),
        ({"deffield": blob}, "displacement field"),
        ({"inputVolume": blob > 9, "defaultPixelValue": -1}, "--default_pixel_value"),
    ]
    for given, named in cases:
        assert named in slicer.refusal("CudaResample", **{"inputVolume": blob, "outputVolume": NEW} | given)


def test_smooths_a_scan_in_its_own_type(slicer: Driver, tmp_path: Path) -> None:
    t1 = sitk.ReadImage(data("head/t1.nii.gz"))
    files = slicer.run("CudaSmooth", inputVolume=t1, outputVolume=NEW, sigma=3).files
    command("smooth", files["inputVolume"], "--sigma", 3, "--output-type", "uint16", "-o", tmp_path / "command.nrrd")
    assert_same_image(files["outputVolume"], tmp_path / "command.nrrd")
    recursive = sitk.SmoothingRecursiveGaussian(t1, 3)
    print(
        "share of the peak:", np.abs(voxels(files["outputVolume"]) - voxels(recursive)).max() / voxels(recursive).max()
    )
    # The recursive filter only approximates a Gaussian.
    assert_same_image(files["outputVolume"], sitk.Cast(recursive, t1.GetPixelID()), 0.01 * voxels(recursive).max())


def test_convolves_a_scan(slicer: Driver, tmp_path: Path) -> None:
    scan = sitk.ReadImage(data("hippocampus/001.nii.gz"))
    kernel = sitk.GetImageFromArray(np.random.default_rng(3).random((3, 5, 7), np.float32))
    given = {"boundary": "periodic", "normalize": True}
    files = slicer.run("CudaConvolve", inputVolume=scan, kernelVolume=kernel, outputVolume=NEW, **given).files
    expected = sitk.Convolution(
        sitk.Cast(scan, sitk.sitkFloat32), kernel, True, sitk.ConvolutionImageFilter.PERIODIC_PAD
    )
    assert_same_image(files["outputVolume"], expected, 1e-5 * voxels(expected).max())
    options = ["--boundary", "periodic", "--normalize", "-o", tmp_path / "command.nrrd"]
    command("convolve", files["inputVolume"], files["kernelVolume"], *options)
    assert_same_image(files["outputVolume"], tmp_path / "command.nrrd")


def test_overlap_of_two_brains(slicer: Driver, tmp_path: Path) -> None:
    first, second = (
        sitk.ReadImage(data(f"brains/{n}_labels.nii.gz"), sitk.sitkUInt8)[::2, ::2, ::2] for n in ("01", "03")
    )
    second.CopyInformation(first)
    outcome = slicer.run("CudaLabelOverlap", firstLabels=first, secondLabels=second, outputTable=NEW)
    files = outcome.files
    measures = sitk.LabelOverlapMeasuresImageFilter()
    measures.Execute(first, second)
    assert outcome.returned == pytest.approx(
        {"dice": measures.GetDiceCoefficient(), "jaccard": measures.GetJaccardCoefficient()}
    )
    assert float(rows(files["outputTable"])["2", "2"]["dice"]) == pytest.approx(measures.GetDiceCoefficient(2))
    command("overlap", files["firstLabels"], files["secondLabels"], "-o", tmp_path / "command.csv")
    assert files["outputTable"].read_text() == (tmp_path / "command.csv").read_text()


def test_overlap_counts_what_lies_beyond_the_other_grid(slicer: Driver, blob: Any) -> None:
    labels = blob > 20
    left, right = labels[:14, :, :], sitk.PermuteAxes(labels[10:, :, :], (2, 0, 1))
    outcome = slicer.run("CudaLabelOverlap", firstLabels=left, secondLabels=right, outputTable=NEW)
    shared = voxels(labels[10:14, :, :]).sum()
    assert int(rows(outcome.files["outputTable"])["1", "1"]["intersection"]) == shared
    assert outcome.returned["dice"] == pytest.approx(2 * shared / (voxels(left).sum() + voxels(right).sum()))


def test_overlap_names_segments(slicer: Driver) -> None:
    first, second = (data(f"ordinary/slicer/Segmentation{kind}.seg.nrrd") for kind in ("", "Overlapping"))
    outcome = slicer.run("CudaLabelOverlap", firstLabels=first, secondLabels=second, outputTable=NEW)
    name = sitk.ReadImage(first).GetMetaData("Segment0_Name")
    assert (name, name) in rows(outcome.files["outputTable"])
    assert math.isnan(outcome.returned["dice"])
