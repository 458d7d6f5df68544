"""The classes that replace ITK's give the answers of the official wheel's."""

from typing import Any

import itk
import numpy as np
import pytest
from itk_scenes import (
    CORE_BACKENDS,
    PIXELS,
    assert_like_stock,
    blobs,
    classes_run_in_core,
    image_of,
    noise,
    translation,
)

METRICS = ["MattesMutualInformation", "MeanSquares", "Correlation", "ANTSNeighborhoodCorrelation"]


def turned(dimension: int) -> Any:
    transform = itk.AffineTransform[itk.D, dimension].New()
    transform.Rotate(0, 1, 0.13)
    transform.Translate([1.3] * dimension)
    return transform


@pytest.mark.parametrize("pixel", PIXELS)
@pytest.mark.parametrize("dimension", [2, 3])
@pytest.mark.parametrize(
    "name", ["Convolution", "FFTConvolution", "DiscreteGaussian", "SmoothingRecursiveGaussian", "Resample"]
)
def test_filter_matches_stock(name: str, dimension: int, pixel: Any) -> None:
    image = noise(dimension, pixel)
    kernel = image_of(np.random.default_rng(2).uniform(1, 9, (3,) * dimension).astype(pixel), 1.5)
    settings: dict[str, dict[str, Any]] = {
        "Convolution": {"kernel_image": kernel, "normalize": True},
        "FFTConvolution": {"kernel_image": kernel, "normalize": True},
        "DiscreteGaussian": {"variance": 4.0},
        "SmoothingRecursiveGaussian": {"sigma": 2.5},
        "Resample": {"transform": turned(dimension), "reference_image": image, "use_reference_image": True},
    }
    ours, stock = (
        getattr(itk, f"{prefix}{name}ImageFilter")[type(image), type(image)].New(image, **settings[name])
        for prefix in ("Cuda", "")
    )
    ours.Update()
    stock.Update()
    assert isinstance(ours, type(stock))
    assert (ours.GetBackendUsed() in CORE_BACKENDS, ours.GetFallbackReason()) == (True, "")
    assert_like_stock(ours.GetOutput(), stock.GetOutput(), dimension if name == "DiscreteGaussian" else 1)


@pytest.mark.parametrize("pixel", PIXELS)
@pytest.mark.parametrize("dimension", [2, 3])
def test_histogram_matches_stock(dimension: int, pixel: Any) -> None:
    image = noise(dimension, pixel)
    counts = []
    for template in (itk.ImageToHistogramFilter, itk.CudaImageToHistogramFilter):
        histogram = template[type(image)].New(image, auto_minimum_maximum=True)
        histogram.SetHistogramSize([17])
        histogram.Update()
        counts.append([histogram.GetOutput().GetFrequency(i) for i in range(17)])
    assert histogram.GetBackendUsed() in CORE_BACKENDS
    assert counts[0] == counts[1] and sum(counts[1]) == np.prod(image.shape)


@pytest.mark.parametrize("pixel", [np.float32, np.float64])
@pytest.mark.parametrize("dimension", [2, 3])
@pytest.mark.parametrize("name", METRICS)
def test_metric_matches_stock(name: str, dimension: int, pixel: Any) -> None:
    shape, random = (20, 22, 24)[-dimension:], np.random.default_rng(3)
    fixed, moving = (image_of((blobs(shape, s) + random.uniform(0, 9, shape)).astype(pixel)) for s in (0, 1.2))
    results = []
    for prefix in ("", "Cuda"):
        metric = getattr(itk, f"{prefix}{name}ImageToImageMetricv4")[type(fixed), type(moving)].New(
            fixed_image=fixed, moving_image=moving, moving_transform=translation([0.3] * dimension)
        )
        metric.Initialize()
        derivative = itk.Array[itk.D](dimension)
        metric.GetDerivative(derivative)
        results.append((metric.GetValue(), np.array([derivative[i] for i in range(dimension)])))
    assert metric.GetBackendUsed() in CORE_BACKENDS
    assert results[1][0] == pytest.approx(results[0][0], rel=1e-5)
    np.testing.assert_allclose(results[1][1], results[0][1], rtol=0, atol=1e-4 * np.abs(results[0][1]).max())


@pytest.mark.parametrize("name", ["NearestNeighbor", "Linear", "BSpline"])
def test_snake_case_resampling_takes_stock_interpolators(name: str) -> None:
    image = noise(3, np.float32)
    settings = {
        "transform": turned(3),
        "interpolator": getattr(itk, f"{name}InterpolateImageFunction").New(image),
        "size": [20, 16, 9],
        "output_spacing": [1.1, 1.2, 1.3],
    }
    itk.CudaExecutionLog.Clear()
    ours = itk.cuda_resample_image_filter(image, **settings)
    assert classes_run_in_core() == {"CudaResampleImageFilter"}
    assert_like_stock(ours, itk.resample_image_filter(image, **settings))


def test_resampling_takes_a_composite_with_a_spline_and_a_field() -> None:
    image, random = noise(3, np.float32), np.random.default_rng(3)
    spline = itk.BSplineTransform[itk.D, 3, 3].New(transform_domain_physical_dimensions=[[40.0] * 3])
    parameters = spline.GetParameters()
    for i in range(parameters.GetSize()):
        parameters[i] = random.uniform(-2, 2)
    spline.SetParametersByValue(parameters)
    field = itk.Image[itk.Vector[itk.D, 3], 3].New()
    field.SetRegions([9] * 3)
    field.Allocate()
    for index in np.ndindex(9, 9, 9):
        field.SetPixel(index, random.uniform(-1, 1, 3).tolist())
    field.SetSpacing([5.0] * 3)
    chain = itk.CompositeTransform[itk.D, 3].New()
    for link in (turned(3), spline, itk.DisplacementFieldTransform[itk.D, 3].New(displacement_field=field)):
        chain.AddTransform(link)
    settings = {"transform": chain, "reference_image": image, "use_reference_image": True}
    itk.CudaExecutionLog.Clear()
    assert_like_stock(itk.cuda_resample_image_filter(image, **settings), itk.resample_image_filter(image, **settings))
    assert classes_run_in_core() == {"CudaResampleImageFilter"}


def test_an_unknown_interpolator_runs_in_the_stock_class_and_says_so(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.delenv("CUDAFILTERS_BACKEND", raising=False)  # A demand for cuda forbids falling back.
    image = noise(2, np.float32)
    settings = {"interpolator": itk.GaussianInterpolateImageFunction.New(image), "size": [9, 9]}
    ours = itk.CudaResampleImageFilter.New(image, **settings)
    ours.Update()
    assert ours.GetBackendUsed() == "auto" and "GaussianInterpolateImageFunction" in ours.GetFallbackReason()
    assert_like_stock(ours.GetOutput(), itk.resample_image_filter(image, **settings))


def test_one_pipeline_with_stock_filters_follows_a_change_upstream() -> None:
    first = itk.MedianImageFilter.New(noise(3, np.float32), radius=1)
    smooth = itk.CudaDiscreteGaussianImageFilter.New(first, variance=3.0, keep_on_device=True)
    last = itk.ShrinkImageFilter.New(smooth, shrink_factors=2)
    for radius in (1, 2):
        first.SetRadius(radius)
        last.Update()
        median = itk.median_image_filter(first.GetInput(), radius=radius)
        stock = itk.shrink_image_filter(itk.discrete_gaussian_image_filter(median, variance=3.0), shrink_factors=2)
        assert_like_stock(last.GetOutput(), stock)


def test_convolution_takes_numpy_arrays_and_names_its_method() -> None:
    array = np.random.default_rng(4).random((9, 11), np.float32)
    result = itk.cuda_convolution_image_filter(array, kernel_image=np.ones((1, 3), np.float32), mirror_boundary=True)
    padded = np.pad(array, ((0, 0), (1, 1)), "symmetric")
    np.testing.assert_allclose(result, padded[:, :-2] + padded[:, 1:-1] + padded[:, 2:], atol=3e-5)

    convolution = itk.CudaConvolutionImageFilter.New(image_of(array), kernel_image=image_of(array), method="fft")
    convolution.Update()
    assert convolution.GetMethodUsed() == "fft"


def test_the_back_end_is_a_string() -> None:
    smooth = itk.CudaSmoothingRecursiveGaussianImageFilter.New(noise(2, np.float32), backend="host")
    smooth.Update()
    assert (smooth.GetBackend(), smooth.GetBackendUsed()) == ("host", "host")
    with pytest.raises(ValueError, match=r"back end cannot be 'gpu'.*auto\|cuda\|host"):
        smooth.SetBackend("gpu")
    with pytest.raises(TypeError, match="back end has to be a string"):
        smooth.SetBackend(1)


def test_a_failure_is_an_exception() -> None:
    image = noise(2, np.float32)
    with pytest.raises(RuntimeError, match="GaussianInterpolateImageFunction"):
        itk.cuda_resample_image_filter(
            image, interpolator=itk.GaussianInterpolateImageFunction.New(image), size=[9, 9], backend="cuda"
        )
