"""`python with_cutile.py EXTRA`: a scatter that runs EXTRA elements over, and a tiled product."""

import sys

import cuda.tile as ct
import torch


@ct.kernel
def negate(x, y, count: int):
    i = ct.arange(64, dtype=ct.int32)
    ct.scatter(y, i, -ct.gather(x, i), mask=i < count, check_bounds=False)  # the fault


@ct.kernel
def square(a, c):
    row, column, zero = ct.bid(0), ct.bid(1), ct.PaddingMode.ZERO
    total = ct.zeros((64, 64), ct.float32)
    for k in range(ct.num_tiles(a, 1, (64, 64))):
        left = ct.load(a, (row, k), (64, 64), padding_mode=zero)
        total = ct.mma(left, ct.load(a, (k, column), (64, 64), padding_mode=zero), total)
    ct.store(c, (row, column), total)


def launch(x, y, count):
    ct.launch(torch.cuda.current_stream(), (1,), negate, (x, y, count))  # the launch


if __name__ == "__main__":
    x = torch.arange(40.0, device="cuda")
    y = torch.empty_like(x)
    launch(x, y, 40 + int(sys.argv[1]))
    assert torch.equal(y, -x)

    a = torch.randint(4, (80, 80), device="cuda").half()
    c = torch.empty(80, 80, device="cuda")
    ct.launch(torch.cuda.current_stream(), (2, 2), square, (a, c))
    assert torch.equal(c, a.float() @ a.float())
    print("ok")
