"""Draws each measured speed-up beside its target: cudafilters_benchmarks | python plot_targets.py targets.svg"""

import re
import sys

import matplotlib.pyplot as plt

ROW = re.compile(r"(.+?) +[\d.]+ m?s +(\D+?) +[\d.e+]+ m?s +\(measured\) +ratio +([\d.]+)x +target +([\d.]+) x")


def main() -> None:
    rows = [match.groups() for line in sys.stdin if (match := ROW.match(line))]
    names = [f"{name} ({peer})" for name, peer, _, _ in rows]
    ratios = [float(row[2]) for row in rows]
    targets = [float(row[3]) for row in rows]
    colours = ["tab:blue" if ratio >= target else "tab:orange" for ratio, target in zip(ratios, targets, strict=True)]
    plt.rcParams.update({"svg.fonttype": "none", "font.size": 9})
    figure, axes = plt.subplots(figsize=(9, 0.24 * len(rows) + 1), layout="constrained")
    axes.barh(names, ratios, color=colours, log=True)
    axes.plot(targets, names, "k|", markersize=12, markeredgewidth=2)
    axes.set(xlabel="Times faster than the peer; the black mark is the target", ylim=(len(rows) - 0.5, -0.5))
    axes.set_xlim(left=0.8)
    figure.savefig(sys.argv[1], metadata={"Date": None})


if __name__ == "__main__":
    main()
