"""Intersections of sets, and overlaps of labels."""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._arrays import NUMPY, TORCH, TORCH_ON_HOST, library_of, take_array
from ._calls import Job, Progress
from ._core import InputError
from ._reading import FilePath
from ._sources import Source, require_same_grid, take
from ._writing import staged_file

_PICTURES = (".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff")
_WANTED = "a list with whole numbers for each set, or a boolean array with a row for each"


class SetPairs(NamedTuple):
    """Pairs of sets that share elements, as columns, ordered by `set_a` and then from the best down."""

    set_a: Any
    set_b: Any
    intersection: Any
    dice: Any
    jaccard: Any


class LabelPair(NamedTuple):
    """Two labels that share voxels or a name, which is that of Slicer's segment or else the label as text."""

    label_a: int
    label_b: int
    intersection: int
    dice: float
    jaccard: float
    name_a: str
    name_b: str
    volume_a_mm3: float
    volume_b_mm3: float
    mean_surface_distance_mm: float | None
    """This and the next are given for labels of one name, and for those that are each other's best match."""
    hausdorff95_mm: float | None


@dataclass(frozen=True)
class Overlap:
    """What `overlap` found. Iterating over it gives its pairs."""

    pairs: list[LabelPair]
    dice: float | None
    """Pooled over equal labels but 0. It is None for Slicer's segmentations, whose labels need not match."""
    jaccard: float | None

    def __iter__(self) -> Iterator[LabelPair]:
        return iter(self.pairs)

    def save(self, path: FilePath) -> None:
        """Writes the command's CSV file."""
        with staged_file(path) as file, file.open("w", newline="", encoding="utf-8") as stream:
            table = csv.writer(stream, lineterminator="\n")
            table.writerow(LabelPair._fields[:5] + LabelPair._fields[7:])
            table.writerows(
                (_as_text(pair.name_a), _as_text(pair.name_b), *pair[2:5], *pair[7:]) for pair in self.pairs
            )


def _as_text(cell: str) -> str:
    """A spreadsheet would run a name that looks like a formula."""
    return "'" + cell if re.match(r"[-+=@].", cell) and not re.fullmatch(r"-\d+", cell) else cell


def _elements_of(members: Any, argument: str) -> Any:
    if isinstance(members, set | frozenset | range):
        members = list(members)
    library, array, dtype = take_array(members, argument, "whole numbers")
    elements = library.to_host(array)
    if elements.ndim != 1 or (
        elements.size and ("int" not in dtype or not 0 <= elements.min() <= elements.max() < 2**63)
    ):
        raise InputError(f"{argument} is no list of whole numbers from 0 to 2**63 - 1; give such a list for each set.")
    return elements.astype(np.int64)


def _take_sets(sets: Any, argument: str) -> tuple[Any, int]:
    """A `Source` of rows, or the offsets and elements of lists, and the number of sets."""
    if library_of(sets, argument) is not None:
        library, array, dtype = take_array(sets, argument)
        # Other integers could be meant as elements.
        if dtype not in ("bool", "uint8") or array.ndim < 2 or 0 in array.shape:
            raise InputError(f"{argument} is an array of {dtype} with the shape {tuple(array.shape)}; give {_WANTED}.")
        rows = array if array.ndim <= 3 else array.reshape(array.shape[0], -1)
        return Source(rows, library, dtype, argument, rows.ndim), rows.shape[0]
    if not isinstance(sets, Iterable) or isinstance(sets, str | bytes | dict):
        raise TypeError(f"{argument} cannot be of type {type(sets).__name__}; give {_WANTED}.")
    lists = [_elements_of(members, f"{argument}[{index}]") for index, members in enumerate(sets)]
    if not lists:
        raise InputError(f"{argument} holds no sets; give {_WANTED}.")
    return (np.cumsum([0, *map(len, lists)], dtype=np.int64), np.concatenate(lists)), len(lists)


def intersect(
    sets: Any,
    against: Any = None,
    *,
    measure: str = "count",
    method: str = "auto",
    minimum: float | None = None,
    best: int | None = None,
    backend: str = "auto",
    threads: int = 0,
    progress: Progress = None,
) -> Any:
    """Counts the elements that every two sets share.

    Args:
        sets: A list with whole numbers from 0 up for each set, or an array of bool or uint8 whose first axis counts
            the sets and whose other axes say which elements each has.
        against: Intersect with these, and not with `sets` itself.
        measure: "count", "dice" or "jaccard": what the matrix holds, or what pairs are judged by.
        method: "auto", "dense" or "sparse". The result is the same.
        minimum: List only the pairs whose measure is at least this.
        best: List only so many of the best pairs for each set.
        backend, threads, progress: See `help(cudafilters)`.

    Returns:
        A matrix with a row for each of `sets`: counts as uint32 (int32 in PyTorch), and other measures as float32.
        With `minimum` or `best` it returns `SetPairs`, and the matrix is never held.
    """
    taken = [_take_sets(sets, "sets"), *([] if against is None else [_take_sets(against, "against")])]
    sources = [given for given, _ in taken if isinstance(given, Source)]
    library, beside = (sources[0].library, sources[0].array) if sources else (NUMPY, None)
    job = Job(backend, threads, progress, *sources)
    collections = tuple(job.view(given) if isinstance(given, Source) else given for given, _ in taken)
    options: dict[str, object] = {"measure": measure, "method": method, "minimum": minimum, "best": best}
    if minimum is not None or best is not None:
        rows = _core.intersect(job.call, collections, None, options)
        columns = (rows[:, index].astype(np.int64 if index < 3 else np.float64) for index in range(5))
        return SetPairs(*(library.give(library.from_host(column, beside), "") for column in columns))
    counts = "int32" if library in (TORCH, TORCH_ON_HOST) else "uint32"
    dtype = counts if str(measure).lower() == "count" else "float32"
    matrix = Source(library.empty((taken[0][1], taken[-1][1]), dtype, beside), library, dtype, "output", 2)
    _core.intersect(job.call, collections, job.view(matrix), options)
    return matrix.give()


def take_labels(value: Any, argument: str) -> Source:
    source = take(value, argument)
    if source.is_colour and (source.path or "").lower().endswith(_PICTURES):
        raise InputError(f"{argument} is in colour; give one volume of whole numbers.")
    if not source.is_series:
        return source
    if source.array.shape[0] > 1:
        raise InputError(f"{argument} is a series; give one volume of whole numbers.")
    return replace(source, array=source.array[0])


def overlap(
    first: Any,
    second: Any,
    *,
    background: bool = False,
    distances: bool = True,
    backend: str = "auto",
    threads: int = 0,
    progress: Progress = None,
) -> Overlap:
    """Compares every label of one map with every label of another.

    Args:
        first, second: Label maps on one grid. The components of a Slicer segmentation are its layers.
        background: Whether to list label 0 too.
        distances: Whether to measure between surfaces, which takes most of the time.
        backend, threads, progress: See `help(cudafilters)`.
    """
    maps = take_labels(first, "first"), take_labels(second, "second")
    require_same_grid(*maps)
    job = Job(backend, threads, progress, *maps)
    segments = [source.segments() for source in maps]
    rows, dice, jaccard = _core.overlap(
        job.call, job.view(maps[0]), job.view(maps[1]), segments, bool(background), bool(distances)
    )
    return Overlap([LabelPair(*row) for row in rows], dice, jaccard)
