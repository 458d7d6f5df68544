"""The cohort's review page. Workers prepare each pair's part of it, while they have its images in memory."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from PIL import Image

from .. import _core
from .._decoders import printable
from .._register import Registration
from .._review import Files
from .pairs import Outcome, Pair
from .records import ENTRY, THUMBNAIL

_SHRINK = 2
_USUAL_PAIRS = 100  # An entry outlasts the list that it was made for.


def write_previews(result: Registration, fixed: Any, folder: Path) -> None:
    """Adds the thumbnail and the page's entry to a saved result."""
    after = Image.fromarray(result.picture[slice(*_core.OVERLAY_ROWS_AFTER)])
    # Subsampled colour would wash out edges that are one pixel wide.
    after.reduce(_SHRINK).save(folder / THUMBNAIL, quality=85, subsampling=0)
    known = {
        result.report["fixed"]["name"]: fixed,
        str(folder / _core.WARPED): result.warped,
        str(folder / _core.TRANSFORM): result.transform,
    }
    (folder / ENTRY).write_bytes(_core.review_folder(str(folder), _USUAL_PAIRS, Files(known)))


def contact_sheet(results: list[tuple[Pair, Outcome]]) -> bytes:
    page = _core.ReviewPage(len(results))
    for pair, outcome in results:
        _add(page, pair, outcome)
    return page.html()


def _add(page: _core.ReviewPage, pair: Pair, outcome: Outcome) -> None:
    name, message = printable(pair.name), outcome.message
    if outcome.has_results:
        with suppress(OSError, _core.InputError):
            return page.add(name, (pair.folder / ENTRY).read_bytes())
        try:
            return page.add(name, _core.review_folder(printable(str(pair.folder)), _USUAL_PAIRS, Files({})))
        except _core.InputError as error:
            message = f"{message} {error}"
    return page.add(name, _core.review_without_result(outcome.status.value, printable(message)))
