"""`python with_tilelang.py EXTRA`: a kernel that runs EXTRA elements over."""

import sys

import tilelang
import tilelang.language as T
import torch


@tilelang.jit(pass_configs={"tl.disable_safe_memory_legalize": True})
def make_negate():
    @T.prim_func
    def negate(x: T.Tensor((40,), "float32"), y: T.Tensor((40,), "float32"), count: T.int32):
        with T.Kernel(1, threads=64):
            for i in T.Parallel(64):
                if i < count:
                    y[i] = -x[i % 40]  # the fault

    return negate


def launch(x, y, count):
    make_negate()(x, y, count)  # the launch


if __name__ == "__main__":
    x = torch.arange(40.0, device="cuda")
    y = torch.empty_like(x)
    launch(x, y, 40 + int(sys.argv[1]))
    assert torch.equal(y, -x)
    print("ok")
