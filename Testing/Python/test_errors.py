"""Bad arguments raise an error that names them, and none crashes the interpreter."""

import inspect
import warnings
from collections.abc import Callable
from typing import Any

import cudafilters as cf
import numpy as np
import pytest
from support import PLANE, cloud, noise, scene

VOLUME, SLICE, POINTS = noise((6, 7, 8)), scene(PLANE).array[::2, ::2], cloud(20)
START = {"initial": "header", "iterations": 0}
GOOD: dict[Callable[..., Any], dict[str, Any]] = {
    cf.register: {"fixed": SLICE, "moving": SLICE, **START},
    cf.stabilize: {"series": np.stack([SLICE[None]] * 2)},
    cf.align: {"fixed": POINTS, "moving": POINTS},
    cf.resample: {"image": VOLUME},
    cf.interpolate: {"image": VOLUME, "points": POINTS},
    cf.convolve: {"image": VOLUME, "kernel": VOLUME},
    cf.smooth: {"image": VOLUME, "sigma": 1},
    cf.histogram: {"image": VOLUME},
    cf.mutual_information: {"first": VOLUME, "second": VOLUME},
    cf.mahalanobis: {"query": POINTS, "reference": POINTS},
    cf.intersect: {"sets": [[1, 2], [2]]},
    cf.overlap: {"first": VOLUME > 50, "second": VOLUME > 50},
}
FLAGS = {"extrapolate", "normalize", "normalized", "paired", "background", "distances", "error_map"}
ARGUMENTS = [
    pytest.param(function, name, id=f"{function.__name__}-{name}")
    for function in GOOD
    for name in inspect.signature(function).parameters
    if name not in FLAGS
]
NEVER_RIGHT = [object(), "nonsense", {"a": 1}, np.zeros((3, 3, 3), complex), np.array([["a"]]), np.zeros((0, 4, 3))]
ODD = [None, -1, 0, 2**40, 2**70, 1e300, np.nan, np.inf, b"", "", "\0", "\udcff", [], [[1], [1, 2]], [None], (1, 2)]
ODD += [np.array(1.0), np.ones(3), np.ones((1, 1)), np.ones((1, 1, 1)), np.ones((2, 3)), np.ones((2,) * 5), np.eye(4)]
ODD += [np.zeros((4, 4)), np.full((6, 7, 8), np.nan), np.full((20, 3), np.inf), np.full((20, 3), 1e308)]
ODD += [cf.Image(np.ones((2, 2, 2, 2)), vector=True), cf.Grid((1,), (), (), ())]


@pytest.mark.parametrize(("function", "name"), ARGUMENTS)
def test_a_wrong_type_is_named(function: Callable[..., Any], name: str) -> None:
    for value in NEVER_RIGHT:
        with pytest.raises((TypeError, cf.InputError), match=rf"\b{name}\b"):
            function(**{**GOOD[function], name: value})


@pytest.mark.parametrize(("function", "name"), ARGUMENTS)
def test_odd_values_work_or_are_refused_in_our_words(function: Callable[..., Any], name: str) -> None:
    for value in ODD:
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                function(**{**GOOD[function], name: value})
        except (TypeError, cf.InputError) as error:
            assert ";" in str(error), f"No cure is given for {value!r}: {error}"


@pytest.mark.parametrize(
    ("function", "name", "value"),
    [
        (cf.register, "fixed", np.ones(9)),
        (cf.register, "fixed", np.ones_like(SLICE)),
        (cf.register, "moving", VOLUME),
        (cf.register, "moving", np.ones((2, 3, 4, 5))),
        (cf.register, "fixed_mask", np.zeros_like(SLICE)),
        (cf.register, "fixed_mask", np.ones((3, 3))),
        (cf.register, "initial", np.eye(4)),
        (cf.register, "smoothness", 2),
        (cf.stabilize, "series", VOLUME),
        (cf.stabilize, "reference", 2),
        (cf.align, "moving", POINTS[:, :2]),
        (cf.align, "covariance", np.eye(2)),
        (cf.resample, "transform", np.ones((4, 4))),
        (cf.resample, "transform", np.eye(3)),
        (cf.resample, "reference", SLICE),
        (cf.resample, "reference", cf.Image(VOLUME[1:])),
        (cf.resample, "spacing", 1e-6),
        (cf.resample, "fill", 1e300),
        (cf.resample, "image", np.ma.masked_less(VOLUME, 50)),
        (cf.interpolate, "points", POINTS.T),
        (cf.convolve, "kernel", np.ones((2,) * 4)),
        (cf.smooth, "sigma", -1),
        (cf.smooth, "image", np.ones((2,) * 5)),
        (cf.histogram, "second", VOLUME.T),
        (cf.histogram, "mask", VOLUME[0]),
        (cf.histogram, "bins", 0),
        (cf.histogram, "range", (2, 1)),
        (cf.mahalanobis, "query", POINTS[:, :2]),
        (cf.mahalanobis, "covariance", np.zeros((3, 3))),
        (cf.intersect, "sets", [[1], [-1]]),
        (cf.intersect, "sets", np.array([[1, 2], [2, 3]])),
        (cf.overlap, "second", VOLUME),
    ],
)
def test_a_wrong_shape_or_value_is_named(function: Callable[..., Any], name: str, value: Any) -> None:
    with pytest.raises((TypeError, cf.InputError), match=rf"\b{name}\b"):
        function(**{**GOOD[function], name: value})


def test_images_that_are_paired_by_index_must_lie_alike() -> None:
    with pytest.raises(cf.InputError, match="^second is not on the grid of first"):
        cf.mutual_information(cf.Image(VOLUME), cf.Image(VOLUME, origin=0.5))


@pytest.mark.parametrize("setting", [{"spacing": 0}, {"spacing": (1, 2)}, {"origin": np.nan}, {"direction": [0] * 9}])
def test_a_wrong_geometry_is_named(setting: dict[str, Any]) -> None:
    with pytest.raises(cf.InputError, match=next(iter(setting))):
        cf.Image(VOLUME, **setting)


def test_cuda_is_used_or_refused_with_the_reason() -> None:
    if cf.devices():
        assert cf.align(POINTS, POINTS, paired=True, backend="cuda").report["backend"] == "cuda"
    else:
        with pytest.raises(cf.BackendError, match="not usable because"):
            cf.smooth(VOLUME, 1, backend="cuda")
