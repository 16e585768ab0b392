"""`python with_cute_dsl.py EXTRA`: a kernel that runs EXTRA elements over."""

import sys

import cutlass
import torch
from cuda.bindings import runtime
from cutlass import cute


@cute.kernel
def negate(x: cute.Tensor, y: cute.Tensor, count: cutlass.Int32):
    i, _, _ = cute.arch.thread_idx()
    if i < count:
        y[i] = -x[i % 40]  # the fault


@cute.jit
def start(x: cute.Tensor, y: cute.Tensor, count: cutlass.Int32):
    negate(x, y, count).launch(grid=(1, 1, 1), block=(64, 1, 1))


def launch(x, y, count):
    start(cute.runtime.from_dlpack(x), cute.runtime.from_dlpack(y), count)  # the launch


if __name__ == "__main__":
    x = torch.arange(40.0, device="cuda")
    y = torch.empty_like(x)
    launch(x, y, 40 + int(sys.argv[1]))
    assert runtime.cudaDeviceSynchronize() == (runtime.cudaError_t.cudaSuccess,)
    assert torch.equal(y, -x)
    print("ok")
