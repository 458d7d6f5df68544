"""Where a call runs, and how it shows its progress."""

import os
import sys
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from . import _core
from ._arrays import NUMPY
from ._core import InputError
from ._reading import provenance_of
from ._sources import Source

Progress: TypeAlias = Callable[[float, str], object] | bool | None


class Device(NamedTuple):
    """A GPU. `number` counts those that CUDA_VISIBLE_DEVICES leaves, and a `capability` of 90 is sm_90."""

    number: int
    name: str
    memory_bytes: int
    capability: int


def devices() -> list[Device]:
    """The GPUs that this process sees, without taking memory on any. It is empty in a build without CUDA."""
    return [Device(*fields) for fields in _core.devices()]


def default_backend() -> str:
    """Where "auto" runs a large job: "cuda" or "host"."""
    return _core.default_backend()


def release_device_memory() -> None:
    """Returns the GPU memory that is kept between calls to the driver, so that other libraries can have it."""
    _core.release_device_memory()


def _show(fraction: float, stage: str) -> None:
    if sys.stderr is not None:
        line = f"{fraction:4.0%} {stage}" if stage and fraction < 1 else ""
        print(f"\r{line:<60}\r", end="", file=sys.stderr, flush=True)


def _show_if_watched(fraction: float, stage: str) -> None:
    if "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty()):
        _show(fraction, stage)


def listener_of(progress: Progress) -> Callable[[float, str], object] | None:
    if progress is None:
        return _show_if_watched
    if isinstance(progress, bool):
        return _show if progress else None
    if not callable(progress):
        raise TypeError(f"progress cannot be of type {type(progress).__name__}; give a function, True or False.")
    return progress


class Job:
    """One call. It runs on the device and the current stream of the first input that is on a GPU, if any is."""

    __slots__ = ("_device", "_lead", "_library", "_stream", "call")

    def __init__(self, backend: str, threads: int, progress: Progress, *inputs: Source | None) -> None:
        self._library, self._device, self._stream = NUMPY, -1, 0
        for source in inputs:
            if source is None or not source.library.on_device:
                continue
            device = source.library.device(source.array)
            if self._device < 0:
                self._library, self._device, self._lead = source.library, device, source.argument
                self._stream = source.library.stream(device)
            elif device != self._device:
                raise InputError(
                    f"{source.argument} is on GPU {device} and {self._lead} on GPU {self._device}; move one of them."
                )
        self.call = _core.Call(backend, threads, listener_of(progress), progress is None, self._device, self._stream)

    def view(self, source: Source) -> _core.View:
        library = source.library
        array = library.export(source.array, None if library is self._library else self._stream)
        view = _core.View(array, source.dimension, source.vector, source.grid, source.name)
        if source.path is not None:
            provenance = provenance_of(source.original)
            view.annotate(provenance.notes, provenance.hounsfield)
        return view

    def view_if(self, source: Source | None) -> _core.View | None:
        return None if source is None else self.view(source)


def threads_of_worker() -> int:
    """Dask sets OMP_NUM_THREADS to 1 in every worker, as it expects each thread to compute at once."""
    return 0 if os.environ.get("CUDAFILTERS_THREADS") else len(os.sched_getaffinity(0))
