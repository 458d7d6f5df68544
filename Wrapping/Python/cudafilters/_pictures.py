"""What Pillow does for core's pictures."""

import base64
import io
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from . import _core

_ANCHORS = ("ls", "ms", "rs")  # Left, middle and right, on the baseline.


def lettered(rgb: Any, texts: list[tuple[int, int, str, list[float], int]]) -> Any:
    """A picture with its texts set."""
    picture = Image.fromarray(rgb)
    canvas, font = ImageDraw.Draw(picture), ImageFont.load_default(_core.FONT_SIZE)
    for x, y, text, colour, anchor in texts:
        canvas.text((x, y), text, tuple(round(255 * part) for part in colour), font, _ANCHORS[anchor])
    return np.array(picture)


def data_url(pixels: bytes, width: int, height: int, channels: int, exact: bool) -> str:
    picture, file = Image.frombytes("L" if channels == 1 else "RGB", (width, height), pixels), io.BytesIO()
    if exact:
        picture.save(file, "PNG")
    else:
        picture.save(file, "JPEG", quality=_core.JPEG_QUALITY, subsampling=0, optimize=True)
    return f"data:image/{'png' if exact else 'jpeg'};base64,{base64.b64encode(file.getvalue()).decode()}"
