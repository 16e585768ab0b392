"""A matrix product through tensor descriptors that the host makes. On sm_90a they use TMA."""

import torch
import triton
import triton.language as tl
from triton.tools.tensor_descriptor import TensorDescriptor

import tilefuzz


@triton.jit
def matmul_tma_kernel(a, b, c, k, BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr):
    row, column = tl.program_id(0) * BM, tl.program_id(1) * BN
    total = tl.zeros([BM, BN], tl.float32)
    for step in range(tl.cdiv(k, BK)):
        total = tl.dot(a.load([row, step * BK]), b.load([column, step * BK]).T, total)
    c.store([row, column], total.to(tl.float16))


@tilefuzz.target(axes={"BM": [16, 64], "BK": [16, 64], "num_stages": [1, 3]}, needs_arch="sm_80")
def test_matmul_tma(case: tilefuzz.Case, BM: int, BK: int, num_stages: int) -> None:
    BN = 32
    m, k = case.size("m", 1, 130, tile=BM), case.size("k", 1, 200, tile=BK)
    # TMA clips a store in units of 16 bytes, so a ragged row would be overrun.
    n = case.size("n", 8, 72, multiple_of=8)
    a = case.input("a", (m, k), torch.float16, pitched=8, align=16)
    b = case.input("b", (n, k), torch.float16, pitched=8)
    c = case.output("c", (m, n), torch.float16, pitched=8)
    matmul_tma_kernel[triton.cdiv(m, BM), triton.cdiv(n, BN)](
        TensorDescriptor.from_tensor(a, [BM, BK]),
        TensorDescriptor.from_tensor(b, [BN, BK]),
        TensorDescriptor.from_tensor(c, [BM, BN]),
        k, BM, BN, BK, num_stages=num_stages,
    )  # fmt: skip
    case.expect_close(c, a.float() @ b.float().T)
