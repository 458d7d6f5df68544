"""Times one dense pass of soft correspondences in PyTorch, and prints the median in milliseconds.

It then prints two sums over the result in double precision, which the benchmark compares with its own.
"""

import math
import statistics
import sys
import time

import torch

POINTS = 40960
SCALE = 0.5
SLACK = POINTS / 16 * math.exp(-4.5)


def even_points(first: int) -> torch.Tensor:
    """The values of `EvenPoint` in quasi_random.h."""
    index = torch.arange(first, first + POINTS, dtype=torch.float64, device="cuda")
    steps = index.new_tensor([0.8191725133961645, 0.6710436067037893, 0.5497004779019703])
    return (2 * torch.frac(0.5 + index[:, None] * steps) - 1).float()


def one_pass(probe: torch.Tensor, target: torch.Tensor) -> torch.Tensor:
    """Each probe point's shift, and then its share."""
    weights = torch.cdist(probe, target).square_().mul_(-0.5 / SCALE**2).exp_()
    sums = weights @ torch.nn.functional.pad(target, (0, 1), value=1.0)
    sums[:, :3] -= sums[:, 3:] * probe
    return sums / (sums[:, 3:] + SLACK)


def main() -> None:
    if sys.argv[1:] != ["pass"]:
        sys.exit("usage: cupy_points.py pass")
    probe, target = even_points(0) + 0.25, even_points(POINTS)
    seconds = []
    for _ in range(9):
        torch.cuda.synchronize()
        start = time.perf_counter()
        timed = one_pass(probe, target)
        torch.cuda.synchronize()
        seconds.append(time.perf_counter() - start)
    # The timed pass is too coarse to check ours against.
    exact = torch.cat([one_pass(part.double(), target.double()) for part in probe.split(4096)])
    error = float((timed - exact).abs().max())
    print(f"PyTorch in float is off by up to {error:.2g}", file=sys.stderr)
    if error > 0.01:
        sys.exit(1)
    print(1000 * statistics.median(seconds[2:]), float(exact[:, 3].sum()), float(exact[:, :3].norm(dim=1).sum()))


if __name__ == "__main__":
    main()
