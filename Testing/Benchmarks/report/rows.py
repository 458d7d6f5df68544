"""The figures in benchmarks.json."""

from typing import Any

Row = dict[str, Any]


def label(row: Row) -> str:
    """The row's name as the manual prints it."""
    name: str = row["name"]
    return name.strip().replace("^3", "³").replace("^2", "²").replace(" x ", " × ")


def ratio(row: Row) -> float:
    """How many times sooner than its peer the row finishes."""
    return float(row["peer"]["value"] / row["value"])
