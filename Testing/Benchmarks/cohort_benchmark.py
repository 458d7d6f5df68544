"""Prints a cohort's pairs a minute, and where the time goes, for each layout of workers and threads.

Usage: cohort_benchmark.py FIXED MOVING WORKERSxTHREADSxPAIRS... Every pair reads the same two files.
"""

import json
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(fixed: Path, moving: Path, workers: str, threads: str, count: str) -> str:
    with tempfile.TemporaryDirectory() as folder:
        rows = [f'{index},"{fixed}","{moving}"\n' for index in range(int(count))]
        Path(folder, "pairs.csv").write_text("".join(["name,fixed,moving\n", *rows]), encoding="utf-8")
        options = ["pairs.csv", "-o", "out", "--workers", workers, "--threads", threads]
        began, used = time.perf_counter(), processor_seconds()
        subprocess.run([sys.executable, "-m", "cudafilters.cohort", *options], cwd=folder, check=True)
        wall, used = time.perf_counter() - began, processor_seconds() - used
        summary = json.loads(Path(folder, "out/summary.json").read_bytes())
    pairs = summary["pairs"]
    stages = [
        f"{stage} {1000 * statistics.median(pair[f'{stage}_seconds'] for pair in pairs):.0f} ms"
        for stage in ("read", "register", "save")
    ]
    return (
        f"{workers} x {threads} threads on {pairs[0]['device']}: {60 * len(pairs) / summary['seconds']:.0f} pairs a "
        f"minute; median {', '.join(stages)}; the command {wall:.1f} s, and {used:.1f} s of processor time"
    )


if __name__ == "__main__":
    for layout in sys.argv[3:]:
        print(measure(Path(sys.argv[1]).absolute(), Path(sys.argv[2]).absolute(), *layout.split("x")), flush=True)
