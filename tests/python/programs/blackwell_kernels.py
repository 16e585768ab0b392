"""Triton kernels that compile to tcgen05. Each argument names a check, which prints its forms."""

import re
import sys

import torch
import triton
import triton.language as tl
from triton.tools.tensor_descriptor import TensorDescriptor


@triton.jit
def product_by_pointers(a, b, d, m, n, k, BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr):
    rows = tl.program_id(0) * BM + tl.arange(0, BM)[:, None]
    columns = tl.program_id(1) * BN + tl.arange(0, BN)[None, :]
    total = tl.zeros((BM, BN), tl.float32)
    for first in range(0, k, BK):
        depths = first + tl.arange(0, BK)
        left = tl.load(a + rows * k + depths[None, :], (rows < m) & (depths[None, :] < k), 0.0)
        right = tl.load(
            b + depths[:, None] * n + columns, (depths[:, None] < k) & (columns < n), 0.0
        )
        total = tl.dot(left, right, total)
    tl.store(d + rows * n + columns, total, (rows < m) & (columns < n))


@triton.jit
def persistent_product(
    a, b, d, m, n, k, TILE: tl.constexpr, BK: tl.constexpr, SPECIALIZED: tl.constexpr
):
    across = tl.cdiv(n, TILE)
    tiles = tl.cdiv(m, TILE) * across
    for tile in tl.range(
        tl.program_id(0), tiles, tl.num_programs(0), flatten=True, warp_specialize=SPECIALIZED
    ):
        row = tile // across * TILE
        column = tile % across * TILE
        total = tl.zeros((TILE, TILE), tl.float32)
        for step in range(tl.cdiv(k, BK)):
            total = tl.dot(a.load([row, step * BK]), b.load([column, step * BK]).T, total)
        d.store([row, column], total.to(tl.float16))


@triton.jit
def scaled_product(
    a, a_scales, b, b_scales, d, steps, FORMAT: tl.constexpr, SPECIALIZED: tl.constexpr
):
    """One tile of 128 by 128. Scales lie in blocks of 128 rows by 4, for tcgen05.cp."""
    depth_bytes: tl.constexpr = a.block_shape[1]
    groups: tl.constexpr = a_scales.block_shape[1]
    total = tl.zeros((128, 128), tl.float32)
    for step in tl.range(steps, warp_specialize=SPECIALIZED):
        left = a_scales.load([0, step * groups, 0, 0]).reshape(1, groups, 32, 4, 4)
        right = b_scales.load([0, step * groups, 0, 0]).reshape(1, groups, 32, 4, 4)
        total = tl.dot_scaled(
            a.load([0, step * depth_bytes]),
            left.trans(0, 3, 2, 1, 4).reshape(128, groups * 4),
            FORMAT,
            b.load([0, step * depth_bytes]).T,
            right.trans(0, 3, 2, 1, 4).reshape(128, groups * 4),
            FORMAT,
            total,
        )
    d.store([0, 0], total)


@triton.jit
def product_with_plain_scales(a, a_scales, b, b_scales, d, K: tl.constexpr):
    """Its scales pass through registers on their way to tensor memory."""
    rows = tl.arange(0, 128)
    at = rows[:, None] * K + tl.arange(0, K)[None, :]
    scale_at = rows[:, None] * (K // 32) + tl.arange(0, K // 32)[None, :]
    total = tl.dot_scaled(
        tl.load(a + at),
        tl.load(a_scales + scale_at),
        "e4m3",
        tl.load(b + at).T,
        tl.load(b_scales + scale_at),
        "e4m3",
    )
    tl.store(d + rows[:, None] * 128 + rows[None, :], total)


@triton.jit
def attention(
    q,
    k,
    v,
    out,
    length,
    BM: tl.constexpr,
    BN: tl.constexpr,
    D: tl.constexpr,
    SPECIALIZED: tl.constexpr,
):
    row = tl.program_id(0) * BM
    queries = q.load([row, 0])
    greatest = tl.full((BM,), -float("inf"), tl.float32)
    weight = tl.zeros((BM,), tl.float32)
    total = tl.zeros((BM, D), tl.float32)
    for first in tl.range(0, length, BN, warp_specialize=SPECIALIZED):
        scores = tl.dot(queries, k.load([first, 0]).T) * D**-0.5
        newest = tl.maximum(greatest, tl.max(scores, 1))
        shares = tl.exp(scores - newest[:, None])
        decay = tl.exp(greatest - newest)
        total = tl.dot(shares.to(tl.float16), v.load([first, 0]), total * decay[:, None])
        weight = weight * decay + tl.sum(shares, 1)
        greatest = newest
    out.store([row, 0], (total / weight[:, None]).to(tl.float16))


def tiles_of(tensor, *shape):
    return TensorDescriptor.from_tensor(tensor, list(shape))


def normal(*shape, dtype=torch.float16):
    return torch.randn(shape).to(dtype).cuda()


def wide(tensor):
    return tensor.cpu().double()


def by_pointers(dtype, rows=128, warps=4):
    m, n, k = 150, 144, 208
    a, b = normal(m, k, dtype=dtype), normal(k, n, dtype=dtype)
    d = torch.empty((m, n), device="cuda")
    kernel = product_by_pointers[triton.cdiv(m, rows), 2](
        a, b, d, m, n, k, rows, 128, 64, num_warps=warps, num_stages=2
    )
    return kernel, d, wide(a) @ wide(b), 0.15 if dtype == torch.float32 else 1e-3


def persistent(specialized):
    m, n, k = 300, 200, 328
    a, b, d = normal(m, k), normal(n, k), torch.empty((m, n), dtype=torch.float16, device="cuda")
    descriptors = tiles_of(a, 128, 64), tiles_of(b, 128, 64), tiles_of(d, 128, 128)
    kernel = persistent_product[(2,)](*descriptors, m, n, k, 128, 64, specialized, num_stages=3)
    return kernel, d, wide(a) @ wide(b).T, 0.05


def quantized(kind, depth, block):
    """Returns the stored values, their scales, and the numbers that these stand for."""
    if kind == "e4m3":
        stored = torch.randn(128, depth).to(torch.float8_e4m3fn)
        values = stored.double()
    else:
        codes = torch.randint(0, 16, (128, depth), dtype=torch.uint8)
        magnitudes = torch.tensor([0, 0.5, 1, 1.5, 2, 3, 4, 6], dtype=torch.float64)
        values = torch.cat([magnitudes, -magnitudes])[codes.long()]
        stored = codes[:, ::2] | codes[:, 1::2] << 4
    if block == 16:
        scales = (torch.rand(128, depth // block) + 0.25).to(torch.float8_e4m3fn)
        factors = scales.double()
    else:
        scales = torch.randint(124, 129, (128, depth // block), dtype=torch.uint8)
        factors = 2.0 ** (scales.double() - 127)
    return stored, scales, values * factors.repeat_interleave(block, 1)


def scaled(kind, block, specialized=False):
    steps, step_depth = 5, 128 if kind == "e4m3" else 256
    operands, numbers = [], []
    for _ in "ab":
        stored, scales, values = quantized(kind, steps * step_depth, block)
        blocks = (
            scales.reshape(4, 32, -1, 4).permute(2, 1, 0, 3).reshape(1, -1, 2, 256).contiguous()
        )
        operands += [
            tiles_of(stored.cuda(), 128, 128),
            tiles_of(blocks.cuda(), 1, step_depth // block // 4, 2, 256),
        ]
        numbers.append(values)
    d = torch.empty((128, 128), device="cuda")
    kernel = scaled_product[(1,)](
        *operands, tiles_of(d, 128, 128), steps, kind, specialized, num_stages=3
    )
    return kernel, d, numbers[0] @ numbers[1].T, 0.01


def plain_scales():
    (a, a_scales, left), (b, b_scales, right) = (
        quantized("e4m3", 128, 32),
        quantized("e4m3", 128, 32),
    )
    d = torch.empty((128, 128), device="cuda")
    operands = [tensor.cuda() for tensor in (a, a_scales, b, b_scales)]
    return product_with_plain_scales[(1,)](*operands, d, 128, num_warps=8), d, left @ right.T, 0.01


def attend(rows, specialized):
    length, depth = 256, 64
    q, k, v, out = (normal(length, depth) for _ in range(4))
    descriptors = (
        tiles_of(q, rows, depth),
        tiles_of(k, 64, depth),
        tiles_of(v, 64, depth),
        tiles_of(out, rows, depth),
    )
    kernel = attention[(length // rows,)](
        *descriptors, length, rows, 64, depth, specialized, num_stages=2
    )
    return kernel, out, torch.softmax(wide(q) @ wide(k).T * depth**-0.5, 1) @ wide(v), 2e-3


CHECKS = {
    "f16": lambda: by_pointers(torch.float16),
    "bf16_of_64_rows": lambda: by_pointers(torch.bfloat16, rows=64),
    "tf32": lambda: by_pointers(torch.float32),
    "fp8_on_8_warps": lambda: by_pointers(torch.float8_e4m3fn, warps=8),
    "persistent": lambda: persistent(False),
    "persistent_specialized": lambda: persistent(True),
    "mxfp8": lambda: scaled("e4m3", 32),
    "mxfp4": lambda: scaled("e2m1", 32),
    "nvfp4": lambda: scaled("e2m1", 16),
    "nvfp4_specialized": lambda: scaled("e2m1", 16, True),
    "plain_scales_on_8_warps": plain_scales,
    "attention": lambda: attend(128, False),
    "attention_of_64_rows": lambda: attend(64, False),
    "attention_specialized": lambda: attend(128, True),
}

if __name__ == "__main__":
    torch.manual_seed(0)
    for name in sys.argv[1:] or CHECKS:
        kernel, result, expected, tolerance = CHECKS[name]()
        torch.testing.assert_close(wide(result), expected, atol=tolerance, rtol=1e-3)
        print(
            name,
            *sorted(set(re.findall(r"tcgen05\.(?:mma|cp|ld|st)\S*|setmaxnreg", kernel.asm["ptx"]))),
            flush=True,
        )
