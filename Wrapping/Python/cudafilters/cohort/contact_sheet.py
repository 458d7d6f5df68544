"""One page with a small overlay of each pair."""

import io
import os
from collections import Counter
from html import escape
from urllib.parse import quote

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from .pairs import Outcome, Pair, Status
from .records import OVERLAY, REPORT, THUMBNAIL

# The rows of overlay.png that show the images after the registration.
_AFTER_TOP, _AFTER_BOTTOM = 412, 772
_SHRINK = 2

_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta name="version" content="1">
<title>Contact sheet</title>
<style>
body { background: #111; color: #ddd; font: 14px/1.4 sans-serif; margin: 1.5em }
section { display: grid; gap: 1em; grid-template-columns: repeat(auto-fill, minmax(min(420px, 100%), 1fr)) }
figure { border-left: 4px solid var(--mark); margin: 0; overflow-wrap: anywhere; padding-left: 0.6em }
img { background: #000; display: block; height: 180px; object-fit: contain; object-position: left; width: 100% }
a { color: inherit }
h2 { color: var(--mark) }
.doubtful { --mark: #fb4 } .failed { --mark: #f66 } .unfinished { --mark: #999 } .aligned { --mark: #6c8 }
</style>
<p>The moving image's edges, in orange, over the fixed image after registration. Each picture opens the whole overlay.
"""


def thumbnail(overlay: NDArray[np.uint8]) -> bytes:
    jpeg = io.BytesIO()
    after = Image.fromarray(overlay[_AFTER_TOP:_AFTER_BOTTOM])
    # Subsampled colour would wash out edges that are one pixel wide.
    after.reduce(_SHRINK).save(jpeg, "JPEG", quality=85, subsampling=0)
    return jpeg.getvalue()


def contact_sheet(results: list[tuple[Pair, Outcome]]) -> str:
    """A section for each status, in the order in which they first occur."""
    page = [_HEAD]
    for status, count in Counter(outcome.status for _, outcome in results).items():
        page.append(f'<h2 class="{status.value}">{count} {status.value}</h2>\n<section class="{status.value}">')
        page.extend(_tile(pair, outcome) for pair, outcome in results if outcome.status is status)
        page.append("</section>")
    return "\n".join(page) + "\n</html>\n"


def _tile(pair: Pair, outcome: Outcome) -> str:
    picture, caption = "", [f"<b>{escape(pair.name)}</b>"]
    if outcome.has_results:
        folder = quote(os.fsencode(pair.folder.name))
        picture = f'<a href="{folder}/{OVERLAY}"><img src="{folder}/{THUMBNAIL}" alt="Overlay" loading="lazy"></a>'
        motion = "{distance_mm:.2f} mm, {rotation_degrees:.2f}°".format_map(outcome.figures)
        caption[0] += f' · <a href="{folder}/{REPORT}">{motion}</a>'
    if outcome.status is not Status.ALIGNED:
        caption.append(escape(outcome.message))
    return f"<figure>{picture}<figcaption>{'<br>'.join(caption)}</figcaption></figure>"
