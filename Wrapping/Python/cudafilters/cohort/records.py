"""The record in a pair's folder, by which a rerun knows that the pair is finished."""

import hashlib
import json
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from .. import _core
from .._core import dicom_folder
from .._writing import staged_file
from .pairs import Outcome, Pair, Status

REPORT, THUMBNAIL, ENTRY, RECORD = _core.REPORT, "thumbnail.jpg", "review.json", "pair.json"
_RESULTS = (*_core.REGISTRATION_OUTPUTS, THUMBNAIL)
PAIR_FILES = (*_RESULTS, ENTRY, RECORD)
FIGURES = (
    "distance_mm",
    "rotation_degrees",
    "overlap",
    "shared_information",
    "rival_ratio",
    "read_seconds",
    "register_seconds",
    "save_seconds",
    "device",
)
_VERSION = 1
_DATA_FILE = re.compile(rb"^(?:ElementDataFile\s*=|data ?file:)\s*(.+?)\s*$", re.MULTILINE)


def write_whole(path: Path, data: bytes) -> None:
    with staged_file(path) as file:
        file.write_bytes(data)


def fingerprint(pair: Pair) -> dict[str, Any]:
    """What a result depends on: the settings, and the path, size and modification time of each file."""
    return {
        "settings": pair.settings,
        "files": {role: {"path": os.path.realpath(path), "stamp": _stamp(path)} for role, path in pair.files.items()},
    }


def write_record(pair: Pair, inputs: dict[str, Any], outcome: Outcome) -> None:
    """Comes after every other output. `inputs` is the fingerprint from before the files were read."""
    record = {
        "version": _VERSION,
        "inputs": inputs,
        "outputs": _sizes(pair.folder),
        "status": outcome.status.value,
        "message": outcome.message,
        "figures": outcome.figures,
    }
    write_whole(pair.folder / RECORD, json.dumps(record, indent=1).encode())


def earlier_outcome(pair: Pair) -> Outcome | None:
    """The recorded outcome, if the inputs, the outputs and the library are as they were then."""
    try:
        report = _report_in(pair.folder)
        is_whole = all(
            (pair.folder / file["name"]).stat().st_size == file["bytes"]
            for file in report["outputs"]
            if file["name"] != ENTRY
        )
        if report["cudafilters"] != _core.VERSION or not is_whole:
            return None
        record = json.loads((pair.folder / RECORD).read_bytes())
        expected = {"version": _VERSION, "inputs": fingerprint(pair), "outputs": _sizes(pair.folder)}
        found = {field: record[field] for field in expected}
        # As text, a fill of NaN equals itself.
        if json.dumps(found, sort_keys=True) == json.dumps(expected, sort_keys=True):
            figures = {figure: record["figures"][figure] for figure in FIGURES}
            return Outcome(Status(record["status"]), record["message"], figures, skipped=True)
    except (OSError, ValueError, KeyError, TypeError):
        pass
    return None


def is_reachable(pair: Pair) -> bool:
    """Whether all of its files are there, as they are not while their disk is unmounted."""
    return all(any(map(os.path.exists, _parts(path))) for path in pair.files.values())


def holds_other_registration(folder: Path) -> bool:
    """Whether a pair's files would replace a result that no cohort wrote, such as one that was corrected by hand."""
    return "transform" in _report_in(folder) and not _is_a_pair(folder)


def withdraw(pair: Pair) -> None:
    """Removes a cohort's earlier result, and the folder too unless something else is in it."""
    if _is_a_pair(pair.folder):
        (pair.folder / RECORD).unlink(missing_ok=True)
        (pair.folder / THUMBNAIL).unlink(missing_ok=True)
        _core.withdraw_result(str(pair.folder), [str(path) for path in pair.files.values()])
    with suppress(OSError):
        pair.folder.rmdir()


def _report_in(folder: Path) -> dict[str, Any]:
    try:
        return dict(json.loads((folder / REPORT).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def _is_a_pair(folder: Path) -> bool:
    """Another command's result takes the report's place, but leaves the record. Release 0.1.0 listed no outputs."""
    listed = _report_in(folder).get("outputs")
    return os.path.isfile(folder / RECORD) if listed is None else THUMBNAIL in str(listed)


def _sizes(folder: Path) -> dict[str, int]:
    return {name: (folder / name).stat().st_size for name in _RESULTS}


def _stamp(path: Path) -> str:
    facts = [(stat.st_size, stat.st_mtime_ns) for stat in map(os.stat, filter(os.path.exists, _parts(path)))]
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()


def _parts(path: Path) -> list[Path]:
    """The files that hold an image."""
    if dicom := dicom_folder(str(path)):
        folder = Path(dicom)
        return sorted(
            part
            for part in folder.rglob("*")
            if part.is_file()
            and part.name not in PAIR_FILES
            and not any(name.startswith(".") for name in part.relative_to(folder).parts)
        )
    if analyze := re.fullmatch(r"(.*)\.(?:hdr|img)(?:\.gz)?", path.name, re.IGNORECASE):
        endings = (".hdr", ".img", ".hdr.gz", ".img.gz")
        return [path.with_name(analyze[1] + spelling) for ending in endings for spelling in (ending, ending.upper())]
    if path.suffix.lower() in (".mhd", ".nhdr") and os.path.isfile(path):
        return [path, *(path.parent / os.fsdecode(name) for name in _DATA_FILE.findall(path.read_bytes()))]
    return [path]
