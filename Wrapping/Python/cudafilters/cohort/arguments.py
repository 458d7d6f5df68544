"""The command's options."""

import argparse
import inspect
import os
import warnings
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

import cudafilters

from .pairs import STARTS

_COMMAND = "python -m cudafilters.cohort"
_SETTINGS = ("transform", "linear", "metric", "initial", "fill", "iterations", "smoothness", "error_map")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise cudafilters.InputError(f"{message[0].upper()}{message[1:]}; see '{_COMMAND} --help'.")


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number above zero")
    return int(text)


def _folder(text: str) -> Path:
    if not text:
        raise argparse.ArgumentTypeError("the folder has no name")
    return Path(text).absolute()


def parse_arguments(words: list[str] | None) -> argparse.Namespace:
    parser = _Parser(
        prog=_COMMAND,
        description="Registers many pairs of images. A rerun does only what is missing or has changed.",
        epilog="Exit status: 0 all aligned; 1 a pair failed, or interrupted; 2 bad arguments or list; 3 some doubtful.",
    )
    add = parser.add_argument
    add("pairs", type=Path, help="a CSV file with the columns fixed, moving and, if wanted, name")
    add("-o", "--output", type=_folder, required=True, metavar="DIR", help="gets the summary, and a folder a pair")
    add("--encoding", help="of the list, such as cp1252 (default: UTF-8 or UTF-16)")
    add("--force", action="store_true", help="register finished pairs again")
    add("--version", action="version", version=cudafilters.__version__)

    add = parser.add_argument_group("registration, as in 'cudafilters register'").add_argument
    add("--transform", type=str.lower, help="translation, rigid, similarity, affine, bspline or deformable")
    add("--metric", type=str.lower, help="auto, mi, nmi, lncc, ngf, ssc, correlation or mse")
    add("--initial", metavar="search|header|FILE", help="where to start")
    add("--fill", type=float, metavar="VALUE", help="for warped voxels outside the moving image")
    add("--iterations", type=int, metavar="N", help="the most on each fine level")
    add("--linear", type=str.lower, help="before a deformation: none, rigid, similarity or affine")
    add("--smoothness", type=float, metavar="S", help="of a deformation")
    add("--error-map", action="store_true", help="bound each result's error, in error.nii.gz")
    add("--backend", type=str.lower, choices=("auto", "cuda", "host"))
    defaults = inspect.signature(cudafilters.register).parameters
    parser.set_defaults(**{name: defaults[name].default for name in _SETTINGS})
    parser.set_defaults(backend=os.environ.get("CUDAFILTERS_BACKEND") or "auto")

    add = parser.add_argument_group("cluster").add_argument
    add("--workers", type=_count, metavar="N", help="local worker processes (default: one a GPU, or one)")
    add("--threads", type=_count, metavar="N", help="pairs that a local worker reads, registers or saves at once")
    add("--scheduler", metavar="ADDRESS|FILE", help="use a running Dask cluster instead of a local one")

    options = parser.parse_args(words)
    if options.scheduler is not None and (options.workers or options.threads):
        parser.error("with --scheduler the cluster has its own workers and threads, so leave those options out")
    return options


def settings_of(options: argparse.Namespace) -> dict[str, Any]:
    return {name: getattr(options, name) for name in _SETTINGS}


def check_settings(settings: dict[str, Any], backend: str) -> None:
    """Lets the library judge them on a tiny pair, so that a mistyped option is one error and not one for each pair."""
    if settings["initial"].lower() not in STARTS and not os.path.isfile(settings["initial"]):
        raise cudafilters.InputError(f"--initial cannot be '{settings['initial']}'; give search, header or a file.")
    image = np.random.default_rng(0).random((8, 8))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", cudafilters.DoubtfulAlignment)
        cudafilters.register(image, image, **settings | {"initial": "header"}, backend=backend, progress=False)
