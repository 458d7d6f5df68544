"""Draws each speed-up beside its target."""

from pathlib import Path

from matplotlib import pyplot
from rows import Row, label, ratio


def plot_targets(machine: str, all_rows: list[Row], path: Path) -> None:
    """Draws the rows whose peer is another library and ran beside ours, if there are any."""
    rows = [row for row in all_rows if row.get("peer", {}).get("measured") and row["group"] != "backends"]
    if not rows:
        return
    names = [f"{label(row)} ({row['peer']['name']})" for row in rows]
    colours = ["tab:blue" if row["target"]["met"] else "tab:orange" for row in rows]
    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "targets", "font.size": 9})
    figure, axes = pyplot.subplots(figsize=(9, 0.22 * len(rows) + 1), layout="constrained")
    axes.barh(names, [ratio(row) for row in rows], color=colours, log=True)
    axes.plot([row["target"]["value"] for row in rows], names, "k|", markersize=12, markeredgewidth=2)
    axes.set(xlabel="Times faster than the peer; the black mark is the target", ylim=(len(rows) - 0.5, -0.5))
    axes.set_xlim(left=0.8)
    figure.suptitle(machine)
    figure.savefig(path, metadata={"Date": None})
