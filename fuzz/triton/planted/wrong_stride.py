"""A softmax that stores with the pitch of its input, which is right for packed rows alone."""

import torch
import triton
import triton.language as tl

import tilefuzz


@triton.jit
def softmax_kernel(x, out, x_pitch, columns, BLOCK: tl.constexpr):
    row, offsets = tl.program_id(0), tl.arange(0, BLOCK)
    inside = offsets < columns
    values = tl.load(x + row * x_pitch + offsets, mask=inside, other=-float("inf"))
    weights = tl.exp(values - tl.max(values, axis=0))
    weights /= tl.sum(weights, axis=0)
    tl.store(out + row * x_pitch + offsets, weights, mask=inside)  # the fault


def softmax(x: torch.Tensor) -> torch.Tensor:
    rows, columns = x.shape
    out = torch.empty((rows, columns), dtype=x.dtype, device=x.device)
    softmax_kernel[(rows,)](x, out, x.stride(0), columns, BLOCK=64)
    return out


@tilefuzz.target(expect=("out-of-bounds", "global"))
def test_wrong_stride(case: tilefuzz.Case) -> None:
    rows, columns = case.size("rows", 1, 8), case.size("columns", 1, 64)
    x = case.input("x", (rows, columns), torch.float32, pitched=1)
    case.expect_close(softmax(x), torch.softmax(x, dim=1))
