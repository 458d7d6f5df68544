"""Image and point-set registration, resampling and filters on the GPU, with a CPU back end that gives the same results.

Every function takes SimpleITK, ITK and nibabel images, NumPy, CuPy and PyTorch arrays, or paths, and returns the kind
that it was given. An array's axes are (z, y, x), with a spacing of 1; `Image` gives it a place in space. Points, grids
and transforms are x first, in ITK's LPS coordinates, and a transform maps fixed points to moving points.

They all take these keywords:
    backend: "auto", "cuda" or "host". "auto" follows CUDAFILTERS_BACKEND, or else takes whichever should finish first.
    threads: The number of host threads; 0 takes CUDAFILTERS_THREADS, ITK's or OpenMP's variable, or else every core.
    progress: A function of the fraction done and the stage, or True or False to show a line on stderr or not. By
        default a terminal or a notebook shows it for calls that take over half a second.
"""

from ._align import Alignment, align
from ._calls import Device, default_backend, devices, release_device_memory
from ._core import VERSION, BackendError, Error, InputError, OutOfDeviceMemory
from ._filters import convolve, interpolate, resample, smooth
from ._fuse import Fusion, fuse
from ._grids import Grid, Image
from ._histogram import Histogram, JointHistogram, histogram, mutual_information
from ._mahalanobis import mahalanobis
from ._reading import InputNote, read_image
from ._register import Registration, register
from ._results import DoubtfulAlignment
from ._review import review
from ._series import ByVolume
from ._sets import LabelPair, Overlap, SetPairs, intersect, overlap
from ._stabilize import Stabilization, stabilize
from ._template import Template, template
from ._transforms import Transform, compose
from ._writing import write_image

__version__ = VERSION

__all__ = [
    "Alignment",
    "BackendError",
    "ByVolume",
    "Device",
    "DoubtfulAlignment",
    "Error",
    "Fusion",
    "Grid",
    "Histogram",
    "Image",
    "InputError",
    "InputNote",
    "JointHistogram",
    "LabelPair",
    "OutOfDeviceMemory",
    "Overlap",
    "Registration",
    "SetPairs",
    "Stabilization",
    "Template",
    "Transform",
    "align",
    "compose",
    "convolve",
    "default_backend",
    "devices",
    "fuse",
    "histogram",
    "interpolate",
    "intersect",
    "mahalanobis",
    "mutual_information",
    "overlap",
    "read_image",
    "register",
    "release_device_memory",
    "resample",
    "review",
    "smooth",
    "stabilize",
    "template",
    "write_image",
]
