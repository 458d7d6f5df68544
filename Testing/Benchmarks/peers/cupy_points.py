"""Times one dense pass of soft correspondences in PyTorch, and prints the median in milliseconds.

It then prints two sums over the result, which the benchmark compares with its own.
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


def main() -> None:
    if sys.argv[1:] != ["pass"]:
        sys.exit("usage: cupy_points.py pass")
    probe, target = even_points(0) + 0.25, even_points(POINTS)
    # One product gives the weighted positions and the sum of the weights.
    target_and_one = torch.nn.functional.pad(target, (0, 1), value=1.0)

    def one_pass() -> tuple[torch.Tensor, torch.Tensor]:
        weights = torch.cdist(probe, target).square_().mul_(-0.5 / SCALE**2).exp_()
        sums = weights @ target_and_one
        mass = sums[:, 3:]
        return mass / (mass + SLACK), (sums[:, :3] - mass * probe) / (mass + SLACK)

    seconds = []
    for _ in range(9):
        torch.cuda.synchronize()
        start = time.perf_counter()
        shares, shifts = one_pass()
        torch.cuda.synchronize()
        seconds.append(time.perf_counter() - start)
    print(1000 * statistics.median(seconds[2:]), float(shares.double().sum()), float(shifts.double().norm(dim=1).sum()))


if __name__ == "__main__":
    main()
