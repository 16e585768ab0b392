"""Layer normalization of rows that are longer than a block."""

import torch
import triton
import triton.language as tl

import tilefuzz

EPSILON = 1e-3


@triton.jit
def layer_norm_kernel(x, weight, bias, out, pitch, columns, epsilon, BLOCK: tl.constexpr):
    x += tl.program_id(0) * pitch
    out += tl.program_id(0) * columns
    sums = tl.zeros([BLOCK], tl.float32)
    squares = tl.zeros([BLOCK], tl.float32)
    for start in range(0, columns, BLOCK):
        offsets = start + tl.arange(0, BLOCK)
        values = tl.load(x + offsets, mask=offsets < columns, other=0.0).to(tl.float32)
        sums += values
        squares += values * values
    mean = tl.sum(sums, axis=0) / columns
    scale = tl.rsqrt(tl.sum(squares, axis=0) / columns - mean * mean + epsilon)
    for start in range(0, columns, BLOCK):
        offsets = start + tl.arange(0, BLOCK)
        inside = offsets < columns
        normal = (tl.load(x + offsets, mask=inside).to(tl.float32) - mean) * scale
        result = normal * tl.load(weight + offsets, inside) + tl.load(bias + offsets, inside)
        tl.store(out + offsets, result, mask=inside)


@tilefuzz.target
def test_layer_norm(case: tilefuzz.Case) -> None:
    block, warps = case.choice("BLOCK", [32, 256]), case.choice("num_warps", [1, 4])
    dtype = case.choice("dtype", [torch.float32, torch.float16])
    rows, columns = case.size("rows", 1, 4), case.size("columns", 1, 3 * block, tile=block)
    x = case.input("x", (rows, columns), dtype, pitched=1)
    weight, bias = case.input("weight", columns, dtype), case.input("bias", columns, dtype)
    out = case.output("out", (rows, columns), dtype)
    layer_norm_kernel[(rows,)](
        x, weight, bias, out, x.stride(0), columns, EPSILON, BLOCK=block, num_warps=warps
    )
    expected = torch.layer_norm(x.float(), [columns], weight.float(), bias.float(), EPSILON)
    case.expect_close(out, expected, atol=1e-2)
