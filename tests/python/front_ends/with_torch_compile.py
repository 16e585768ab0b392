"""`python with_torch_compile.py EXTRA`: Inductor copies a kernel that runs EXTRA elements over."""

import sys

import torch
import triton
import triton.language as tl


@triton.jit
def put(y, i, values, count):
    tl.store(y + i, values, mask=i < count)  # the fault


@triton.jit
def negate(x, y, count):
    i = tl.arange(0, 64)
    put(y, i, -tl.load(x + i % 40), count)


@torch.compile(dynamic=False)
def compiled(x, y, count):
    negate[(1,)](x, y, count)


def launch(x, y, count):
    compiled(x, y, count)  # the launch


if __name__ == "__main__":
    x = torch.arange(40.0, device="cuda")
    y = torch.empty_like(x)
    launch(x, y, 40 + int(sys.argv[1]))
    assert torch.equal(y, -x)
    print("ok")
