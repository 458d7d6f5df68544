"""The average of a group."""

import json
import os
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from . import _core
from ._arrays import NUMPY
from ._calls import Job, Progress, listener_of, threads_of_worker
from ._core import InputError
from ._grids import as_grid
from ._kinds import PLACED
from ._reading import FilePath, InputNote, text_of
from ._register import Registration
from ._results import DoubtfulAlignment, Judged
from ._sources import Kept, Source, one_volume, take
from ._steps import found_steps
from ._transforms import files_in, views_of
from ._writing import staged, write_simpleitk

_IMAGES_IN_A_TASK = 8


class Template(Judged):
    """What `template` made, and has written."""

    image: Any
    """The template in float32 and in host memory, of the first image's kind. For arrays it is an `Image`."""
    folders: list[Path]
    """Each image's registration to it, with the files of `register`."""
    left_out: list[int]
    """The places in the list of the images whose registration is doubtful."""

    def __init__(self, builder: _core.TemplateBuilder, run: "_Run", average: Source) -> None:
        self._average = Kept.of(average)
        self.image = self._average.image
        self.folders = [run.folder / name for name in builder.folders()]
        self.left_out = builder.left_out()
        super().__init__(builder.found(), list(run.paths))

    def _write(self, folder: Path) -> None:
        write_simpleitk(self._average.to_simpleitk(), folder / _core.TEMPLATE)


@dataclass
class _Run:
    """What the caller and every worker know."""

    folder: Path
    paths: list[str]
    options: dict[str, object]
    backend: str
    threads: int

    def job(self) -> Job:
        return Job(self.backend, self.threads, False)

    def on_worker(self) -> "_Run":
        return replace(self, threads=self.threads or threads_of_worker())


def _take_member(image: Any, index: int) -> Source:
    return one_volume(take(image, f"image_{index}")).on_host()


def _survey(run: _Run, image: Any, index: int) -> Any:
    job, source = run.job(), _take_member(image, index)
    return _core.survey(job.call, job.view(source))


def _template_of(builder: _core.TemplateBuilder, job: Job) -> Source:
    grid = as_grid(builder.grid())
    average = Source(np.empty(grid.size[::-1], np.float32), NUMPY, "float32", "template", len(grid.size), False, grid)
    average.kind, average.marks = PLACED, {}
    builder.copy_template(job.view(average))
    return average


@contextmanager
def _quietly() -> Iterator[None]:
    """The survey has given each image's notes, and the template's verdict names the doubtful ones."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DoubtfulAlignment)
        warnings.simplefilter("ignore", InputNote)
        yield


def _visit(builder: _core.TemplateBuilder, run: _Run, image: Any, index: int) -> None:
    with _quietly():
        job, source = run.job(), _take_member(image, index)
        if (found := builder.visit(job.call, index, job.view(source))) is None:
            return
        average = _template_of(builder, job)
        warped = replace(source, kind=PLACED, marks=source.fields()).new(source.dtype, average.grid)
        warped.realign(source, average)
        options = ("linear", json.loads(found[0])["settings"]["fill"], False, 3)
        chain = found_steps(found[4][0])
        _core.sample(job.call, job.view(source), job.view(warped), None, False, views_of(job, chain), options)
        name = builder.folders()[index]
        result = Registration((_core.as_member(found[0], name), *found[1:]), [average, source], warped, paths=run.paths)
    result.save(run.folder / name)


def _work(run: _Run, members: list[Any], task: bytes, indices: list[int], *images: Any) -> bytes:
    run = run.on_worker()
    builder = _core.TemplateBuilder(run.job().call, members, run.options)
    builder.take_task(task)
    for index, image in zip(indices, images, strict=True):
        _visit(builder, run, image, index)
    return builder.share()


def _visit_here(builder: _core.TemplateBuilder, run: _Run, images: list[Any]) -> Iterator[None]:
    for index in builder.pending():
        _visit(builder, run, images[index], index)
        yield


def _visit_on(
    client: Any, builder: _core.TemplateBuilder, run: _Run, members: list[Any], images: list[Any]
) -> Iterator[None]:
    """Each worker has one task at a time, so that few sums wait to be merged."""
    task = client.scatter(builder.task(), hash=False)
    while pending := builder.pending():
        count = min(max(len(client.nthreads()), 1), len(pending))
        parts = [pending[first : count * _IMAGES_IN_A_TASK : count] for first in range(count)]
        futures = [
            client.submit(_work, run, members, task, part, *(images[i] for i in part), pure=False) for part in parts
        ]
        for future in futures:
            builder.merge(future.result())
            yield
        if len(pending) == 1:  # It may have been the image to which the others are first aligned.
            return


def template(
    images: Sequence[Any],
    folder: FilePath,
    *,
    transform: str = "deformable",
    metric: str = "auto",
    smoothness: float = 1.0,
    rounds: int = 3,
    client: Any = None,
    backend: str = "auto",
    threads: int = 0,
    progress: Progress = None,
) -> Template:
    """Makes the unbiased average of a group, and warns with `DoubtfulAlignment` if an image had to be left out.

    Args:
        images: Two or more images of one contrast, on any grids. Of paths, only one image is in memory at a time.
        folder: It gets template.nii.gz, report.json and a result folder for each image. A call that was interrupted
            goes on from where it stopped.
        transform, metric, smoothness: Of each image's registration, as for `register`.
        rounds: Of registering and averaging.
        client: A `distributed.Client`, whose workers share the images. They have to reach the paths and the folder.
        backend, threads, progress: See `help(cudafilters)`.
    """
    if not isinstance(images, list | tuple):
        raise TypeError(f"images cannot be of type {type(images).__name__}; give a list of images or paths.")
    paths = {
        i: os.path.abspath(text_of(one, "images")) for i, one in enumerate(images) if isinstance(one, str | os.PathLike)
    }
    options = {"transform": transform, "metric": metric, "smoothness": smoothness, "rounds": rounds}
    inputs = [os.path.abspath(path) for path in files_in(images)]
    run = _Run(Path(text_of(folder, "folder")).absolute(), inputs, options, backend, threads)
    listener = listener_of(progress) or (lambda _fraction, _stage: None)
    if client is None:
        given = list(images)
        members = [_survey(run, image, index) for index, image in enumerate(given)]
    else:
        given = [paths.get(index, image) for index, image in enumerate(images)]
        members = client.gather([client.submit(_survey, run, one, i, pure=False) for i, one in enumerate(given)])
    builder = _core.TemplateBuilder(run.job().call, members, options)
    output = run.folder / _core.TEMPLATE
    if os.path.realpath(output) in map(os.path.realpath, run.paths):
        raise InputError(f"The output '{output}' would replace an input; choose another folder.")
    with staged(run.folder):  # It refuses a folder that cannot be written.
        builder.resume(run.folder)

    try:
        while not builder.done():
            if builder.in_last_pass():
                pending = set(builder.pending())
                written = [name for index, name in enumerate(builder.folders()) if index not in pending]
                _core.withdraw_group(run.folder, written, run.paths)
            listener(*builder.progress())
            for _ in (
                _visit_here(builder, run, given) if client is None else _visit_on(client, builder, run, members, given)
            ):
                listener(*builder.progress())
                if builder.checkpoint_is_due():
                    builder.write_checkpoint(run.folder)
            builder.advance()
    except BaseException:
        builder.write_checkpoint(run.folder)
        raise
    listener(*builder.progress())

    average = _template_of(builder, run.job())
    with _quietly():
        first = take(images[0], "images[0]")
        average.kind, average.original = first.kind or PLACED, first.original
        result = Template(builder, run, average)
    result.save(run.folder)
    (run.folder / _core.CHECKPOINT).unlink(missing_ok=True)
    if result.doubtful:
        warnings.warn(result.verdict, DoubtfulAlignment, stacklevel=2)
    return result
