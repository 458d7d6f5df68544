"""Reads a table of text as spreadsheets and editors save it."""

import csv
import io
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from cudafilters import InputError

_SEPARATORS = ",;\t|"
_COLUMNS = ("name", "fixed", "moving", "fixed_mask", "moving_mask", "initial", "transform", "metric")
_STAND_INS_FOR_NAME = ("id", "subject", "subject_id")


@dataclass(frozen=True)
class Table:
    """`rows` holds the filled cells of the known columns, by line. `ignored` holds the other headings."""

    rows: dict[int, dict[str, str]]
    ignored: list[str]


def read_table(path: Path, encoding: str | None) -> Table:
    subject = f"The list '{path}'"
    lines = io.StringIO(_read_text(path, encoding, subject), newline=None).readlines()
    first, separator = _find_header(lines, subject)
    records = _records(lines, first, separator, subject)
    _, header = next(records)
    places = _place_columns(header, subject)
    rows = {}
    for line, cells in records:
        if re.match(r"\s*#\d", lines[line - 1]) and any(cells[1:]):
            raise InputError(
                f"{subject} has '{cells[0]}' on line {line}, which may be a name or a row that is left out; "
                "put double quotes round a name, or a space after the # of a comment."
            )
        if _is_remark(lines[line - 1]) or cells == header:
            continue
        if any(cells[len(header) :]):
            raise InputError(
                f"{subject} has more cells on line {line} than in its header; "
                f"put double quotes round a cell that holds a {separator!r}."
            )
        rows[line] = {column: cells[place] for column, place in places.items() if place < len(cells) and cells[place]}
    if not rows:
        raise InputError(f"{subject} has a header but no pairs; add a row for each.")
    return Table(rows, [heading for place, heading in enumerate(header) if heading and place not in places.values()])


def _read_text(path: Path, encoding: str | None, subject: str) -> str:
    try:
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"{subject} cannot be read ({error.strerror}); check its path.") from error
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise InputError(f"{subject} is a workbook or an archive, not text; save it as CSV UTF-8.")
    try:
        return data.decode(encoding or json.detect_encoding(data)).replace("\ufeff", "").replace("\0", "")
    except LookupError as error:
        raise InputError(f"--encoding cannot be '{encoding}'; give a name such as cp1252 or shift_jis.") from error
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{subject} is not {encoding or error.encoding.upper()} text on line {line}; save it as CSV UTF-8, "
            "or name its encoding, as in --encoding cp1252 for Western Windows."
        ) from error


def _column_of(heading: str) -> str:
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading).lower())
    return "_".join(word for word in words if word not in ("image", "file", "path"))


def _is_remark(line: str) -> bool:
    """A comment, or one of Markdown's fences and rules. A spreadsheet's error, such as #N/A, is a cell."""
    return bool(re.match(r"\s*(#(?!N/A|[A-Z/0]+[!?])|```)|[-|: ]*---[-|: ]*$", line))


def _find_header(lines: list[str], subject: str) -> tuple[int, str]:
    for index, line in sorted(enumerate(lines), key=lambda numbered: _is_remark(numbered[1])):
        for separator in _SEPARATORS:
            if {"fixed", "moving"} <= set(map(_column_of, line.split(separator))):
                return index, separator
    if not any(map(str.strip, lines)):
        raise InputError(f"{subject} is empty; give it the header 'name,fixed,moving' and a row for each pair.")
    raise InputError(
        f"{subject} has no header with the columns 'fixed' and 'moving'; start it with a line like 'name,fixed,moving'."
    )


def _records(lines: list[str], first: int, separator: str, subject: str) -> Iterator[tuple[int, list[str]]]:
    # A lenient reader would take every row after an unclosed quote for one cell.
    reader = csv.reader(lines[first:], delimiter=separator, skipinitialspace=True, strict=True)
    line = first + 1
    try:
        for record in reader:
            cells = [cell.strip() for cell in record]
            if any(cells):
                yield line, cells
            line = first + reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{subject} cannot be read from line {line} ({error}); make the quotes there enclose whole cells."
        ) from error


def _place_columns(header: list[str], subject: str) -> dict[str, int]:
    columns = [_column_of(heading) for heading in header]
    if naming := next((column for column in ("name", *_STAND_INS_FOR_NAME) if column in columns), None):
        columns[columns.index(naming)] = "name"
    for column in _COLUMNS:
        if columns.count(column) > 1:
            raise InputError(f"{subject} has the column '{column}' twice; remove or rename one.")
    return {column: columns.index(column) for column in _COLUMNS if column in columns}
