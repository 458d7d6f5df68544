"""Motion correction."""

import io
import numbers
from pathlib import Path
from typing import Any

import numpy as np

from . import _core
from ._arrays import pixel_type
from ._calls import Job, Progress
from ._core import InputError
from ._grids import Grid
from ._results import Result
from ._series import ByVolume, as_volumes
from ._sources import Kept, Source, one_volume, share_space, take
from ._steps import Step
from ._transforms import made_of
from ._writing import write_simpleitk


class Stabilization(Result):
    """What `stabilize` found. `save` writes the files of the command."""

    corrected: Any
    """The corrected series, of the series' kind."""
    motion: np.ndarray[Any, Any]
    """The table motion.tsv, with a record for each volume and the fields trans_x, trans_y, trans_z (mm), rot_x, rot_y,
    rot_z (radians), framewise_displacement (NaN for the first) and doubtful."""
    mean: Any
    """The mean of the corrected volumes, in float32."""
    transforms: ByVolume
    """For each volume, from points of the reference to points of that volume."""
    _PICTURE = _core.MOTION_PLOT

    def __init__(self, found: tuple[Any, ...], inputs: list[str | None], corrected: Source, mean: Source) -> None:
        self._table, matrices, centre, self._poses = found[4:]
        self.motion = np.genfromtxt(io.StringIO(self._table), delimiter="\t", names=True)
        self.transforms = ByVolume(made_of([Step(matrix)], centre) for matrix in matrices)
        self._mean = Kept.of(mean)
        self.mean = self._mean.image
        self._corrected = Kept.of(corrected)
        self.corrected = self._corrected.image
        super().__init__(found, found[3], inputs)

    def _write(self, folder: Path) -> None:
        super()._write(folder)
        (folder / _core.POSES).write_text(self._poses)
        write_simpleitk(self._mean.to_simpleitk(), folder / _core.MEAN)
        write_simpleitk(self._corrected.to_simpleitk(), folder / _core.CORRECTED)
        (folder / _core.MOTION_TABLE).write_text(self._table)


def _volumes_of(source: Source) -> Source:
    if source.values_per_voxel == 1 or (source.vector and (source.is_series or source.dimension == 2)):
        raise InputError(
            f"series has the shape {tuple(source.array.shape)}; give several scalar volumes as (volume, z, y, x), "
            "where z may be 1, or align two images with cudafilters.register."
        )
    return as_volumes(source)


def stabilize(
    series: Any,
    *,
    reference: Any = None,
    grid: str = "reference",
    interpolation: str = "bspline",
    fill: float | None = None,
    dtype: Any = None,
    backend: str = "auto",
    threads: int = 0,
    progress: Progress = None,
) -> Stabilization:
    """Aligns every volume of a series rigidly, and warns with `DoubtfulAlignment` if a pose may be wrong.

    Args:
        series: A 4D image. The axes of an array are (volume, z, y, x).
        reference: A volume's number, counted from 0, or an image of any grid and contrast. By default the middle one.
        grid: Of the corrected series if the reference is an image: "reference" or "series".
        interpolation: As for `resample`.
        fill: For voxels that have left the field of view: by default air for a CT, and otherwise 0.
        dtype: Of the corrected series; by default the series' own. Integers are rounded.
        backend, threads, progress: See `help(cudafilters)`.
    """
    source = _volumes_of(take(series, "series"))
    if not isinstance(grid, str) or grid not in ("reference", "series"):
        raise InputError(f"grid cannot be {grid!r}; choose 'reference' or 'series'.")
    image: Source | None = None
    onto: Grid | None = None
    if reference is not None and not isinstance(reference, numbers.Number):
        image = one_volume(take(reference, "reference"))
        share_space(source, image)
        if image.dimension != 3:
            raise InputError("reference is 2D but series holds volumes; give it a z axis.")
        onto = image.placed() if grid == "reference" else None
    job = Job(backend, threads, progress, source, image)
    corrected = source.new(source.dtype if dtype is None else pixel_type(dtype), onto)
    corrected.realign(source, image if image and onto else source)
    options = {"reference": job.view(image) if image else reference, "interpolation": interpolation, "fill": fill}
    found = _core.stabilize(job.call, job.view(source), job.view(corrected), options)
    corrected.marks = _core.turned_fields(corrected.fields(), source.fields(), [[(pose, None, 0)] for pose in found[5]])
    mean = corrected.new("float32", components=1)
    _core.average_volumes(job.call, job.view(corrected), job.view(mean))
    return Stabilization(found, [source.path, image.path if image else None], corrected, mean)
