"""Reads a review page without a browser."""

import json
import re
from pathlib import Path
from typing import Any


def entries_of(page: Path) -> dict[str, Any]:
    """Each result's entry by its name, in the page's order."""
    blocks = re.findall(r'<script type="application/json"[^>]*>(.*?)</script>', page.read_text(encoding="utf-8"))
    index, *entries = map(json.loads, blocks)
    return {result["name"]: entry for result, entry in zip(index["results"], entries, strict=True)}
