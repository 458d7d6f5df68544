"""What the package needs of NumPy, CuPy and PyTorch. The last two are never imported: an array's owner has done so."""

import sys
from functools import lru_cache
from typing import Any

import numpy as np

from ._core import InputError

PIXEL_TYPES = ("uint8", "int8", "uint16", "int16", "uint32", "int32", "uint64", "int64", "float32", "float64")
# Types that core lacks, and those that stand in for them.
STAND_INS = {"bool": "uint8", "float16": "float32", "bfloat16": "float32"}
_TYPES = {name: np.dtype(name) for name in (*PIXEL_TYPES, "bool", "float16")}
_NAMES = {dtype: name for name, dtype in _TYPES.items()}
# DLPack's and CUDA's handle of the default stream. To core, 0 means a stream of its own.
_DEFAULT_STREAM = 1


def _refuse_type(dtype: object, argument: str) -> TypeError:
    return TypeError(f"{argument} holds {dtype}; give booleans, integers, or floats of up to 64 bits.")


class NumPy:
    """Arrays in host memory, and the interface of the other libraries."""

    on_device = False

    def usable(self, array: Any, argument: str) -> tuple[Any, str]:
        """The array as core can read it, copied only if it must be, and the name of its original type."""
        name = _NAMES.get(array.dtype)
        if name is None:
            name = _NAMES.get(array.dtype.newbyteorder("=")) if array.dtype.kind in "iuf" else None
            if name is None:
                raise _refuse_type(array.dtype, argument)
            array = array.astype(name)
        if name == "float16":
            return self.convert(array, "float32"), name
        if name == "bool" and array.view(np.uint8).max(initial=0) > 1:  # Pillow's true is 255.
            array = array.view(np.uint8) != 0
        if not array.flags.aligned:
            array = array.copy()
        return array, name

    def convert(self, array: Any, dtype: str) -> Any:
        return array.astype(dtype)

    def contiguous(self, array: Any) -> Any:
        return np.ascontiguousarray(array)

    def last_is_dense(self, array: Any) -> bool:
        return bool(array.strides[-1] == array.itemsize)

    def move_axis(self, array: Any, source: int, destination: int) -> Any:
        return np.moveaxis(array, source, destination)

    def empty(self, shape: tuple[int, ...], dtype: str, beside: Any) -> Any:
        return np.empty(shape, dtype)

    def to_host(self, array: Any) -> Any:
        return array

    def from_host(self, array: Any, beside: Any) -> Any:
        return array

    def give(self, array: Any, dtype: str) -> Any:
        """An array that `empty` or `from_host` made, as the user gets it."""
        return self.convert(array, dtype) if dtype in STAND_INS else array

    def device(self, array: Any) -> int:
        return -1

    def stream(self, device: int) -> int:
        return 0

    def export(self, array: Any, stream: int | None) -> Any:
        """What `_core.View` takes. `stream` is to wait for the array, and is None if it is this library's own."""
        return array


class TorchOnHost(NumPy):
    def usable(self, array: Any, argument: str) -> tuple[Any, str]:
        array, name = TORCH.usable(array, argument)
        return array.numpy(), name

    def give(self, array: Any, dtype: str) -> Any:
        return TORCH.give(sys.modules["torch"].from_numpy(array), dtype)


class CuPy(NumPy):
    on_device = True

    def usable(self, array: Any, argument: str) -> tuple[Any, str]:
        name = _NAMES.get(array.dtype)
        if name is None:
            raise _refuse_type(array.dtype, argument)
        return (self.convert(array, "float32") if name == "float16" else array), name

    def convert(self, array: Any, dtype: str) -> Any:
        with array.device:
            return array.astype(dtype)

    def contiguous(self, array: Any) -> Any:
        with array.device:
            return sys.modules["cupy"].ascontiguousarray(array)

    def move_axis(self, array: Any, source: int, destination: int) -> Any:
        return sys.modules["cupy"].moveaxis(array, source, destination)

    def empty(self, shape: tuple[int, ...], dtype: str, beside: Any) -> Any:
        cupy = sys.modules["cupy"]
        if cupy.cuda.runtime.getDevice() == beside.data.device_id:
            return cupy.ndarray(shape, _TYPES[dtype])
        with beside.device:
            return cupy.ndarray(shape, _TYPES[dtype])

    def to_host(self, array: Any) -> Any:
        return array.get()

    def from_host(self, array: Any, beside: Any) -> Any:
        with beside.device:
            return sys.modules["cupy"].asarray(array)

    def device(self, array: Any) -> int:
        return int(array.data.device_id)

    def stream(self, device: int) -> int:
        return int(sys.modules["cupy"].cuda.get_current_stream(device).ptr) or _DEFAULT_STREAM

    def export(self, array: Any, stream: int | None) -> Any:
        return array.__dlpack__(stream=-1 if stream is None else stream)


class Torch(NumPy):
    on_device = True

    def __init__(self) -> None:
        self._names: dict[object, str] = {}

    def usable(self, array: Any, argument: str) -> tuple[Any, str]:
        torch = sys.modules["torch"]
        if not self._names:
            self._names = {getattr(torch, name): name for name in (*PIXEL_TYPES, *STAND_INS) if hasattr(torch, name)}
        name = self._names.get(array.dtype)
        if name is None:
            raise _refuse_type(array.dtype, argument)
        if array.layout is not torch.strided or array.is_nested:
            raise TypeError(f"{argument} is a sparse or nested tensor; give a dense one.")
        if array.requires_grad or array.is_neg():
            array = array.detach().resolve_neg()
        return (array.float() if name in ("float16", "bfloat16") else array), name

    def contiguous(self, array: Any) -> Any:
        return array.contiguous()

    def last_is_dense(self, array: Any) -> bool:
        return bool(array.stride(-1) == 1)

    def move_axis(self, array: Any, source: int, destination: int) -> Any:
        return array.movedim(source, destination)

    def empty(self, shape: tuple[int, ...], dtype: str, beside: Any) -> Any:
        torch = sys.modules["torch"]
        if self._names[beside.dtype] == dtype and shape == beside.shape and beside.is_contiguous():
            return torch.empty_like(beside)  # Each further argument takes PyTorch about a microsecond to parse.
        return beside.new_empty(shape, dtype=getattr(torch, dtype))

    def to_host(self, array: Any) -> Any:
        return array.cpu().numpy()

    def from_host(self, array: Any, beside: Any) -> Any:
        return sys.modules["torch"].as_tensor(array, device=beside.device)

    def convert(self, array: Any, dtype: str) -> Any:
        return array.to(getattr(sys.modules["torch"], dtype))

    def device(self, array: Any) -> int:
        return int(array.get_device())

    def stream(self, device: int) -> int:
        # As Triton does. `torch.cuda.current_stream` takes twenty times as long.
        return int(sys.modules["torch"]._C._cuda_getCurrentRawStream(device)) or _DEFAULT_STREAM

    def export(self, array: Any, stream: int | None) -> Any:
        # `__dlpack__` is written in Python, and takes longer than a small kernel.
        return sys.modules["torch"].utils.dlpack.to_dlpack(array) if stream is None else array.__dlpack__(stream=stream)


NUMPY, TORCH_ON_HOST, CUPY, TORCH = NumPy(), TorchOnHost(), CuPy(), Torch()


def is_instance(value: object, module: str, name: str) -> bool:
    """Whether `value` is of a class of a module that may not be installed."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


@lru_cache
def _library_of_class(cls: type) -> NumPy | None:
    for library, module, name in ((NUMPY, "numpy", "ndarray"), (CUPY, "cupy", "ndarray"), (TORCH, "torch", "Tensor")):
        if issubclass(cls, getattr(sys.modules.get(module), name, ())):
            return library
    return None


def library_of(value: Any, argument: str) -> NumPy | None:
    """The library that `value` is an array of, if any."""
    library = _library_of_class(value.__class__)
    if library is NUMPY and type(value) is not np.ndarray and is_instance(value, "numpy.ma", "MaskedArray"):
        raise TypeError(f"{argument} is a masked array, whose mask would be lost; give its .filled(numpy.nan).")
    if library is not TORCH or value.is_cuda:
        return library
    if not value.is_cpu:
        raise TypeError(f"{argument} is a tensor on {value.device}; move it to the CPU or to a CUDA device.")
    return TORCH_ON_HOST


def take_array(value: Any, argument: str, wanted: str = "an array") -> tuple[NumPy, Any, str]:
    """The library, the usable array and the original type of an array or of nested lists."""
    library = library_of(value, argument)
    if library is None:
        if not isinstance(value, list | tuple):
            raise TypeError(f"{argument} cannot be of type {type(value).__name__}; give {wanted}.")
        try:
            library, value = NUMPY, np.array(value)
        except (ValueError, TypeError, RuntimeError):
            raise InputError(f"{argument} is no rectangular list of numbers; give {wanted}.") from None
    elif library is NUMPY:
        value = np.asarray(value)  # A numpy.matrix cannot be reshaped.
    array, name = library.usable(value, argument)
    return library, array, name


def host_numbers(value: Any, argument: str, wanted: str = "numbers") -> Any:
    """A few finite numbers, in any kind of array or sequence, as a NumPy array of doubles."""
    library, array, _ = take_array([value] if isinstance(value, int | float | np.number) else value, argument, wanted)
    numbers = library.to_host(array).astype(np.float64)
    if not np.isfinite(numbers).all():
        raise InputError(f"{argument} holds a number that is not finite; give {wanted}.")
    return numbers


def pixel_type(dtype: Any) -> str:
    """The name of the type that a user has chosen for an output."""
    try:
        name = str(dtype).removeprefix("torch.") if is_instance(dtype, "torch", "dtype") else np.dtype(dtype).name
    except (TypeError, ValueError):
        name = ""
    if name not in PIXEL_TYPES:
        raise TypeError(f"dtype cannot be {dtype!r}; choose one of {', '.join(PIXEL_TYPES)}.")
    return name
