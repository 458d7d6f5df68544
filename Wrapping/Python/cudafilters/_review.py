"""The page on which a person accepts or rejects results."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

from . import _core
from ._calls import Job
from ._core import InputError
from ._pictures import data_url
from ._reading import FilePath, read, text_of
from ._sources import one_volume, take
from ._transforms import require_dimension, steps_of, views_of
from ._writing import staged_file


class Files:
    """Reads and encodes for core. `known` holds images and transforms by their paths, which spares reading them."""

    encode = staticmethod(data_url)

    def __init__(self, known: Mapping[str, Any]) -> None:
        self._known = known
        self._job = Job("host", 0, False)

    def image(self, name: bytes, whole: bool) -> tuple[Any, ...] | str:
        path = os.fsdecode(name)
        try:
            source = take(self._known[path] if path in self._known else read(path, "path"), f"'{path}'")
            source = source if whole else one_volume(source)
            return self._job.view(source), source
        except InputError as error:
            return str(error)

    def transform(self, name: bytes, dimension: int) -> tuple[Any, ...] | str:
        path = os.fsdecode(name)
        try:
            steps = steps_of(self._known.get(path, path), "transform")
            require_dimension(steps, dimension, f"The transform '{path}'", "the result")
            return views_of(self._job, steps), steps
        except InputError as error:
            return str(error)


def review(folders: FilePath | Iterable[FilePath], page: FilePath) -> None:
    """Writes one HTML page on which to judge results of `register`, `stabilize`, `align`, `template` and `fuse`.

    The page holds its pictures, works offline, and lists the worst result first.

    Raises:
        InputError: If a folder holds no result, or the page's name does not end with .html.
    """
    names = [
        text_of(folder, "folders") for folder in ([folders] if isinstance(folders, str | os.PathLike) else folders)
    ]
    _core.check_review(names, text_of(page, "page"))
    with staged_file(page) as file:
        sheet, files = _core.ReviewPage(len(names)), Files({})
        for name in names:
            sheet.add(name, _core.review_folder(name, len(names), files))
        file.write_bytes(sheet.html())
