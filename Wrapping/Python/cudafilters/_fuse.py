"""Labelling from many atlases."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from . import _core
from ._calls import Job, Progress
from ._register import _beside
from ._results import Judged
from ._sets import take_labels
from ._sources import Kept, Source, one_volume, require_same_grid, share_space, spread_space, take
from ._writing import write_simpleitk


class Fusion(Judged):
    """What `fuse` found. `save` writes labels.nii.gz, confidence.nii.gz and report.json."""

    labels: Any
    """The fused label map, of the image's kind and on its grid."""
    confidence: Any
    """The chosen label's share of the votes in each voxel, and 0 where no atlas reaches."""

    def __init__(self, found: tuple[Any, ...], inputs: list[str | None], labels: Source, confidence: Source) -> None:
        labels.marks = _core.kept_fields({**labels.fields(), **found[3], "intent_code": "1002"})
        self._named = bool(found[3])
        self._labels, self._confidence = Kept.of(labels), Kept.of(confidence)
        self.labels, self.confidence = self._labels.image, self._confidence.image
        super().__init__(found, inputs)

    def _write(self, folder: Path) -> None:
        write_simpleitk(self._labels.to_simpleitk(), folder / _core.FUSED_LABELS)
        write_simpleitk(self._confidence.to_simpleitk(), folder / _core.CONFIDENCE)
        if self._named:
            write_simpleitk(self._labels.to_simpleitk(), folder / _core.FUSED_SEGMENTS)


def fuse(
    image: Any,
    atlases: Sequence[tuple[Any, Any]],
    *,
    transform: str = "deformable",
    metric: str = "auto",
    smoothness: float = 1.0,
    backend: str = "auto",
    threads: int = 0,
    progress: Progress = None,
) -> Fusion:
    """Labels an image from many atlases, and warns with `DoubtfulAlignment` if one had to be left out.

    Args:
        image: A 2D or 3D image.
        atlases: An (image, labels) for each. The labels lie in their image's space, on any grid.
        transform, metric, smoothness: Of each atlas's registration, as for `register`.
        backend, threads, progress: See `help(cudafilters)`.
    """
    target = one_volume(take(image, "image"))
    if not isinstance(atlases, list | tuple) or any(not isinstance(a, list | tuple) or len(a) != 2 for a in atlases):
        raise TypeError("atlases is no list of pairs; give (image, labels) for each.")
    pairs = []
    for index, (scan, labels) in enumerate(atlases):
        pair = _beside(target, scan, f"atlases[{index}][0]"), take_labels(labels, f"atlases[{index}][1]")
        share_space(*pair)
        if pair[1].grid is None:
            require_same_grid(*pair)
        pairs.append(pair)
    spread_space([target], *map(list, pairs))
    sources = [target, *(source for pair in pairs for source in pair)]
    job = Job(backend, threads, progress, *sources)
    types = {labels.dtype for _, labels in pairs}
    fused = target.new(types.pop() if len(types) == 1 else "int32", components=1)
    confidence = target.new("float32", components=1)
    found = _core.fuse(
        job.call,
        job.view(target),
        [(job.view(a), job.view(b), b.segments()) for a, b in pairs],
        job.view(fused),
        job.view(confidence),
        {"transform": transform, "metric": metric, "smoothness": smoothness},
    )
    return Fusion(found, [source.path for source in sources], fused, confidence)
