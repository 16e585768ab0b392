"""Tells the cpu device which parts of their storages a launch is given. See views.hpp."""

import contextlib
import ctypes
from collections.abc import Iterable, Iterator
from typing import Any

import torch

from tilefuzz._core import cuda
from tilefuzz._torch.transfer import span_bytes


@contextlib.contextmanager
def stated(arguments: Iterable[Any]) -> Iterator[None]:
    views = [_words_of(*pair) for pair in _tensors_in(arguments) if pair[0].is_cuda]
    whole = {storage for storage, size, _, run_bytes, *_ in views if run_bytes == size}
    state = cuda.device_library().tilefuzz_state_view_v1
    for words in views:
        if words[0] not in whole:
            state((ctypes.c_uint64 * len(words))(*words), ctypes.c_size_t(len(words)))
    try:
        yield
    finally:
        state(None, ctypes.c_size_t(0))


def _tensors_in(arguments: Iterable[Any]) -> Iterator[tuple[torch.Tensor, bool]]:
    """Each with whether its own shape says what the kernel is given."""
    for argument in arguments:
        if isinstance(argument, tuple | list):
            yield from _tensors_in(argument)
        elif isinstance(argument, torch.Tensor):
            if type(argument) in (torch.Tensor, torch.nn.Parameter):  # others may have no storage
                yield argument, True
        elif isinstance(base := getattr(argument, "base", None), torch.Tensor):
            yield base, False  # of a tensor descriptor, or a reinterpreted tensor


def _words_of(tensor: torch.Tensor, has_own_shape: bool) -> list[int]:
    storage = tensor.untyped_storage()
    words = [storage.data_ptr(), storage.nbytes()]
    if not has_own_shape:
        return words * 2
    steps = zip(tensor.stride(), tensor.shape, strict=True)
    outer = sorted(
        (stride * tensor.itemsize, size) for stride, size in steps if stride and size > 1
    )
    run_bytes = tensor.itemsize if tensor.numel() else 0
    while outer and outer[0][0] == run_bytes:
        run_bytes *= outer.pop(0)[1]
    reach_bytes = run_bytes
    for stride_bytes, size in outer:
        if stride_bytes < reach_bytes:  # its rows overlap or interleave
            span = span_bytes(tuple(tensor.shape), tensor.stride(), tensor.itemsize)
            return [*words, tensor.data_ptr(), span]
        reach_bytes += stride_bytes * (size - 1)
    return [*words, tensor.data_ptr(), run_bytes, *(n for pair in outer[::-1] for n in pair)]
