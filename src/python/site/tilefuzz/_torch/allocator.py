"""Gives each tensor an allocation of its own, and so exact bounds, except in a CUDA graph."""

import functools
import os
from collections.abc import Callable
from typing import Any

import torch

_VARIABLE = "PYTORCH_NO_CUDA_MEMORY_CACHING"


def stop_pooling() -> None:
    """The command's variable would do that for good, and a graph cannot be captured under it."""
    set_pooling = getattr(torch._C, "_cuda_cudaCachingAllocator_enable", None)
    if os.environ.get(_VARIABLE, "1") != "1" or set_pooling is None:
        return
    os.environ.pop(_VARIABLE, None)
    set_pooling(False)

    def switching(function: Callable[..., Any], to: bool) -> Callable[..., Any]:
        @functools.wraps(function)
        def switch_and_call(*arguments: Any, **options: Any) -> Any:
            set_pooling(to)
            return function(*arguments, **options)

        return switch_and_call

    graph = torch.cuda.CUDAGraph
    graph.capture_begin = switching(_relaxed(graph.capture_begin), to=True)
    graph.capture_end = switching(graph.capture_end, to=False)
    # torch.compile warms its graphs up in their pool.
    for name in vars(torch._C).copy():
        if name.startswith(("_cuda_beginAllocate", "_cuda_endAllocate")):
            setattr(torch._C, name, switching(getattr(torch._C, name), to="begin" in name))


def _relaxed(capture_begin: Callable[..., None]) -> Callable[..., None]:
    """A tensor from before the capture may die within it, and only this mode allows its free."""

    def begin(graph: object, pool: object = None, capture_error_mode: str = "") -> None:
        capture_begin(graph, pool=pool, capture_error_mode="relaxed")

    return begin
