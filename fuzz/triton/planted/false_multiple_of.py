"""A copy that promises aligned rows, so that Triton loads 16 bytes at a time from any pitch."""

import torch
import triton
import triton.language as tl

import tilefuzz


@triton.jit
def pack_kernel(x, out, pitch, COLUMNS: tl.constexpr):
    row, offsets = tl.program_id(0), tl.arange(0, COLUMNS)
    start = tl.multiple_of(row * pitch, 8)
    values = tl.load(x + start + offsets)  # the fault
    tl.store(out + row * COLUMNS + offsets, values)


@tilefuzz.target(expect=("misaligned", "global"))
def test_false_multiple_of(case: tilefuzz.Case) -> None:
    rows, columns = case.size("rows", 1, 8), 256
    x = case.input("x", (rows, columns), torch.float16, pitched=1)
    out = case.output("out", (rows, columns), torch.float16)
    pack_kernel[(rows,)](x, out, x.stride(0), COLUMNS=columns, num_warps=1)
    case.expect_equal(out, x)
