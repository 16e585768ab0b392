"""A harness for a Triton kernel. Put yours in its place, then: tilefuzz fuzz THIS_FILE"""

import torch
import triton
import triton.language as tl

import tilefuzz


@triton.jit
def scale_kernel(x, out, factor, pitch, columns, BLOCK: tl.constexpr):
    row = tl.program_id(0)
    offsets = tl.program_id(1) * BLOCK + tl.arange(0, BLOCK)
    inside = offsets < columns  # leave a mask out to see a finding
    values = tl.load(x + row * pitch + offsets, mask=inside)
    tl.store(out + row * columns + offsets, values * factor, mask=inside)


def scale(x: torch.Tensor, factor: float) -> torch.Tensor:
    rows, columns = x.shape
    out = torch.empty((rows, columns), dtype=x.dtype, device=x.device)
    scale_kernel[lambda meta: (rows, triton.cdiv(columns, meta["BLOCK"]))](
        x, out, factor, x.stride(0), columns, BLOCK=256
    )
    return out


@tilefuzz.target
def test_scale(case: tilefuzz.Case) -> None:
    case.autotune(scale_kernel, BLOCK=[32, 256], num_warps=[1, 4])
    dtype = case.choice("dtype", [torch.float32, torch.float16])
    rows, columns = case.size("rows", 1, 4), case.size("columns", 1, 600, tile=32)
    x = case.input("x", (rows, columns), dtype, pitched=1, align=dtype.itemsize)
    case.expect_close(scale(x, 3.0), x * 3.0)
