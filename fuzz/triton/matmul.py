"""An autotuned, pipelined matrix product in fp16 and fp8."""

import torch
import triton
import triton.language as tl

import tilefuzz


@triton.autotune(
    configs=[
        triton.Config({"BM": 16, "BN": 32, "BK": 32}, num_warps=2, num_stages=2),
        triton.Config({"BM": 64, "BN": 64, "BK": 32}, num_warps=4, num_stages=3),
    ],
    key=["m", "n", "k"],
)
@triton.jit
def matmul_kernel(
    a, b, c, m, n, k, a_pitch, b_row_stride, b_column_stride,
    BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr,
):  # fmt: skip
    rows = tl.program_id(0) * BM + tl.arange(0, BM)[:, None]
    columns = tl.program_id(1) * BN + tl.arange(0, BN)[None, :]
    total = tl.zeros([BM, BN], tl.float32)
    for step in range(tl.cdiv(k, BK)):
        depths = step * BK + tl.arange(0, BK)
        a_places = a + rows * a_pitch + depths[None, :]
        b_places = b + depths[:, None] * b_row_stride + columns * b_column_stride
        a_tile = tl.load(a_places, mask=(rows < m) & (depths[None, :] < k), other=0.0)
        b_tile = tl.load(b_places, mask=(depths[:, None] < k) & (columns < n), other=0.0)
        total = tl.dot(a_tile, b_tile, total)
    tl.store(c + rows * n + columns, total, mask=(rows < m) & (columns < n))


def matmul(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    (m, k), n = a.shape, b.shape[1]
    c = torch.empty((m, n), dtype=torch.float16, device=a.device)
    matmul_kernel[lambda meta: (triton.cdiv(m, meta["BM"]), triton.cdiv(n, meta["BN"]))](
        a, b, c, m, n, k, a.stride(0), *b.stride()
    )
    return c


def check_matmul(case: tilefuzz.Case, dtype: torch.dtype) -> None:
    # Triton makes its copies asynchronous only where it sees multiples of 16.
    step = case.choice("step", [1, 16])
    m = case.size("m", 1, 130, tile=16)
    n, k = (case.size(name, 1, 130, tile=32, multiple_of=step) for name in "nk")
    a = case.input("a", (m, k), dtype, pitched=step)
    b = case.input("b", (k, n), dtype, strides=(1, k) if case.flag("b_transposed") else (n, 1))
    case.expect_close(matmul(a, b), a.float() @ b.float())


@tilefuzz.target(needs_arch="sm_80")
def test_matmul_fp16(case: tilefuzz.Case) -> None:
    check_matmul(case, torch.float16)


@tilefuzz.target(needs_arch="sm_80")
def test_matmul_fp8(case: tilefuzz.Case) -> None:
    has_e4m3 = case.arch not in ("sm_80", "sm_86", "sm_87")
    check_matmul(case, case.choice("dtype", [torch.float8_e5m2] + has_e4m3 * [torch.float8_e4m3fn]))
