"""Gives each tensor an allocation of its own, and so exact bounds, in place of a pool's piece."""

import inspect
import os
import weakref
from collections.abc import Callable
from typing import Any

import torch

from tilefuzz._core.hooks import or_unchecked, wrap
from tilefuzz._core.limits import report_unchecked
from tilefuzz._torch.dispatcher import EMPTY, wrap_kernels

_VARIABLE = "PYTORCH_NO_CUDA_MEMORY_CACHING"
_SWITCH = "_cuda_cudaCachingAllocator_enable"

_is_pooling = True


def stop_pooling() -> None:
    """Replaces the variable that the command sets by a switch, since graphs need the pool."""
    if os.environ.get(_VARIABLE) == "0":
        _report_pooled(f"{_VARIABLE}=0 keeps PyTorch's pool", f"unset {_VARIABLE}")
        return
    _set_pooling(False)
    os.environ.pop(_VARIABLE, None)
    wrap(torch._C, _SWITCH, _switch_for_program)
    graph = torch.cuda.CUDAGraph
    wrap(graph, "capture_begin", _begin_capture)
    wrap(graph, "capture_end", _end_capture)
    if hasattr(graph, "capture_end_pre"):  # newer releases end a failed capture with this alone
        wrap(graph, "capture_end_pre", _end_capture)
    for name in vars(torch._C).copy():
        if name.startswith("_cuda_beginAllocate"):
            wrap(torch._C, name, _enter_own_pool)
        elif name.startswith("_cuda_endAllocate"):
            wrap(torch._C, name, _leave_own_pool)


def is_pooling() -> bool:
    """Whether a new tensor may get memory that queued work still uses."""
    return _is_pooling


def hold_for_graph(value: object) -> None:
    """Keeps it for as long as any graph that is being captured lives."""
    for capture in _captures.values():
        capture.storages.append(value)


def _set_pooling(is_on: bool) -> None:
    global _is_pooling
    inspect.unwrap(getattr(torch._C, _SWITCH))(is_on)
    _is_pooling = is_on


def _report_pooled(reason: str, remedy: str) -> None:
    report_unchecked("the bounds of each tensor", reason, remedy)


def _switch_for_program(switch: Callable[..., Any], /, *_arguments: Any, **_options: Any) -> None:
    """A program turns the pool back on for speed, which would cost it the bounds."""
    switch(bool(_captures))


def _enter_own_pool(enter: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
    _report_pooled("the program takes tensors from a MemPool", "do without torch.cuda.use_mem_pool")
    _set_pooling(True)
    return enter(*arguments, **options)


def _leave_own_pool(leave: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
    _set_pooling(bool(_captures))
    return leave(*arguments, **options)


class _Storages(list[Any]):
    """Unlike a plain list, it can be referred to weakly."""


class _Capture:
    """A graph uses its tensors after they have died, so their memory must stay.

    Empty tensors, which are those that the program's own kernels write, get allocations that are
    held for that. What PyTorch's operators allocate by other ways comes from the graph's pool.
    """

    def __init__(self) -> None:
        self.storages = _Storages()
        self._room_bytes = torch.cuda.mem_get_info()[0] // 2
        self._library = torch.library.Library("aten", "IMPL")

    def begin(self) -> None:
        wrap_kernels(self._library, EMPTY, "CUDA", self._allocate, is_permanent=False)

    def end(self) -> None:
        self._library._destroy()

    def _allocate(self, allocate: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
        if self._room_bytes <= 0:
            reason = "the tensors of a CUDA graph took half of the free memory, and then shared it"
            _report_pooled(reason, "capture a smaller graph, or run without one")
            return allocate(*arguments, **options)
        _set_pooling(False)
        try:
            tensor = allocate(*arguments, **options)
        finally:
            _set_pooling(True)
        self.storages.append(tensor.untyped_storage())
        self._room_bytes -= self.storages[-1].nbytes()
        return tensor


_IN_GRAPHS = "the bounds of tensors that are made in a CUDA graph"
_captures: weakref.WeakKeyDictionary[Any, _Capture] = weakref.WeakKeyDictionary()  # in progress
# Graphs that share a pool hand tensors to each other, so the last of them to die frees them all.
_held_by_pool: weakref.WeakValueDictionary[Any, _Storages] = weakref.WeakValueDictionary()
_held_by_graph: weakref.WeakKeyDictionary[Any, _Storages] = weakref.WeakKeyDictionary()


def _begin_capture(
    begin: Callable[..., Any], graph: Any, /, *arguments: Any, **options: Any
) -> Any:
    call = inspect.signature(begin).bind(graph, *arguments, **options)
    # Only this mode allows cudaMalloc and cudaFree while the capture is under way.
    call.arguments["capture_error_mode"] = "relaxed"
    capture = _Capture()
    _set_pooling(True)
    try:
        result = begin(*call.args, **call.kwargs)
    except BaseException:
        _set_pooling(bool(_captures))
        raise
    _captures[graph] = capture
    with or_unchecked("torch", _IN_GRAPHS):
        capture.begin()
    return result


def _end_capture(end: Callable[..., Any], graph: Any, /, *arguments: Any, **options: Any) -> Any:
    capture = _captures.pop(graph, None)
    if capture is None:
        return end(graph, *arguments, **options)
    _held_by_graph[graph] = capture.storages
    with or_unchecked("torch", _IN_GRAPHS):
        capture.end()
    _set_pooling(bool(_captures))
    result = end(graph, *arguments, **options)
    with or_unchecked("torch", _IN_GRAPHS):
        shared = _held_by_graph[graph] = _held_by_pool.setdefault(graph.pool(), _Storages())
        shared += capture.storages
    return result
