"""Turns the rows of a list into pairs: finds their files, and gives each a folder of its own."""

import os
import re
import unicodedata
from collections import Counter
from pathlib import Path
from typing import Any

from cudafilters import InputError

from .pairs import STARTS, Pair
from .records import PAIR_FILES
from .summary import SUMMARY_FILES
from .table import Table

_LONGEST_FOLDER = 200  # Bytes; most file systems allow 255.


def list_pairs(table: Table, source: Path, output: Path, options: dict[str, Any]) -> list[Pair]:
    """The pairs of `table`, which was read from `source`. Their cells override `options`."""
    pairs: dict[str, Pair] = {}
    for (line, row), name in zip(table.rows.items(), _names(list(table.rows.values())), strict=True):
        name = unicodedata.normalize("NFC", name or f"line {line}")
        pair = _pair(name, line, row, source.absolute().parent, output / _folder_for(name), options)
        _require_encodable(pair, source)
        # Some file systems do not tell letter cases apart.
        if (other := pairs.setdefault(pair.folder.name.casefold(), pair)) is not pair:
            raise InputError(
                f"The list '{source}' would put the pairs on lines {other.line} and {line} in one folder, "
                f"'{pair.folder.name}'; give each its own entry in a column 'name', or remove one."
            )
    _refuse_replacing_inputs(list(pairs.values()), source, output)
    return list(pairs.values())


def _pair(name: str, line: int, row: dict[str, str], base: Path, folder: Path, options: dict[str, Any]) -> Pair:
    settings = options | {column: row[column].lower() for column in ("transform", "metric") if column in row}
    files = {
        column: _locate(row[column], base)
        for column in ("fixed", "moving", "fixed_mask", "moving_mask")
        if column in row
    }
    start = row.get("initial", settings.pop("initial"))
    if start.lower() in STARTS:
        settings["initial"] = start.lower()
    else:
        files["initial"] = _locate(start, base if "initial" in row else Path.cwd())
    return Pair(name, line, folder, files, settings)


def _locate(cell: str, base: Path) -> Path:
    """The path as written if it exists, or else as another system spells its accents and separators."""
    spellings = [
        spelling
        for text in (cell, cell.replace("\\", "/"))
        for spelling in (text, unicodedata.normalize("NFC", text), unicodedata.normalize("NFD", text))
    ]
    paths = [base / os.path.expanduser(spelling) for spelling in spellings]
    return next(filter(os.path.exists, paths), paths[0])


def _require_encodable(pair: Pair, source: Path) -> None:
    try:
        for path in (pair.folder, *pair.files.values()):
            os.fsencode(path)
    except UnicodeEncodeError as error:
        raise InputError(
            f"The list '{source}' has letters on line {pair.line} that file names cannot hold in this locale "
            f"({error.encoding}); set PYTHONUTF8=1."
        ) from error


def _names(rows: list[dict[str, str]]) -> list[str]:
    """A row with no name is called after its moving image, and its fixed one too where that is not enough."""

    def label(row: dict[str, str], column: str) -> str:
        parts = [part for part in re.split(r"[/\\]", row.get(column, "")) if part.strip(".~")]
        return re.sub(r"\.[A-Za-z]\w*(\.gz)?$", "", "_".join(parts[-3:]), flags=re.IGNORECASE)

    uses = Counter(label(row, "moving") for row in rows if "name" not in row)

    def name(row: dict[str, str]) -> str:
        moving = label(row, "moving")
        return f"{moving}_to_{label(row, 'fixed')}" if moving and uses[moving] > 1 else moving

    return [row.get("name") or name(row) for row in rows]


def _folder_for(name: str) -> str:
    """One visible folder, which Windows can open too."""
    folder = name.encode()[:_LONGEST_FOLDER].decode(errors="ignore")
    folder = re.sub(r'[\x00-\x1f\x7f-\x9f/\\:*?"<>|]|^[.-]|[. ]$', "_", folder)
    is_taken = folder.lower() in SUMMARY_FILES or re.fullmatch(r"con|prn|aux|nul|(com|lpt)\d", folder.lower())
    return f"_{folder}" if is_taken else folder


def _refuse_replacing_inputs(pairs: list[Pair], source: Path, output: Path) -> None:
    inputs = {os.path.realpath(path) for pair in pairs for path in pair.files.values()} | {os.path.realpath(source)}
    for folder, names in [(output, SUMMARY_FILES), *((pair.folder, PAIR_FILES) for pair in pairs)]:
        real = os.path.realpath(folder)
        for name in names:
            if os.path.join(real, name) in inputs:
                raise InputError(f"The output '{folder / name}' would replace an input; choose another -o.")
