"""Draws the time of each method of convolution against the kernel's size."""

from collections import defaultdict
from pathlib import Path

from matplotlib import pyplot, ticker
from rows import Row, label


def plot_convolution(machine: str, rows: list[Row], path: Path) -> None:
    """Draws nothing unless the groups convolution and crossover both ran."""
    panels: dict[str, dict[str, list[tuple[int, float]]]] = defaultdict(lambda: defaultdict(list))
    bars: dict[str, float] = {}
    for row in rows:
        if row["group"] == "crossover":
            _, backend, size, method, side = label(row).split()
            panels[f"{backend}, {size} float"][method].append((int(side[:-1]), row["value"]))
        elif row["name"].startswith("Convolution 31^3, fft, 256^3"):
            bars = {row["peer"]["name"]: row["peer"]["value"], **bars, row["name"].split()[-1]: row["value"]}
    if not panels or not bars:
        return

    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "convolution", "font.size": 9})
    names = list(panels)
    figure, axes = pyplot.subplot_mosaic(
        [*(names[i : i + 2] for i in range(0, len(names), 2)), ["fftw", "fftw"]],
        figsize=(8, 7),
        height_ratios=[2] * (len(names) // 2) + [1],
        layout="constrained",
    )
    for name, methods in panels.items():
        for method, points in methods.items():
            axes[name].plot(*zip(*points, strict=True), marker=".", label=method)
        axes[name].set(title=name, xlabel="kernel side", ylabel="ms", yscale="log")
        axes[name].yaxis.set_major_formatter(ticker.FormatStrFormatter("%g"))
        axes[name].yaxis.set_major_locator(ticker.LogLocator(subs=(1, 3)))
        axes[name].yaxis.set_minor_formatter(ticker.NullFormatter())
        axes[name].grid(alpha=0.3)
    axes[names[0]].legend()
    axes["fftw"].bar_label(axes["fftw"].barh(list(bars), list(bars.values())), fmt=" %.4g ms")
    axes["fftw"].set(title="Update() by FFT: 31³ kernel, 256³ float", xlabel="ms", xlim=(0, 1.12 * max(bars.values())))
    figure.suptitle(machine)
    figure.savefig(path, metadata={"Date": None})
