"""The registration classes find moves that are known."""

import json
from pathlib import Path
from typing import Any

import itk
import numpy as np
import pytest
from itk_scenes import CORE_BACKENDS, PIXELS, Array, blobs, displacement, image_of, noise, translation

SHAPES = {2: (90, 100), 3: (36, 40, 44)}
SHIFT = np.array([3.4, -2.2, 1.3])


@pytest.mark.parametrize("pixel", PIXELS)
@pytest.mark.parametrize("dimension", [2, 3])
def test_image_registration(dimension: int, pixel: Any) -> None:
    shape, shift = SHAPES[dimension], SHIFT[:dimension]
    fixed, moving = (image_of(blobs(shape, s).astype(pixel), 2) for s in (0, shift))
    registration = itk.CudaImageRegistrationFilter[type(fixed), type(moving)].New(
        fixed_image=fixed, moving_image=moving, transform_model="translation", metric="mse", pose_search=False
    )
    registration.Update()
    np.testing.assert_allclose(displacement(registration.GetTransform(), shape), 2 * shift, atol=0.2)
    np.testing.assert_allclose(displacement(registration.GetInverseTransform(), shape), -2 * shift, atol=0.2)
    assert not registration.GetDoubtful(), registration.GetVerdict()
    assert json.loads(registration.GetReport())["backend"] in CORE_BACKENDS


@pytest.mark.parametrize("model", ["rigid", "deformable"])
def test_stock_itk_writes_reads_and_applies_the_result(model: str, tmp_path: Path) -> None:
    fixed, moving = (image_of(blobs(SHAPES[3], s).astype(np.float32), 2) for s in (0, SHIFT))
    warped, transform, _ = itk.cuda_image_registration_filter(
        fixed, moving, transform_model=model, initial_transform=translation([4, -3, 1]), default_pixel_value=0
    )
    itk.transformwrite([transform], str(tmp_path / "transform.h5"))
    (read,) = itk.transformread(str(tmp_path / "transform.h5"))
    stock = itk.resample_image_filter(moving, transform=read, reference_image=fixed, use_reference_image=True)
    np.testing.assert_allclose(warped, stock, atol=0.01)
    assert np.corrcoef(np.ravel(warped), np.ravel(fixed))[0, 1] > 0.995


def test_the_function_warns_of_a_doubtful_alignment() -> None:
    with pytest.warns(RuntimeWarning, match="(?i)doubtful"):
        itk.cuda_image_registration_filter(image_of(blobs(SHAPES[2]).astype(np.float32)), noise(2, np.float32))


@pytest.mark.parametrize("pixel", PIXELS)
@pytest.mark.parametrize("dimension", [2, 3])
def test_motion_correction(dimension: int, pixel: Any) -> None:
    shape = SHAPES[dimension]
    shifts = np.outer([0, 0.2, -0.3], SHIFT[:dimension])
    series = image_of(np.stack([blobs(shape, shift) for shift in shifts]).astype(pixel), 2)
    correction = itk.CudaMotionCorrectionImageFilter.New(series, reference_volume=0, interpolation="bspline")
    correction.Update()
    for volume, shift in enumerate(shifts):
        np.testing.assert_allclose(displacement(correction.GetTransform(volume), shape[::-1]), 2 * shift, atol=0.1)
    corrected = itk.array_from_image(correction.GetOutput()).astype(float)
    assert np.abs(corrected - corrected[0]).mean() < 0.5
    assert len(correction.GetMotionTable().splitlines()) == 1 + len(shifts)


def points_of(kind: Any, points: Array) -> Any:
    result = kind.New()
    result.SetPoints(itk.vector_container_from_array(points.astype(np.float32).ravel()))
    return result


def cloud(dimension: int) -> Array:
    return np.asarray(np.random.default_rng(6).gamma(2, [9, 5, 3][:dimension], (400, dimension)))


@pytest.mark.parametrize("method", ["em-icp", "softassign"])
@pytest.mark.parametrize("key", itk.CudaPointSetRegistrationFilter.keys(), ids=lambda key: key[0].__name__)
def test_point_set_registration(key: Any, method: str) -> None:
    dimension = itk.template(key[0])[1][1]
    points, shift = cloud(dimension), SHIFT[:dimension]
    fixed, moving = points_of(key[0], points), points_of(key[0], points[::-1] + shift)
    aligned, transform, inverse = itk.cuda_point_set_registration_filter(
        fixed, moving, method=method, pose_search=False
    )
    assert type(aligned) is key[0]
    np.testing.assert_allclose(itk.array_from_vector_container(aligned.GetPoints()), points[::-1], atol=0.05)
    np.testing.assert_allclose(displacement(transform, points[0]), shift, atol=0.05)
    np.testing.assert_allclose(displacement(inverse, points[0]), -shift, atol=0.05)


def test_point_set_registration_takes_starts_and_covariances() -> None:
    kind, far = itk.PointSet[itk.F, 3], np.array([500.0, 0, 0])
    registration = itk.CudaPointSetRegistrationFilter[kind].New(
        fixed_point_set=points_of(kind, cloud(3)), moving_point_set=points_of(kind, cloud(3) + far), pose_search=False
    )
    registration.SetMoreStarts([translation(far + 1)])
    registration.SetDistance("mahalanobis")
    registration.SetMovingCovariances(np.diag([1.0, 2, 3]))
    registration.Update()
    np.testing.assert_array_equal(registration.GetMovingCovariances(), [np.diag([1.0, 2, 3])])
    np.testing.assert_allclose(displacement(registration.GetTransform(), [0, 0, 0]), far, atol=0.05)
    for wrong in ([translation([1, 2])], [None], [3], 3):
        with pytest.raises(TypeError, match="starts"):
            registration.SetMoreStarts(wrong)
    with pytest.raises(ValueError, match="covariances have 2 rows"):
        registration.SetFixedCovariances(np.eye(2))


@pytest.mark.parametrize("key", itk.CudaMahalanobisPointSetToPointSetMetricv4.keys(), ids=lambda key: key[0].__name__)
def test_point_set_metric(key: Any) -> None:
    dimension = itk.template(key[0])[1][1]
    fixed, moving = cloud(dimension)[:150], cloud(dimension)[150:]
    variances = np.array([1.0, 4, 0.5])[:dimension]
    metric = itk.CudaMahalanobisPointSetToPointSetMetricv4[key].New(
        fixed_point_set=points_of(key[0], fixed),
        moving_point_set=points_of(key[0], moving),
        moving_transform=translation([0] * dimension),
        moving_covariances=np.diag(variances),
    )
    metric.Initialize()
    nearest = ((fixed[:, None] - moving) ** 2 / variances).sum(axis=-1).min(axis=1)
    assert metric.GetValue() == pytest.approx(nearest.mean(), rel=1e-4)
    assert metric.GetBackendUsed() in CORE_BACKENDS
