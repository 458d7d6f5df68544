"""What the results of `register`, `stabilize`, `align`, `template` and `fuse` share."""

import json
import os
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

from . import _core
from ._pictures import lettered
from ._reading import FilePath, text_of
from ._steps import found_steps
from ._transforms import Transform, made_of, write_transform
from ._writing import staged, write_picture


class DoubtfulAlignment(UserWarning):
    """The alignment finished, but the evidence says that it may be wrong."""


class Lazy:
    """A value that is made when it is first asked for, or pickled."""

    def __init__(self, make: Callable[[], Any]) -> None:
        self._make: Callable[[], Any] | None = make
        self._value: Any = None

    def get(self) -> Any:
        if (make := self._make) is not None:
            self._value, self._make = make(), None
        return self._value

    def __getstate__(self) -> dict[str, Any]:
        return {"_value": self.get(), "_make": None}


class Judged:
    """A result with its verdict."""

    doubtful: bool
    """Whether to distrust it. The command then exits with status 3."""
    verdict: str
    """The verdict as one sentence."""
    report: dict[str, Any]
    """The content of report.json, to which `save` adds the list of its files."""
    _CALLERS_LEVEL = 4

    def __init__(self, found: tuple[Any, ...], inputs: list[str | None]) -> None:
        self._report_text, self.doubtful, self.verdict = found[:3]
        self.report = json.loads(self._report_text)
        self._inputs = [os.path.abspath(path) for path in inputs if path is not None]
        if self.doubtful:
            warnings.warn(self.verdict, DoubtfulAlignment, stacklevel=self._CALLERS_LEVEL)

    def save(self, folder: FilePath) -> None:
        """Writes the command's files into `folder`, which is created if need be.

        They appear whole or not at all, and take the place of all of an earlier result.
        """
        self._save(Path(text_of(folder, "folder")), lambda _: None)

    def _save(self, folder: Path, add_files: Callable[[Path], None]) -> None:
        with staged(folder, self._inputs, is_result=True) as staging:
            self._write(staging)
            (staging / _core.REPORT).write_text(self._report_text, encoding="utf-8")
            add_files(staging)

    def _write(self, folder: Path) -> None:
        raise NotImplementedError

    def __repr__(self) -> str:
        return f"<{type(self).__name__} on {self.report['backend']}: {self.verdict}>"


class Result(Judged):
    """An alignment with its verdict and its picture."""

    _PICTURE = _core.OVERLAY
    _CALLERS_LEVEL = 5

    def __init__(self, found: tuple[Any, ...], draw: Callable[[], Any], inputs: list[str | None]) -> None:
        self._picture = Lazy(lambda: lettered(*draw()))
        super().__init__(found, inputs)

    @property
    def picture(self) -> Any:
        """The command's picture, as RGB bytes with the axes (row, column, colour)."""
        return self._picture.get()

    def _write(self, folder: Path) -> None:
        write_picture(self.picture, folder / self._PICTURE)


class PairResult(Result):
    """An alignment of one thing to another."""

    transform: Transform
    """Takes fixed points to moving points, and so resamples the moving image onto the fixed one."""
    inverse: Transform
    """Takes moving points to fixed points."""

    def _set_transforms(self, steps: Any, centre: list[float], inverse_steps: Any, moved_centre: list[float]) -> None:
        self.transform = made_of(found_steps(steps), centre, inverse=(found_steps(inverse_steps), moved_centre))
        self.inverse = self.transform.inverse()

    def to_simpleitk(self) -> Any:
        """`transform` as a SimpleITK transform."""
        return self.transform.to_simpleitk()

    def to_itk(self) -> Any:
        """`transform` as an ITK transform."""
        return self.transform.to_itk()

    def _write(self, folder: Path) -> None:
        write_transform(self.transform, folder / _core.TRANSFORM)
        write_transform(self.inverse, folder / _core.INVERSE)
        super()._write(folder)
