"""Turns FOLDER/benchmarks.json into a table and plots in that folder.

usage: write_report.py FOLDER
"""

import json
import sys
from itertools import groupby
from pathlib import Path

from plot_convolution import plot_convolution
from plot_targets import plot_targets
from rows import Row, label, ratio

HEADER = "| Job | Ours | Peer | Ratio | Target | Floor |\n|---|---|---|---|---|---|"


def number(value: float) -> str:
    """Three significant digits, or all of a large number's whole ones."""
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def amount(value: float, unit: str) -> str:
    """A number with its unit."""
    return f"{number(value)}×" if unit == "x" else f"{number(value)} {unit}".strip()


def line(row: Row) -> str:
    """A row that has a target, in Markdown."""
    target, peer, floor = row["target"], row.get("peer"), row.get("floor")
    bound = "≥" if target["kind"] == "at least" else "≤"
    goal = amount(target["value"], "x") if peer else f"{bound} {amount(target['value'], row['unit'])}"
    cells = [
        ("&emsp;" if row["name"].startswith(" ") else "") + label(row),
        amount(row["value"], row["unit"]),
        f"{peer['name']} {amount(peer['value'], row['unit'])}{'' if peer['measured'] else ', stated'}" if peer else "",
        amount(ratio(row), "x") if peer else "",
        goal if target["met"] else f"{goal} **short**",
        f"{amount(floor['milliseconds'], 'ms')}, {floor['limit']}" if floor else "",
    ]
    return f"| {' | '.join(cells)} |"


def table(machine: str, rows: list[Row]) -> str:
    """A section for each group. A row without a target appears only if one with a target belongs to it."""
    parts = [f"On {machine}."]
    for group, members in groupby(rows, key=lambda row: row["group"]):
        lines: list[str] = []
        heading: list[str] = []
        for row in members:
            if not row["name"].startswith(" "):
                heading = [] if "target" in row else [f"| {label(row)} | {amount(row['value'], row['unit'])} | | | | |"]
            if "target" in row:
                lines += [*heading, line(row)]
                heading = []
        if lines:
            parts += [f"### `{group}`", "\n".join([HEADER, *lines])]
    return "\n\n".join(parts) + "\n"


def main(folder: Path) -> None:
    """Writes benchmarks.md, and each plot for which there are rows."""
    report = json.loads((folder / "benchmarks.json").read_text(encoding="utf-8"))
    (folder / "benchmarks.md").write_text(table(report["machine"], report["rows"]), encoding="utf-8")
    plot_targets(report["machine"], report["rows"], folder / "targets.svg")
    plot_convolution(report["machine"], report["rows"], folder / "convolution.svg")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
