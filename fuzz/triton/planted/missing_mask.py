"""An addition that loads one operand without its mask. The results are all right."""

import torch
import triton
import triton.language as tl

import tilefuzz


@triton.jit
def add_kernel(x, y, out, n, BLOCK: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    inside = offsets < n
    left = tl.load(x + offsets, mask=inside)
    right = tl.load(y + offsets)  # the fault
    tl.store(out + offsets, left + right, mask=inside)


@tilefuzz.target(expect=("out-of-bounds", "global"))
def test_missing_mask(case: tilefuzz.Case) -> None:
    case.autotune(add_kernel, num_warps=[1, 4])
    n = case.size("n", 64, 1000, tile=64)
    x, y = case.input("x", n, torch.float32), case.input("y", n, torch.float32)
    out = case.output("out", n, torch.float32)
    add_kernel[(triton.cdiv(n, 64),)](x, y, out, n, BLOCK=64)
    case.expect_equal(out, x + y)
