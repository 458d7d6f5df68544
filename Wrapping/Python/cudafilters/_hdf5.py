"""ITK's HDF5 transform files with single-precision fields, which ITK itself would widen and not compress."""

import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from . import _core
from ._sources import Source
from ._steps import Step, field_step

_CHUNK = 1 << 18  # Values. That many fit in HDF5's cache.
_LEVEL = 1
_INDEX_ENTRY_BYTES = 128


class PackedFields:
    """The float32 fields among some steps, compressed on all threads. There are none unless `path` is an HDF5 file."""

    def __init__(self, steps: list[Step], path: Path) -> None:
        self.outline = list(steps)
        """The steps for ITK to write, in which each packed field is cut down to one voxel."""
        self._packed: dict[int, tuple[Source, list[bytes]]] = {}
        for index, (_, field, order) in enumerate(steps):
            if path.suffix in (".h5", ".hdf5") and field is not None and order == 0 and field.dtype == "float32":
                ones = (1,) * field.dimension
                voxel = np.zeros((*ones, field.dimension), np.float32)
                self.outline[index] = field_step(voxel, field.placed()._replace(size=ones), 0)
                # The file has the composite at 0, and then the last step first.
                self._packed[len(steps) - index] = field, _chunks_of(field.library.to_host(field.array))

    @property
    def size(self) -> int:
        return sum(len(chunk) + _INDEX_ENTRY_BYTES for _, chunks in self._packed.values() for chunk in chunks)

    def complete(self, path: Path) -> None:
        """Puts the whole fields into the file that ITK has made of the outline."""
        for position, (field, chunks) in self._packed.items():
            import h5py

            count = int(np.prod(field.array.shape))
            with h5py.File(path, "r+") as file:
                group = file[f"TransformGroup/{position}"]
                group["TransformFixedParameters"][: field.dimension] = field.placed().size
                del group["TransformParameters"]
                stored = group.create_dataset(
                    "TransformParameters",
                    (count,),
                    np.float32,
                    chunks=(min(count, _CHUNK),),
                    shuffle=True,
                    compression=_LEVEL,
                )
                for number, chunk in enumerate(chunks):
                    stored.id.write_direct_chunk((number * _CHUNK,), chunk)


def _chunks_of(vectors: Any) -> list[bytes]:
    """What HDF5's filters shuffle and deflate make of each chunk. The last one has the full size too."""
    values = np.ascontiguousarray(vectors, np.float32).reshape(-1, 1).view(np.uint8)

    def pack(first: int) -> bytes:
        part = values[first : first + _CHUNK]
        shuffled = np.zeros((4, min(len(values), _CHUNK)), np.uint8)
        shuffled[:, : len(part)] = part.T
        return zlib.compress(shuffled.data, _LEVEL)

    with ThreadPoolExecutor(_core.default_threads()) as pool:
        return list(pool.map(pack, range(0, len(values), _CHUNK)))
