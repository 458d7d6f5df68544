"""The cohort's tables and contact sheet."""

import csv
import io
import json
import re
from pathlib import Path
from typing import Any

from .contact_sheet import contact_sheet
from .pairs import Outcome, Pair, Status
from .records import FIGURES, write_whole

SUMMARY_FILES = TABLE, DATA, SHEET = ("summary.csv", "summary.json", "contact-sheet.html")
_VERSION = 1
_COLUMNS = ("name", "status", "message", *FIGURES, "skipped", "line", "folder", "fixed", "moving")

# A spreadsheet that is set to another separator starts cells in the middle of ours.
_FORMULA = re.compile(r"(^|[;\t\r\n])(?=[\s\"]*[=+\-@])")


def write_summary(results: list[tuple[Pair, Outcome]], run: dict[str, Any], output: Path) -> None:
    """Lists the doubtful pairs first. `run` holds facts of the whole run."""
    results = sorted(results, key=lambda result: list(Status).index(result[1].status))
    rows = [_row(*result) for result in results]
    write_whole(output / DATA, json.dumps({"version": _VERSION, **run, "pairs": rows}, indent=1).encode())
    # Excel takes a file without the byte-order mark for the local code page.
    write_whole(output / TABLE, _table(rows).encode("utf-8-sig", "surrogateescape"))
    write_whole(output / SHEET, contact_sheet(results))


def _row(pair: Pair, outcome: Outcome) -> dict[str, Any]:
    cells = {
        "name": pair.name,
        "status": outcome.status.value,
        "message": outcome.message,
        "skipped": outcome.skipped,
        "line": pair.line,
        "folder": pair.folder.name if outcome.has_results else None,
        **outcome.figures,
        **{role: str(path) for role, path in pair.files.items()},
    }
    return {column: cells.get(column) for column in _COLUMNS}


def _table(rows: list[dict[str, Any]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow([*_COLUMNS, "version"])
    writer.writerows([*map(_cell, row.values()), _VERSION] for row in rows)
    return text.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return round(value, 4)
    return _FORMULA.sub(r"\1'", value) if isinstance(value, str) else value
