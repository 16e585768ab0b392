"""Masked elementwise addition, at any length and offset."""

import torch
import triton
import triton.language as tl

import tilefuzz


@triton.jit
def add_kernel(x, y, out, n, BLOCK: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    inside = offsets < n
    total = tl.load(x + offsets, mask=inside) + tl.load(y + offsets, mask=inside)
    tl.store(out + offsets, total, mask=inside)


def add(x: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
    out = torch.empty_like(x)
    n = x.numel()
    add_kernel[lambda meta: (triton.cdiv(n, meta["BLOCK"]),)](x, y, out, n, BLOCK=1024)
    return out


@tilefuzz.target
def test_add(case: tilefuzz.Case) -> None:
    block = case.autotune(add_kernel, BLOCK=[64, 1024], num_warps=[1, 4])["BLOCK"]
    dtype = case.choice("dtype", [torch.float32, torch.float16, torch.int8])
    n = case.size("n", 1, 3 * block, tile=block)
    x = case.input("x", n, dtype, align=dtype.itemsize, uniform=(-50, 50))
    y = case.input("y", n, dtype, uniform=(-50, 50))
    case.expect_equal(add(x, y), x + y)
