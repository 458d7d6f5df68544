"""A pair to register, and what became of it."""

from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from typing import Any

STARTS = ("search", "header")  #: Any other `initial` is a file.


@dataclass(frozen=True)
class Pair:
    """One row of the list, with the command's options filled in."""

    name: str
    line: int
    folder: Path
    files: dict[str, Path]  #: By the argument of `register` that takes each. A row may lack any of them.
    settings: dict[str, Any]  #: The other arguments of `register` that change its result.


class Status(Enum):
    """In the order of the summary."""

    DOUBTFUL = "doubtful"
    FAILED = "failed"
    UNFINISHED = "unfinished"
    ALIGNED = "aligned"


@dataclass(frozen=True)
class Outcome:
    """How a pair ended. `skipped` says that the result is an earlier run's."""

    status: Status
    message: str = ""
    figures: dict[str, float | str] = field(default_factory=dict)
    skipped: bool = False

    @property
    def has_results(self) -> bool:
        return self.status in (Status.ALIGNED, Status.DOUBTFUL)
