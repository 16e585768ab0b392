"""Poisons each empty tensor of a harness, so that a comparison sees the elements that no
kernel wrote. Fresh memory is otherwise zero, which is often the right answer.
"""

import ctypes
from collections.abc import Callable
from typing import Any

import torch

from tilefuzz._core import cuda
from tilefuzz._core.limits import report_unchecked
from tilefuzz._core.process import on_cpu_device
from tilefuzz._torch import allocator
from tilefuzz._torch.dispatcher import EMPTY, wrap_kernels

_POISON = 0xFF  # as in case_runner.cpp
# On the cpu device a tensor can exceed the host's memory, as long as it stays untouched.
_MOST_HOST_BYTES = 1 << 30

_library = torch.library.Library("aten", "IMPL")


def fill_empty_tensors(backend: str) -> None:
    wrap_kernels(_library, EMPTY, backend, _allocate)
    wrap_kernels(_library, [torch.ops.aten.resize_.default], backend, _resize)


def _allocate(allocate: Callable[..., Any], /, *arguments: Any, **options: Any) -> torch.Tensor:
    return _poisoned(allocate(*arguments, **options), 0)


def _resize(
    resize: Callable[..., Any], keys: Any, tensor: torch.Tensor, /, *arguments: Any, **options: Any
) -> torch.Tensor:
    kept_bytes = tensor.untyped_storage().nbytes()
    return _poisoned(resize(keys, tensor, *arguments, **options), kept_bytes)


def _poisoned(tensor: torch.Tensor, kept_bytes: int) -> torch.Tensor:
    storage = tensor.untyped_storage()
    size_bytes = storage.nbytes() - kept_bytes
    if size_bytes <= 0:
        return tensor
    address = storage.data_ptr() + kept_bytes
    if on_cpu_device():
        if size_bytes > _MOST_HOST_BYTES:
            what = "unwritten elements past the first GiB of an empty tensor"
            remedy = "make it with case.output or case.scratch, or use a GPU"
            report_unchecked(what, "the cpu device poisons no more than that", remedy)
        size = ctypes.c_size_t(min(size_bytes, _MOST_HOST_BYTES))
        cuda.device_library().tilefuzz_poison_v1(ctypes.c_void_p(address), _POISON, size)
    elif torch.cuda.is_current_stream_capturing() or allocator.is_pooling():
        cuda.fill_on_stream(address, _POISON, size_bytes, torch.cuda.current_stream().cuda_stream)
    else:
        cuda.fill_fresh(address, _POISON, size_bytes)
    return tensor
