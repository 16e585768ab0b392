"""PyTorch's fused attention backends, on CPU tensors and in float32.

Each function has the parameters of its operator, and gives the shapes and strides that CUDA does.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

_EFFICIENT_ROW_MULTIPLE = 32


@dataclass
class _Attention:
    query: Tensor
    key: Tensor
    value: Tensor
    bias: Tensor | None
    dropout: float
    diagonal: int | None  # the last one that a causal mask keeps
    scale: float | None
    seed: int

    def forward(self) -> tuple[Tensor, Tensor]:
        scores = self._scores()
        output = (_softmax(scores) * self._kept(scores)) @ self._for_each_head(self.value)
        return output.to(self.query.dtype), scores.logsumexp(-1)

    def backward(self, gradient: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """The gradients of the query, the key, the value and the scores."""
        weights, gradient = _softmax(self._scores()), gradient.float()
        kept = self._kept(weights)
        of_weights = gradient @ self._for_each_head(self.value).mT * kept
        of_scores = weights * (of_weights - (of_weights * weights).sum(-1, keepdim=True))
        of_query = of_scores @ self._for_each_head(self.key) * self._factor()
        of_key = of_scores.mT @ self.query.float() * self._factor()
        of_value = (weights * kept).mT @ gradient
        return (
            _summed_like(self.query, of_query),
            _summed_like(self.key, of_key),
            _summed_like(self.value, of_value),
            of_scores,
        )

    def _factor(self) -> float:
        return self.query.size(-1) ** -0.5 if self.scale is None else self.scale

    def _for_each_head(self, tensor: Tensor) -> Tensor:
        return tensor.float().repeat_interleave(self.query.size(1) // tensor.size(1), 1)

    def _scores(self) -> Tensor:
        scores = self.query.float() @ self._for_each_head(self.key).mT * self._factor()
        if self.bias is not None:
            scores += self.bias
        if self.diagonal is not None:
            is_seen = torch.ones_like(scores, dtype=torch.bool).tril(self.diagonal)
            scores.masked_fill_(~is_seen, -math.inf)
        return scores

    def _kept(self, scores: Tensor) -> Tensor | float:
        if not self.dropout:
            return 1.0
        kept = torch.empty_like(scores)
        kept.bernoulli_(1 - self.dropout, generator=torch.Generator().manual_seed(self.seed))
        return kept / (1 - self.dropout) if self.dropout < 1 else kept


def _softmax(scores: Tensor) -> Tensor:
    return scores.softmax(-1).masked_fill(scores.isneginf().all(-1, keepdim=True), 0)


def _summed_like(tensor: Tensor, of_each_head: Tensor) -> Tensor:
    return torch.empty_like(tensor).copy_(of_each_head.unflatten(1, (tensor.size(1), -1)).sum(2))


def _with_heads_inside(tensor: Tensor) -> Tensor:
    return tensor.transpose(1, 2).contiguous().transpose(1, 2)


def _new_seed() -> Tensor:
    return torch.randint(2**62, (), device="cpu")


def _flash(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    _return_debug_mask: bool = False,
    *,
    scale: float | None = None,
) -> Any:
    seed = _new_seed()
    diagonal = k.size(2) - q.size(2) if is_causal else None
    output, sums = _Attention(q, k, v, None, dropout_p, diagonal, scale, int(seed)).forward()
    state = seed.repeat(2).to(torch.uint64), seed.to(torch.uint64)
    output = torch.empty_like(q).copy_(output)
    return output, sums, None, None, q.size(2), k.size(2), *state, q.new_empty(0)


def _flash_backward(
    gradient: Tensor, q: Tensor, k: Tensor, v: Tensor, *rest: Any, scale: float | None = None
) -> Any:
    *_, dropout_p, is_causal, state, _ = rest
    diagonal = k.size(2) - q.size(2) if is_causal else None
    attention = _Attention(q, k, v, None, dropout_p, diagonal, scale, int(state[0]))
    return attention.backward(gradient)[:3]


def _efficient(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    bias: Tensor | None,
    computes_sums: bool,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    *,
    scale: float | None = None,
) -> Any:
    seed = _new_seed()
    attention = _Attention(q, k, v, bias, dropout_p, 0 if is_causal else None, scale, int(seed))
    output, sums = attention.forward()
    sums = torch.nn.functional.pad(sums, (0, -q.size(2) % _EFFICIENT_ROW_MULTIPLE), value=math.inf)
    return _with_heads_inside(output), sums if computes_sums else sums[..., :0], seed, seed.clone()


def _efficient_backward(
    gradient: Tensor,
    q: Tensor,
    k: Tensor,
    v: Tensor,
    bias: Tensor | None,
    _output: Tensor,
    _sums: Tensor,
    seed: Tensor,
    _offset: Tensor,
    dropout_p: float,
    is_wanted: list[bool],
    is_causal: bool = False,
    *,
    scale: float | None = None,
) -> Any:
    attention = _Attention(q, k, v, bias, dropout_p, 0 if is_causal else None, scale, int(seed))
    *of_inputs, of_scores = attention.backward(gradient)
    of_bias = of_scores.to(q.dtype) if bias is not None and is_wanted[3] else None
    return *map(_with_heads_inside, of_inputs), of_bias


def _cudnn(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    bias: Tensor | None,
    _computes_sums: bool,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    _return_debug_mask: bool = False,
    *,
    scale: float | None = None,
) -> Any:
    seed = _new_seed()
    attention = _Attention(q, k, v, bias, dropout_p, 0 if is_causal else None, scale, int(seed))
    output, sums = attention.forward()
    if output.shape == q.shape:
        output = torch.empty_like(q).copy_(output)
    return output, sums[..., None], None, None, q.size(2), k.size(2), seed, seed.clone(), None


def _cudnn_backward(
    gradient: Tensor, q: Tensor, k: Tensor, v: Tensor, *rest: Any, scale: float | None = None
) -> Any:
    _, _, seed, _, bias, *_, dropout_p, is_causal = rest
    attention = _Attention(q, k, v, bias, dropout_p, 0 if is_causal else None, scale, int(seed))
    return attention.backward(gradient)[:3]


KERNELS: dict[str, Callable[..., Any]] = {
    "_scaled_dot_product_flash_attention": _flash,
    "_scaled_dot_product_flash_attention_backward": _flash_backward,
    "_scaled_dot_product_efficient_attention": _efficient,
    "_scaled_dot_product_efficient_attention_backward": _efficient_backward,
    "_scaled_dot_product_cudnn_attention": _cudnn,
    "_scaled_dot_product_cudnn_attention_backward": _cudnn_backward,
}
