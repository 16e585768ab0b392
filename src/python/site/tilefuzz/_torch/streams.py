"""Tells the cpu device what PyTorch would do in its streams, so that it finds the races there.

PyTorch's own operators run on the host, and its pool is off. Left alone, each operator and each
freed tensor would wait for the whole device, and so hide every race.
"""

import ctypes
import weakref
from collections.abc import Callable, Iterable
from typing import Any

import torch

from tilefuzz._core import cuda
from tilefuzz._core.process import on_cpu_device
from tilefuzz._torch.dispatcher import EMPTY, wrap_kernels
from tilefuzz._torch.selections import Selection
from tilefuzz._torch.transfer import runs_of

# The host needs the result of such an operator to go on.
_WAITING = (torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape)
_WORDS_PER_OPERAND = 5  # as in pytorch.cpp

_library = torch.library.Library("aten", "IMPL")
_pinned_storages: weakref.WeakSet[Any] = weakref.WeakSet()


def follow_tensors() -> None:
    wrap_kernels(_library, [*EMPTY, torch.ops.aten.resize_.default], "CUDA", _allocate)
    wrap_kernels(_library, [torch.ops.aten.record_stream.default], "CUDA", _record_stream)


def current() -> int:
    return int(torch.cuda.current_stream().cuda_stream)


def _address_of(tensor: torch.Tensor) -> ctypes.c_void_p:
    return ctypes.c_void_p(tensor.untyped_storage().data_ptr())


def _allocate(allocate: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
    tensor = allocate(*arguments, **options)
    # Autograd calls record_stream on gradients from C++, where we do not see it.
    is_followed = torch._C._current_graph_task_id() == -1
    note = cuda.device_library().tilefuzz_note_tensor_v1
    note(_address_of(tensor), ctypes.c_void_p(current()), is_followed)
    return tensor


def _record_stream(record: Callable[..., Any], keys: Any, tensor: Any, stream: Any, /) -> Any:
    handle = torch.cuda.Stream(
        stream_id=stream.stream_id, device_index=stream.device_index, device_type=stream.device_type
    ).cuda_stream
    cuda.device_library().tilefuzz_note_record_stream_v1(
        _address_of(tensor), ctypes.c_void_p(handle)
    )
    return record(keys, tensor, stream)


def follow_if_pinned(tensor: torch.Tensor) -> bool:
    """A copy may still use such a tensor when its call has returned."""
    if not on_cpu_device() or not tensor.is_pinned():
        return False
    storage = tensor.untyped_storage()
    if storage not in _pinned_storages:
        _pinned_storages.add(storage)
        forget = cuda.device_library().tilefuzz_forget_pinned_v1
        size_bytes = ctypes.c_size_t(storage.nbytes())
        weakref.finalize(storage, forget, _address_of(tensor), size_bytes).atexit = False
    return True


def _rows_of(tensor: torch.Tensor) -> list[tuple[int, int, int, int]]:
    """Evenly spaced stretches of its bytes: their offset, size, stride and count."""
    if (runs := runs_of(tensor)) is not None:
        return [(*run, 0, 1) for run in runs]
    outer = max(range(tensor.dim()), key=lambda i: tensor.stride(i) * (tensor.size(i) > 1))
    spacing = tensor.stride(outer) * tensor.itemsize, tensor.size(outer)
    return [(*run, *spacing) for run in runs_of(tensor.select(outer, 0)) or []]


def note_operator(
    operator: Any,
    arguments: dict[str, Any],
    results: list[Any],
    operands: Iterable[tuple[torch.Tensor, bool]],
    selection: Selection | None,
) -> None:
    """`operands` are the tensors that it has read or written, and `selection` a part of one."""
    words = [
        word
        for tensor, writes in operands
        if tensor.numel() and not (selection and tensor is selection.tensor)
        for offset, *rows in _rows_of(tensor)
        for word in (tensor.data_ptr() + offset, *rows, writes)
    ]
    table = torch.tensor(words, dtype=torch.int64, device="cpu").view(-1, _WORDS_PER_OPERAND)
    if selection:
        rest = torch.tensor([0, 1, selection.writes], device="cpu").expand(len(selection.runs), -1)
        table = torch.cat([table, torch.cat([selection.runs, rest], 1)])
    with cuda.at_python_lines():
        cuda.device_library().tilefuzz_note_operator_v1(
            operator.name().encode(),
            ctypes.c_void_p(table.data_ptr()),
            ctypes.c_size_t(len(table)),
            ctypes.c_void_p(current()),
        )
    if _waits_for_stream(operator, arguments, results):
        torch.cuda.current_stream().synchronize()


def _waits_for_stream(operator: Any, arguments: dict[str, Any], results: list[Any]) -> bool:
    if operator.name() == "aten::copy_":
        target, source = arguments["self"], arguments["src"]
        if target.is_cuda == source.is_cuda:
            return False
        return not arguments.get("non_blocking") or not (target.is_cuda or target.is_pinned())
    if operator.name().startswith("aten::index") and "indices" in arguments:
        # Only a mask makes the shape depend on the data.
        masks = (torch.bool, torch.uint8)
        return any(one is not None and one.dtype in masks for one in arguments["indices"])
    return any(tag in operator.tags for tag in _WAITING) or not all(
        result is None or (isinstance(result, torch.Tensor) and result.is_cuda)
        for result in results
    )
