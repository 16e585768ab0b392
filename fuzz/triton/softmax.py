"""Softmax over pitched rows, by a persistent kernel with one block for each SM."""

import torch
import triton
import triton.language as tl

import tilefuzz


@triton.jit
def softmax_kernel(x, out, x_pitch, out_pitch, rows, columns, BLOCK: tl.constexpr):
    offsets = tl.arange(0, BLOCK)
    inside = offsets < columns
    for row in range(tl.program_id(0), rows, tl.num_programs(0)):
        values = tl.load(x + row * x_pitch + offsets, mask=inside, other=-float("inf"))
        values = values.to(tl.float32)
        weights = tl.exp(values - tl.max(values, axis=0))
        tl.store(out + row * out_pitch + offsets, weights / tl.sum(weights, axis=0), mask=inside)


def softmax(x: torch.Tensor) -> torch.Tensor:
    rows, columns = x.shape
    out = torch.empty((rows, columns), dtype=x.dtype, device=x.device)
    device = triton.runtime.driver.active.utils.get_device_properties(0)
    softmax_kernel[(min(rows, device["multiprocessor_count"]),)](
        x, out, x.stride(0), out.stride(0), rows, columns, BLOCK=triton.next_power_of_2(columns)
    )
    return out


@tilefuzz.target
def test_softmax(case: tilefuzz.Case) -> None:
    case.autotune(softmax_kernel, num_warps=[1, 4])
    dtype = case.choice("dtype", [torch.float32, torch.bfloat16])
    rows, columns = case.size("rows", 1, 9), case.size("columns", 1, 512, tile=128)
    x = case.input("x", (rows, columns), dtype, pitched=1, uniform=(-8, 8))
    case.expect_close(softmax(x), torch.softmax(x.float(), dim=1))
