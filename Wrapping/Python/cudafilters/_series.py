"""Transforms that differ from volume to volume."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, SupportsIndex

from . import _core
from ._reading import text_of
from ._sources import Source
from ._steps import Step
from ._transforms import Transform, matrix_of, require_dimension, steps_of


class ByVolume(list[Transform]):
    """A linear transform for each volume of a series. `resample` takes it alone, or anywhere in a list of transforms.

    Its slices and sums are by volume too.

    Args:
        transforms: Anything that stands for a linear transform, for each volume.
    """

    by_volume = True

    def __init__(self, transforms: Iterable[Any] = ()) -> None:
        super().__init__(map(Transform, transforms))

    # A plain list would stand for one chain of all these transforms.
    def __getitem__(self, index: Any) -> Any:
        found = super().__getitem__(index)
        return ByVolume(found) if isinstance(index, slice) else found

    def __add__(self, other: Any) -> Any:
        return ByVolume([*self, *other])

    def __radd__(self, other: Any) -> ByVolume:
        return ByVolume([*other, *self])

    def __mul__(self, count: SupportsIndex) -> ByVolume:
        return ByVolume(list(self) * count)

    __rmul__ = __mul__

    def copy(self) -> ByVolume:
        """The same transforms in another `ByVolume`."""
        return ByVolume(self)

    def inverse(self) -> ByVolume:
        """The inverse of each."""
        return ByVolume(transform.inverse() for transform in self)


def as_volumes(source: Source) -> Source:
    """ITK reads the list axis of a NRRD file, which is how Slicer stores a sequence, as components."""
    if source.vector and not source.is_series:
        return replace(source, array=source.library.move_axis(source.array, -1, 0), vector=False)
    return source


def _poses_in(part: Any, dimension: int) -> list[list[list[float]]] | None:
    if isinstance(part, ByVolume):
        for pose in part:
            require_dimension(steps_of(pose, "transform"), dimension, "transform", "image")
        return [matrix_of(steps_of(pose, "transform"), "A volume's transform").tolist() for pose in part]
    if isinstance(part, str | os.PathLike):
        path = text_of(part, "transform")
        return _core.read_poses(path, dimension, f"The transform '{path}'") or None
    return None


def chains_by_volume(source: Source, transform: Any) -> list[list[Step]] | None:
    """The steps for each volume, or None if `transform` is the same for all."""
    parts = transform if isinstance(transform, list | tuple) and not isinstance(transform, ByVolume) else [transform]
    poses = [_poses_in(part, source.dimension) for part in parts]
    if poses.count(None) == len(poses):
        return None
    volumes = as_volumes(source)
    chains: list[list[Step]] = [[] for _ in range(volumes.array.shape[0] if volumes.is_series else 1)]
    for part, matrices in zip(parts, poses, strict=True):
        if matrices is None:
            shared = steps_of(part, "transform")
            require_dimension(shared, source.dimension, "transform", "image")
            chains = [chain + shared for chain in chains]
        else:
            _core.require_poses(
                matrices, len(chains), "transform" if isinstance(part, list) else f"The transform '{part}'"
            )
            chains = [[*chain, Step(matrix)] for chain, matrix in zip(chains, matrices, strict=True)]
    return chains
