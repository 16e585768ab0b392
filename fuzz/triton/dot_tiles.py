"""One tl.dot of whole tiles. The kernel is too plain to be wrong, so this tests the compiler."""

import torch
import triton
import triton.language as tl

import tilefuzz


@triton.jit
def dot_kernel(a, b, c, M: tl.constexpr, N: tl.constexpr, K: tl.constexpr):
    rows, columns, depths = tl.arange(0, M), tl.arange(0, N), tl.arange(0, K)
    a_tile = tl.load(a + rows[:, None] * K + depths[None, :])
    b_tile = tl.load(b + depths[:, None] * N + columns[None, :])
    tl.store(c + rows[:, None] * N + columns[None, :], tl.dot(a_tile, b_tile))


@tilefuzz.target(
    axes={
        "dtype": [torch.float16, torch.float32, torch.int8, torch.float8_e5m2],
        "M": [16, 32, 64],
        "N": [16, 32],
        "K": [16, 32],
        "num_warps": [1, 2, 4, 8],
    },
    where=lambda dtype, K: dtype.itemsize > 1 or K >= 32,  # Triton's own minimum
    needs_arch="sm_80",
)
def test_dot_tiles(
    case: tilefuzz.Case, dtype: torch.dtype, M: int, N: int, K: int, num_warps: int
) -> None:
    a, b = case.input("a", (M, K), dtype), case.input("b", (K, N), dtype)
    c = case.output("c", (M, N), torch.float32 if dtype.is_floating_point else torch.int32)
    dot_kernel[(1,)](a, b, c, M, N, K, num_warps=num_warps)
    case.expect_close(c, a.double() @ b.double(), atol=0.03)  # float32 is multiplied as TF32
