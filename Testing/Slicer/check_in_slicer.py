"""Each module, from Slicer's nodes to Slicer's nodes. Only './dev release' runs this: slicer-core is large."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pytest
import SimpleITK as sitk
import vtk
from driver import largest_gap
from slicer_logic import Application, mrml
from vtk.util.numpy_support import numpy_to_vtk, vtk_to_numpy

POSE = np.eye(4)
POSE[:3, :3] = np.reshape(sitk.Euler3DTransform((0, 0, 0), 0.2, -0.1, 0.3).GetMatrix(), (3, 3))
POSE[:3, 3] = 6, -4, 3
PLACE = np.array(
    [[0, -2, 0, 20], [1.44, 0, 1.44, -11], [-1.08, 0, 1.92, 5], [0, 0, 0, 1]]
)  # Oblique, from index to RAS.
POINTS = np.random.default_rng(0).uniform(-30, 30, (12, 3))


@pytest.fixture
def app(folder: Path, tmp_path: Path) -> Iterator[Application]:
    application = Application(folder, tmp_path)
    yield application
    application.close()


@pytest.fixture
def spots(blob: Any) -> Any:
    return sitk.GetArrayFromImage(blob)


def moved(matrix: Any, points: Any) -> Any:
    return points @ matrix[:3, :3].T + matrix[:3, 3]


INNER = moved(PLACE, np.random.default_rng(1).uniform(7, 14, (30, 3)))


def volume(app: Application, values: Any, place: Any = PLACE, kind: str = "ScalarVolume") -> Any:
    image = vtk.vtkImageData()
    image.SetDimensions(values.shape[::-1])
    image.GetPointData().SetScalars(numpy_to_vtk(values.ravel(), deep=True))
    node = app.new(kind)
    node.SetIJKToRASMatrix(mrml.util.vtkMatrixFromArray(place))
    node.SetAndObserveImageData(image)
    return node


def voxels(node: Any, place: Any = PLACE) -> Any:
    """The voxels of a volume that has to lie at `place`."""
    matrix = vtk.vtkMatrix4x4()
    node.GetIJKToRASMatrix(matrix)
    np.testing.assert_allclose(mrml.util.arrayFromVTKMatrix(matrix), place, atol=1e-5)
    return mrml.util.arrayFromVolume(node)


def landmarks(app: Application, points: Any, step: int = 1) -> Any:
    node = app.new("MarkupsFiducial")
    for row in range(len(points))[::step]:
        node.AddControlPoint(vtk.vtkVector3d(points[row]), f"point {row}")
    return node


def linear(app: Application, matrix: Any) -> Any:
    node = app.new("LinearTransform")
    node.SetMatrixTransformToParent(mrml.util.vtkMatrixFromArray(matrix))
    return node


def shown(node: Any, points: Any) -> Any:
    """Where Slicer shows these points of a node, under the node's transform."""
    transform = node.GetParentTransformNode().GetTransformToParent()
    return np.array([transform.TransformPoint(point) for point in points])


def segmentation(app: Application, labels: Any, place: Any) -> Any:
    node = app.new("Segmentation")
    node.CreateDefaultDisplayNodes()
    source = volume(app, labels, place, "LabelMapVolume")
    source.CreateDefaultDisplayNodes()
    assert mrml.vtkSlicerSegmentationsModuleLogic.ImportLabelmapToSegmentationNode(source, node)
    for row, name in enumerate(["rim", "core"]):
        node.GetSegmentation().GetNthSegment(row).SetName(name)
    return node


def test_smoothing_in_place(app: Application, spots: Any) -> None:
    node = volume(app, spots)
    app.run("CudaSmooth", inputVolume=node, outputVolume=node, sigma=3)
    image = sitk.GetImageFromArray(spots)
    image.SetSpacing(np.linalg.norm(PLACE[:3, :3], axis=0).tolist())
    expected = sitk.GetArrayFromImage(sitk.SmoothingRecursiveGaussian(image, 3))
    np.testing.assert_allclose(voxels(node), expected, atol=0.01 * spots.max())


def test_convolution(app: Application, spots: Any) -> None:
    kernel, output = volume(app, np.array([[[0, 0, 2]]], np.float32), np.eye(4)), app.new("ScalarVolume")
    app.run(
        "CudaConvolve", inputVolume=volume(app, spots), kernelVolume=kernel, outputVolume=output, boundary="periodic"
    )
    np.testing.assert_allclose(voxels(output), 2 * np.roll(spots, 1, axis=2), atol=1e-3)


@pytest.mark.parametrize(
    ("model", "output", "kind"),
    [
        ("useRigid", "linearTransform", "LinearTransform"),
        ("useSyN", "outputTransform", "Transform"),
        ("useBSpline", "bsplineTransform", "BSplineTransform"),
    ],
)
def test_registration_puts_the_moving_volume_in_place(
    app: Application, spots: Any, model: str, output: str, kind: str
) -> None:
    fixed, moving, warped = volume(app, spots), volume(app, spots, POSE @ PLACE), app.new("ScalarVolume")
    given = {model: True, output: app.new(kind), "outputVolume": warped}
    done = app.run("CudaRegister", fixedVolume=fixed, movingVolume=moving, **given)
    assert done.GetParameterAsString("verdict") == "aligned"
    assert largest_gap(shown(moving, moved(POSE, INNER)), INNER) < 0.2
    assert warped.GetParentTransformNode() is None
    np.testing.assert_allclose(voxels(warped)[2:-2, 2:-2, 2:-2], spots[2:-2, 2:-2, 2:-2], atol=0.05 * spots.max())

    # Slicer writes the transform again, in its own way.
    again = app.new("ScalarVolume")
    app.run(
        "CudaResample", inputVolume=moving, outputVolume=again, referenceVolume=fixed, transformationFile=given[output]
    )
    np.testing.assert_allclose(voxels(again), voxels(warped), atol=1e-3 * spots.max())


def test_registration_takes_a_start_guides_and_masks(app: Application, spots: Any) -> None:
    moving, errors = volume(app, spots, POSE @ PLACE), app.new("ScalarVolume")
    everywhere = np.ones(spots.shape, np.uint8)
    app.run(
        "CudaRegister",
        fixedVolume=volume(app, spots),
        movingVolume=moving,
        useSyN=True,
        initialTransform=linear(app, np.linalg.inv(POSE)),
        fixedLandmarks=landmarks(app, INNER),
        movingLandmarks=landmarks(app, moved(POSE, INNER)),
        maskProcessingMode="ROI",
        fixedBinaryVolume=volume(app, everywhere, PLACE, "LabelMapVolume"),
        movingBinaryVolume=volume(app, everywhere, POSE @ PLACE, "LabelMapVolume"),
        errorMap=errors,
        outputTransform=app.new("Transform"),
    )
    assert largest_gap(shown(moving, moved(POSE, INNER)), INNER) < 0.2
    assert 0 < np.median(voxels(errors)) < 4


@pytest.mark.parametrize("kind", ["ScalarVolume", "LabelMapVolume"])
def test_resampling_follows_a_transform_node(app: Application, spots: Any, kind: str) -> None:
    values, output = (spots // 50).astype(np.int16), app.new(kind)
    given = {"referenceVolume": volume(app, spots), "transformationFile": linear(app, np.linalg.inv(POSE))}
    app.run("CudaResample", inputVolume=volume(app, values, POSE @ PLACE, kind), outputVolume=output, **given)
    np.testing.assert_array_equal(voxels(output), values)


def test_an_origin_is_a_point_of_the_scene(app: Application, spots: Any) -> None:
    shifted, output = PLACE.copy(), app.new("ScalarVolume")
    shifted[:3, 3] += 2 * PLACE[:3, 0]
    origin = landmarks(app, [shifted[:3, 3]])
    app.run("CudaResample", inputVolume=volume(app, spots), outputVolume=output, outputImageOrigin=origin)
    np.testing.assert_allclose(voxels(output, shifted)[:, :, :-2], spots[:, :, 2:], atol=1e-3)


def test_resampling_keeps_a_segmentation(app: Application, spots: Any) -> None:
    labels, output, fixed = np.digitize(spots, [40, 100]).astype(np.uint8), app.new("Segmentation"), volume(app, spots)
    given = {"referenceVolume": fixed, "transformationFile": linear(app, np.linalg.inv(POSE))}
    app.run("CudaResample", inputVolume=segmentation(app, labels, POSE @ PLACE), outputVolume=output, **given)
    assert [output.GetSegmentation().GetNthSegment(row).GetName() for row in range(2)] == ["rim", "core"]
    exported = app.new("LabelMapVolume")
    assert mrml.vtkSlicerSegmentationsModuleLogic.ExportVisibleSegmentsToLabelmapNode(output, exported, fixed)
    np.testing.assert_array_equal(voxels(exported), labels)


def test_overlap_fills_a_table(app: Application, spots: Any) -> None:
    first, second = (spots > 40).astype(np.uint8), (spots > 80).astype(np.uint8)
    first_node, second_node = (volume(app, labels, PLACE, "LabelMapVolume") for labels in (first, second))
    table = app.new("Table")
    done = app.run("CudaLabelOverlap", firstLabels=first_node, secondLabels=second_node, outputTable=table)
    dice = pytest.approx(2 * second.sum() / (first.sum() + second.sum()), abs=1e-5)
    assert float(done.GetParameterAsString("dice")) == dice
    assert table.GetNumberOfRows() == 1
    assert float(table.GetCellText(0, table.GetColumnIndex("dice"))) == dice


def test_overlap_names_segments(app: Application, spots: Any) -> None:
    labels, table = np.digitize(spots, [40, 100]).astype(np.uint8), app.new("Table")
    first, second = (segmentation(app, labels, PLACE) for _ in range(2))
    app.run("CudaLabelOverlap", firstLabels=first, secondLabels=second, outputTable=table)
    rows = [[table.GetCellText(row, column) for column in (0, 1, table.GetColumnIndex("dice"))] for row in range(2)]
    assert rows == [["rim", "rim", "1"], ["core", "core", "1"]]


def test_landmarks_pair_by_name(app: Application) -> None:
    moving, output = landmarks(app, moved(POSE, POINTS), step=-1), app.new("MarkupsFiducial")
    given = {"outputTransform": app.new("Transform"), "outputLandmarks": output}
    app.run("CudaAlignLandmarks", fixedLandmarks=landmarks(app, POINTS), movingLandmarks=moving, **given)
    assert largest_gap(shown(moving, moved(POSE, POINTS)), POINTS) < 1e-4
    assert largest_gap(mrml.util.arrayFromMarkupsControlPoints(output, world=True), POINTS[::-1]) < 1e-4
    assert output.GetNthControlPointLabel(0) == "point 11"


def test_surfaces(app: Application) -> None:
    sphere = vtk.vtkSphereSource(radius=1, theta_resolution=20, phi_resolution=20)
    sphere.Update()
    x, y, z = vtk_to_numpy(sphere.GetOutput().GetPoints().GetData()).T
    points = np.stack([40 * x + 9 * y * y, 25 * y + 8 * z * z, 15 * z + 10 * x * y + 6 * x * x], axis=1)

    def model(vertices: Any) -> Any:
        surface = vtk.vtkPolyData()
        surface.DeepCopy(sphere.GetOutput())
        surface.GetPointData().Initialize()
        surface.GetPoints().SetData(numpy_to_vtk(vertices, deep=True))
        node = app.new("Model")
        node.SetAndObservePolyData(surface)
        return node

    moving, output = model(moved(POSE, points)), app.new("Model")
    given = {"outputTransform": app.new("Transform"), "outputModel": output}
    app.run("CudaAlignSurfaces", fixedModel=model(points), movingModel=moving, **given)
    assert largest_gap(shown(moving, moved(POSE, points)), points) < 0.1
    assert largest_gap(mrml.util.arrayFromModelPoints(output), points) < 0.1
    assert output.GetParentTransformNode() is None
    assert output.GetPolyData().GetNumberOfPolys() == sphere.GetOutput().GetNumberOfPolys()


def test_a_doubtful_result_is_loaded_with_its_reasons(app: Application) -> None:
    first, second = np.random.default_rng(4).normal(0, 30, (2, 40, 3))
    fixed, moving = (landmarks(app, points) for points in (first, second))
    done = app.run(
        "CudaAlignLandmarks", fixedLandmarks=fixed, movingLandmarks=moving, outputTransform=app.new("Transform")
    )
    assert done.GetParameterAsString("verdict") == "doubtful"
    assert done.GetParameterAsString("reasons") and done.GetParameterAsString("reasons") in done.GetErrorText()
    assert largest_gap(shown(moving, second), second) > 1


def test_a_refusal_shows_its_sentence_and_keeps_the_output(app: Application, spots: Any) -> None:
    fixed, output = volume(app, spots), volume(app, spots)
    done = app.attempt("CudaRegister", fixedVolume=fixed, movingVolume=fixed, outputVolume=output, histogramMatch=True)
    assert done.GetStatusString() == "Completed with errors"
    assert "--histogramMatch" in done.GetErrorText()
    np.testing.assert_array_equal(voxels(output), spots)
