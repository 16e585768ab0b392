"""Attention with an online softmax, causal or not, at any sequence length."""

import torch
import triton
import triton.language as tl

import tilefuzz


@triton.jit
def attention_kernel(
    q, k, v, out, length, scale,
    DEPTH: tl.constexpr, CAUSAL: tl.constexpr, BM: tl.constexpr, BN: tl.constexpr,
):  # fmt: skip
    head = tl.program_id(1) * length * DEPTH + tl.arange(0, DEPTH)[None, :]
    rows = tl.program_id(0) * BM + tl.arange(0, BM)[:, None]
    queries = tl.load(q + head + rows * DEPTH, mask=rows < length, other=0.0)
    highest = tl.full([BM], -float("inf"), tl.float32)
    weight_sum = tl.zeros([BM], tl.float32)
    total = tl.zeros([BM, DEPTH], tl.float32)
    end = tl.minimum(length, (tl.program_id(0) + 1) * BM) if CAUSAL else length
    for start in range(0, end, BN):
        positions = start + tl.arange(0, BN)
        places, inside = head + positions[:, None] * DEPTH, positions[:, None] < length
        scores = tl.dot(queries, tl.trans(tl.load(k + places, mask=inside, other=0.0))) * scale
        visible = positions[None, :] < length
        if CAUSAL:
            visible = visible & (positions[None, :] <= rows)
        scores = tl.where(visible, scores, -float("inf"))
        new_highest = tl.maximum(highest, tl.max(scores, axis=1))
        weights, decay = tl.exp(scores - new_highest[:, None]), tl.exp(highest - new_highest)
        weight_sum = weight_sum * decay + tl.sum(weights, axis=1)
        values = tl.load(v + places, mask=inside, other=0.0)
        total = tl.dot(weights.to(values.dtype), values, total * decay[:, None])
        highest = new_highest
    tl.store(out + head + rows * DEPTH, total / weight_sum[:, None], mask=rows < length)


def attention(q: torch.Tensor, k: torch.Tensor, v: torch.Tensor, causal: bool) -> torch.Tensor:
    heads, length, depth = q.shape
    out = torch.empty_like(q)
    attention_kernel[lambda meta: (triton.cdiv(length, meta["BM"]), heads)](
        q, k, v, out, length, depth**-0.5, DEPTH=depth, CAUSAL=causal, BM=64, BN=32
    )
    return out


@tilefuzz.target(needs_arch="sm_80")
def test_attention(case: tilefuzz.Case) -> None:
    case.autotune(attention_kernel, BM=[16, 64], num_stages=[1, 2])
    causal = case.flag("causal")
    heads, length = case.size("heads", 1, 2), case.size("length", 1, 140, tile=32)
    shape = heads, length, case.choice("depth", [16, 32])
    q, k, v = (case.input(name, shape, torch.float16) for name in "qkv")
    expected = torch.nn.functional.scaled_dot_product_attention(
        q.float(), k.float(), v.float(), is_causal=causal
    )
    case.expect_close(attention(q, k, v, causal), expected)
