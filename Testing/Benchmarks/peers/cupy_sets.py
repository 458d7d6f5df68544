"""Times cuBLAS or SciPy on a row of the sets benchmark, and prints milliseconds.

It then prints a checksum of the matrix's upper triangle, which the benchmark compares with its own.
"""

import statistics
import sys
import time
from typing import Any

import numpy

UNIVERSE = 200_000
BLOCK = 10_000


def hashes(xp: Any, first: int, end: int) -> Any:
    """`Hash` of sets_benchmark.cpp over a range, as an array of NumPy or CuPy."""
    bits = xp.arange(first, end, dtype=xp.uint64)
    for multiplier in (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
        bits *= xp.uint64(multiplier)
        bits ^= bits >> xp.uint64(31)
    return bits


def dense(count: int) -> tuple[float, int]:
    """cuBLAS's int8 product, through PyTorch, on the blocks of the upper triangle."""
    import cupy
    import torch

    words = BLOCK * UNIVERSE // 64
    shifts = cupy.arange(8, dtype=cupy.uint8)
    bands = []
    for band in range(count // BLOCK):
        packed = hashes(cupy, band * words, (band + 1) * words).view(cupy.uint8)
        bands.append(torch.from_dlpack(((packed[:, None] >> shifts) & 1).view(cupy.int8).reshape(BLOCK, UNIVERSE)))
    pairs = [(i, j) for i in range(len(bands)) for j in range(i, len(bands))]
    blocks = [torch.empty((BLOCK, BLOCK), dtype=torch.int32, device="cuda") for _ in pairs]
    seconds = []
    for _ in range(4):
        torch.cuda.synchronize()
        start = time.perf_counter()
        for (i, j), block in zip(pairs, blocks, strict=True):
            torch._int_mm(bands[i], bands[j].T, out=block)
        torch.cuda.synchronize()
        seconds.append(time.perf_counter() - start)
    checksum = 0
    for (i, j), block in zip(pairs, blocks, strict=True):
        sums = (block.triu() if i == j else block).sum(dim=1).tolist()
        checksum += sum((i * BLOCK + row + 1) * total for row, total in enumerate(sums))
    return statistics.median(seconds[1:]), checksum


def sparse(count: int) -> tuple[float, int]:
    """SciPy's product of two CSR matrices, once. Its result stays sparse."""
    from scipy.sparse import csr_array

    size = UNIVERSE // 1000
    elements = (hashes(numpy, 0, count * size) % numpy.uint64(UNIVERSE)).astype(numpy.int32)
    offsets = numpy.arange(count + 1, dtype=numpy.int32) * size
    sets = csr_array((numpy.ones_like(elements), elements, offsets), shape=(count, UNIVERSE))
    sets.sum_duplicates()
    sets.data[:] = 1
    start = time.perf_counter()
    product = sets @ sets.T
    seconds = time.perf_counter() - start
    checksum = 0
    for row in range(count):
        cells = slice(product.indptr[row], product.indptr[row + 1])
        checksum += (row + 1) * int(numpy.dot(product.data[cells], product.indices[cells] >= row))
    return seconds, checksum


def main() -> None:
    row, _, count = "".join(sys.argv[1:]).partition(":")
    if row not in ("dense", "sparse") or not count.isdigit():
        sys.exit("usage: cupy_sets.py dense:SETS|sparse:SETS")
    seconds, checksum = (dense if row == "dense" else sparse)(int(count))
    print(1000 * seconds, checksum % 2**64)


if __name__ == "__main__":
    main()
