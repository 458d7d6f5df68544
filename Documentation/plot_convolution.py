"""Draws convolution.svg from the benchmarks' output.

Usage: cudafilters_benchmarks convolution crossover | python3 plot_convolution.py convolution.svg
"""

import re
import sys
from collections import defaultdict

from matplotlib import pyplot, ticker

CROSSOVER = re.compile(r"^Crossover (\w+) (\d+\^\d) (\w+) (\d+)\^\d +(\S+) ms", re.MULTILINE)
AGAINST_FFTW = re.compile(
    r"^Convolution 31\^3, fft, 256\^3 Update\(\), (\w+) +(\S+) ms +(ITK, \w+) +(\S+)", re.MULTILINE
)


def main(report: str, path: str) -> None:
    panels: dict[str, dict[str, list[tuple[int, float]]]] = defaultdict(lambda: defaultdict(list))
    for backend, size, method, side, time in CROSSOVER.findall(report):
        panels[f"{backend}, {size.replace('^3', '³').replace('^2', '²')} float"][method].append(
            (int(side), float(time))
        )
    bars: dict[str, float] = {}
    for backend, time, peer, peer_time in AGAINST_FFTW.findall(report):
        bars = {peer: float(peer_time), **bars, backend: float(time)}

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
    figure.suptitle(report.splitlines()[0])
    figure.savefig(path, metadata={"Date": None})


if __name__ == "__main__":
    main(sys.stdin.read(), sys.argv[1])
