"""Which elements of its first tensor an operator with an index or a mask touches.

Two streams may work on different rows of one table, so the whole tensor must not count.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import torch

from tilefuzz._core.process import on_cpu_device
from tilefuzz._torch.transfer import download

# An operator that writes its first tensor, and has one of these arguments, writes only a part.
_SELECTING = frozenset({"index", "indices", "mask"})
# The result of these holds only elements of that tensor, and zeros.
_PICKING = frozenset({"gather", "index", "index_select", "masked_select", "take", "tril", "triu"})
# The result of these is that tensor with some elements replaced, unless they are told to combine.
_REPLACING = frozenset(
    {"index_copy", "index_fill", "index_put", "masked_fill", "masked_scatter", "put", "scatter"}
)


class Selection(NamedTuple):
    tensor: torch.Tensor
    runs: torch.Tensor  # a row for each stretch that it has surely touched: its address and size
    writes: bool


def _at_targets(numbers: torch.Tensor, given: dict[str, Any]) -> torch.Tensor:
    by_class = torch.atleast_2d(numbers).movedim(1, -1).flatten(0, -2)
    targets = given["target"].flatten().long()
    rows = (targets != given.get("ignore_index", -100)).nonzero().flatten()
    return by_class[rows, targets[rows]]


def _in_bags(numbers: torch.Tensor, given: dict[str, Any]) -> torch.Tensor:
    rows = given["indices"]
    return numbers[rows[rows != given.get("padding_idx", -1)]]


# These compute their result from the elements that the function picks.
_READING: dict[str, Callable[[torch.Tensor, dict[str, Any]], torch.Tensor]] = {
    "_embedding_bag": _in_bags,
    "_embedding_bag_forward_only": _in_bags,
    "nll_loss_forward": _at_targets,
    "nll_loss2d_forward": _at_targets,
    "trace": lambda numbers, _: numbers.diagonal(),
}


def elements_of(
    tensor: Any, operator: Any, copies: list[Any], named_copies: dict[str, Any], result: Any
) -> Selection | None:
    """None if it touches all of them. The operator has run on the copies, but not on the tensor."""
    if not on_cpu_device() or not isinstance(tensor, torch.Tensor) or not tensor.is_cuda:
        return None
    if tensor.numel() == 0:
        return None
    name, schema = operator._opname, operator._schema.arguments
    given = {one.name: copy for one, copy in zip(schema, copies, strict=False)} | named_copies
    writes = bool(schema[0].alias_info and schema[0].alias_info.is_write)
    is_selecting = any(given.get(argument) is not None for argument in _SELECTING)
    if writes and (is_selecting or name in ("tril_", "triu_")):
        touched = _numbers_of(tensor).flatten()[differences(download(tensor), copies[0])]
    elif name in _PICKING:
        options = {one.name: given[one.name] for one in schema[1:] if one.name in given}
        options.pop("out", None)
        touched = operator.overloadpacket(_numbers_of(tensor), **options)
    elif name in _REPLACING and not given.get("reduce") and not given.get("accumulate"):
        if result.shape != tensor.shape:  # a mask has broadcast it
            return None
        touched = _numbers_of(tensor).flatten()[~differences(copies[0], result)]
    elif name in _READING:
        touched = _READING[name](_numbers_of(tensor), given)
    else:
        return None
    return Selection(tensor, _runs_in(tensor, touched[touched != 0].long() - 1), writes)


def _stored_shape(tensor: torch.Tensor) -> list[int]:
    """Its shape before any `expand`."""
    return [size if step else 1 for size, step in zip(tensor.shape, tensor.stride(), strict=True)]


def _numbers_of(tensor: torch.Tensor) -> torch.Tensor:
    """Its elements, counted from 1."""
    shape = _stored_shape(tensor)
    count = math.prod(shape)
    dtype = torch.int32 if count < torch.iinfo(torch.int32).max else torch.int64
    return torch.arange(1, count + 1, dtype=dtype, device="cpu").view(shape).expand(tensor.shape)


def differences(one: torch.Tensor, other: torch.Tensor) -> torch.Tensor:
    """Whether the bytes of each element differ."""

    def words_of(tensor: torch.Tensor) -> torch.Tensor:
        plain = tensor.resolve_conj().resolve_neg().flatten()
        word = {1: torch.int8, 2: torch.int16, 4: torch.int32}.get(tensor.itemsize, torch.int64)
        return plain.clone(memory_format=torch.contiguous_format).view(word).view(len(plain), -1)

    return (words_of(one) != words_of(other)).any(1)


def _runs_in(tensor: torch.Tensor, numbers: torch.Tensor) -> torch.Tensor:
    offsets = numbers
    if not tensor.is_contiguous():
        offsets = torch.zeros_like(numbers)
        for size, step in zip(_stored_shape(tensor)[::-1], tensor.stride()[::-1], strict=True):
            offsets += numbers % size * step
            numbers = numbers // size
    offsets = offsets.unique()
    # Within a run, each offset is ahead of its place in the list by the same distance.
    places = torch.arange(len(offsets), device="cpu")
    _, lengths = (offsets - places).unique_consecutive(return_counts=True)
    starts = tensor.data_ptr() + offsets[lengths.cumsum(0) - lengths] * tensor.itemsize
    return torch.stack([starts, lengths * tensor.itemsize], 1)
