"""The filters that count and measure, against NumPy."""

from typing import Any

import itk
import numpy as np
import pytest
from itk_scenes import CORE_BACKENDS, PIXELS, image_of, noise


@pytest.mark.parametrize("pixel", PIXELS)
@pytest.mark.parametrize("dimension", [2, 3])
def test_joint_histogram(dimension: int, pixel: Any) -> None:
    first, second = noise(dimension, pixel, 1), noise(dimension, pixel, 2)
    joint = itk.CudaJointHistogramImageFilter.New(first, second)
    joint.SetNumberOfBins([8, 4])
    for image in (0, 1):
        joint.SetRange(image, 0, 256)
    joint.Update()
    counts, edges, _ = np.histogram2d(np.ravel(first), np.ravel(second), (8, 4), [(0, 256), (0, 256)])
    np.testing.assert_array_equal(itk.array_from_image(joint.GetOutput()), counts.T)
    np.testing.assert_array_equal(joint.GetEdges(0), edges)
    share = counts / counts.sum()
    independent = np.outer(share.sum(axis=1), share.sum(axis=0))
    seen = share > 0
    assert joint.GetMutualInformation() == pytest.approx((share[seen] * np.log(share[seen] / independent[seen])).sum())
    assert joint.GetBackendUsed() in CORE_BACKENDS


@pytest.mark.parametrize("pixel", [np.uint8, np.int16, np.uint16, np.uint32, np.uint64])
@pytest.mark.parametrize("dimension", [2, 3])
def test_label_overlap(dimension: int, pixel: Any) -> None:
    a, b = (3 * np.random.default_rng(seed).integers(0, 4, (5, 8, 9)[-dimension:]).astype(pixel) for seed in (1, 2))
    overlap = itk.CudaLabelOverlapImageFilter.New(image_of(a), target_image=image_of(b))
    overlap.Update()
    labels = [0, 3, 6, 9]
    assert list(overlap.GetSourceLabels()) == list(overlap.GetTargetLabels()) == labels
    shared = np.array([[((a == i) & (b == j)).sum() for j in labels] for i in labels])
    np.testing.assert_array_equal(itk.array_from_image(overlap.GetOutput()), shared)
    assert overlap.GetDiceCoefficient(6) == pytest.approx(2 * shared[2, 2] / ((a == 6).sum() + (b == 6).sum()))
    pooled = 2 * np.trace(shared[1:, 1:]) / ((a > 0).sum() + (b > 0).sum())
    assert overlap.GetDiceCoefficient() == pytest.approx(pooled)


@pytest.mark.parametrize("pixel", [np.uint8, np.int16, np.uint16])
@pytest.mark.parametrize("dimension", [2, 3])
def test_set_intersection(dimension: int, pixel: Any) -> None:
    sets = noise(dimension, pixel, high=2)
    rows = itk.array_from_image(sets).reshape(sets.shape[0], -1).astype(int)
    counts = rows @ rows.T
    np.testing.assert_array_equal(itk.cuda_set_intersection_image_filter(sets), counts)
    dice = itk.cuda_set_intersection_image_filter(sets, measure="dice", ttype=(type(sets), itk.Image[itk.F, 2]))
    np.testing.assert_allclose(dice, 2 * counts / np.add.outer(rows.sum(axis=1), rows.sum(axis=1)), rtol=1e-6)


@pytest.mark.parametrize("key", itk.CudaMahalanobisDistanceImageFilter.keys(), ids=lambda key: key[0].__name__)
def test_mahalanobis_distance(key: Any) -> None:
    image = key[0].New()
    image.SetRegions([7] * image.GetImageDimension())
    if hasattr(image, "SetVectorLength"):
        image.SetVectorLength(4)
    image.Allocate()
    pixels = itk.array_view_from_image(image)
    pixels[:] = np.random.default_rng(5).uniform(0, 200, pixels.shape)
    samples = pixels.reshape(-1, image.GetNumberOfComponentsPerPixel()).astype(float)
    mean, covariance = samples.mean(axis=0), np.atleast_2d(np.cov(samples.T))
    expected = np.sqrt(np.einsum("ij,jk,ik->i", samples - mean, np.linalg.inv(covariance), samples - mean))

    distance = itk.CudaMahalanobisDistanceImageFilter[key].New(image)
    distance.Update()
    np.testing.assert_allclose(np.ravel(distance.GetOutput()), expected, rtol=0, atol=1e-5 * expected.max())
    np.testing.assert_allclose(distance.GetDistribution()["covariance"], covariance, atol=1e-5 * covariance.max())
    assert distance.GetDistribution()["count"] == len(samples)

    distance.SetMean(mean.tolist())
    distance.SetCovariance(4 * covariance)
    distance.Update()
    np.testing.assert_array_equal(distance.GetCovariance(), 4 * covariance)
    np.testing.assert_allclose(np.ravel(distance.GetOutput()), expected / 2, rtol=0, atol=1e-5 * expected.max())


@pytest.mark.parametrize("wrong", [[1, 2, 3], np.ones((2, 3)), np.ones((2, 2, 2)), "text", None, [[1, 2], [3]]])
def test_a_covariance_of_the_wrong_kind_is_refused(wrong: Any) -> None:
    distance = itk.CudaMahalanobisDistanceImageFilter.New(noise(2, np.float32))
    with pytest.raises((TypeError, ValueError), match="covariance"):
        distance.SetCovariance(wrong)
