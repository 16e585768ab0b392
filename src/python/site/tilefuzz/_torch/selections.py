"""Which elements of its first tensor an operator with an index or a mask touches.

Two streams may work on different rows of one table, so the whole tensor must not count.
"""

from typing import Any, NamedTuple

import torch

from tilefuzz._core.process import on_cpu_device
from tilefuzz._torch.transfer import download, span_bytes

# An operator with one of these arguments touches only some elements of its first tensor.
_SELECTING = frozenset({"index", "indices", "mask"})
# So do these.
_PARTIAL = ("aten::nll_loss", "aten::trace", "aten::tril", "aten::triu")
# The result of these holds only elements of that tensor, and zeros.
_PICKING = frozenset({"gather", "index", "index_select", "masked_select", "take", "tril", "triu"})
_MOST_ELEMENTS = 1 << 22


class Selection(NamedTuple):
    tensor: torch.Tensor
    runs: list[list[int]]  # the address and size of each stretch that it has surely touched
    writes: bool


def elements_of(
    tensor: Any, operator: Any, copies: list[Any], named_copies: dict[str, Any]
) -> Selection | None:
    """None if it touches all of them. The operator has run on the copies, but not on the tensor."""
    if not on_cpu_device() or not isinstance(tensor, torch.Tensor):
        return None
    schema = operator._schema.arguments
    given = {one.name: copy for one, copy in zip(schema, copies, strict=False)} | named_copies
    is_selecting = any(given.get(name) is not None for name in _SELECTING)
    if not is_selecting and not operator.name().startswith(_PARTIAL):
        return None
    writes = bool(schema[0].alias_info and schema[0].alias_info.is_write)
    span = span_bytes(tuple(tensor.shape), tensor.stride(), 1)
    is_known = writes or operator._opname in _PICKING
    if not is_known or not tensor.is_cuda or not 0 < span <= _MOST_ELEMENTS:
        return Selection(tensor, [], writes)

    numbers = torch.arange(1, span + 1, device="cpu").as_strided(tensor.shape, tensor.stride())
    if writes:
        touched = numbers.flatten()[(_bytes_of(download(tensor)) != _bytes_of(copies[0])).any(1)]
    else:
        options = {one.name: given[one.name] for one in schema[1:] if one.name in given}
        options.pop("out", None)
        touched = operator.overloadpacket(numbers, **options)
    return Selection(tensor, _runs_in(tensor, touched[touched != 0].unique() - 1), writes)


def _bytes_of(tensor: torch.Tensor) -> torch.Tensor:
    """A row for each element."""
    plain = tensor.resolve_conj().resolve_neg().flatten()
    packed = plain.clone(memory_format=torch.contiguous_format)
    return packed.view(torch.uint8).view(-1, tensor.itemsize)


def _runs_in(tensor: torch.Tensor, offsets: torch.Tensor) -> list[list[int]]:
    # Within a run, each offset is ahead of its place in the list by the same distance.
    places = torch.arange(len(offsets), device="cpu")
    _, lengths = (offsets - places).unique_consecutive(return_counts=True)
    starts = tensor.data_ptr() + offsets[lengths.cumsum(0) - lengths] * tensor.itemsize
    runs: list[list[int]] = torch.stack([starts, lengths * tensor.itemsize], 1).tolist()
    return runs
