"""Follows unwritten elements through the operators that run on the host, on the cpu device.

An operator that is given any runs again with other values in their place. The elements of its
results that change are unwritten in turn. If anything else changes, such as a number that it gives
the program, that is a finding.
"""

import ctypes
import weakref
from collections.abc import Iterable
from typing import Any, NamedTuple

import torch
from torch.utils._pytree import tree_leaves, tree_map_only

from tilefuzz._core import cuda
from tilefuzz._core.frames import Frame, caller, callers
from tilefuzz._torch.host_kernels import Kernel
from tilefuzz._torch.selections import differences
from tilefuzz._torch.transfer import span_bytes

# In every type of float, these bytes are a small positive number and a NaN.
_FLOAT_BYTES = (0x42, 0xFF)
# Some operators do not check their indices, and these two are safe in all but the smallest tensor.
_INTEGERS = (0, 1)


class _Read(NamedTuple):
    """Where an operator first met the unwritten elements that a tensor's come from."""

    operator: str
    frames: list[Frame]
    element: str


_reads: weakref.WeakKeyDictionary[Any, _Read] = weakref.WeakKeyDictionary()  # by storage


def _span_of(tensor: torch.Tensor) -> int:
    return span_bytes(tuple(tensor.shape), tensor.stride(), 1)


def _unwritten_in(tensor: torch.Tensor) -> torch.Tensor | None:
    """A flag for each element of its span, or None if all of its own are written."""
    find = cuda.device_library().tilefuzz_find_unwritten_v1
    find.restype = ctypes.c_bool
    place = ctypes.c_void_p(tensor.data_ptr()), ctypes.c_size_t(_span_of(tensor) * tensor.itemsize)
    if not find(*place, None):
        return None
    flags = torch.empty(_span_of(tensor), tensor.itemsize, dtype=torch.bool, device="cpu")
    find(*place, ctypes.c_void_p(flags.data_ptr()))
    flags = flags.any(1)
    return flags if flags.as_strided(tensor.shape, tensor.stride()).any() else None


def _mark_unwritten(tensor: torch.Tensor, elements: torch.Tensor) -> None:
    flags = torch.zeros(_span_of(tensor), dtype=torch.bool, device="cpu")
    flags.as_strided(tensor.shape, tensor.stride())[elements.view(tensor.shape)] = True
    flags = flags.repeat_interleave(tensor.itemsize)
    cuda.device_library().tilefuzz_mark_unwritten_v1(
        ctypes.c_void_p(tensor.data_ptr()),
        ctypes.c_size_t(len(flags)),
        ctypes.c_void_p(flags.data_ptr()),
    )


class Trials:
    """The other runs of one call. Make it before the call itself changes its arguments."""

    def __init__(self, name: str, read: Iterable[tuple[torch.Tensor, torch.Tensor]]) -> None:
        """`read` holds each tensor whose values the operator may use, after its host copy."""
        self._name = name
        self._flags: dict[int, torch.Tensor] = {}  # by the id of the copy
        self._read: _Read | None = None
        self._outcomes: list[list[Any]] = []
        for copy, tensor in read:
            if copy.stride() == tensor.stride() and (flags := _unwritten_in(tensor)) is not None:
                self._flags[id(copy)] = flags
                self._read = self._read or self._first_read(tensor, flags)

    def run(self, kernel: Kernel, arguments: Any, options: Any, written: list[Any]) -> None:
        for trial in range(len(_INTEGERS) if self._flags else 0):
            twins: dict[int, torch.Tensor] = {}

            def twin_of(copy: torch.Tensor, twins: Any = twins, trial: int = trial) -> Any:
                return twins.setdefault(id(copy), self._filled(copy, trial))

            given, named = tree_map_only(torch.Tensor, twin_of, (arguments, options))
            try:
                results = kernel(*given, **named)
            except (RuntimeError, IndexError):
                continue  # such as for an index of 1 into one element
            self._outcomes.append([*tree_leaves(results), *(twins[id(one)] for one in written)])

    def judge(self, on_host: list[Any], on_device: list[Any]) -> None:
        """Each list holds the call's results, and then the arguments that it has written."""
        if not self._outcomes or self._read is None:
            return
        for own, tensor, *others in zip(on_host, on_device, *self._outcomes, strict=True):
            if not isinstance(own, torch.Tensor):
                if any(repr(other) != repr(own) for other in others):
                    self._report(self._read, "a value that the program reads")
            elif any(other.shape != own.shape for other in others):
                self._report(self._read, "the shape of a result")
            elif tensor.is_cuda and own.numel():
                changed = torch.stack([differences(own, other) for other in others]).any(0)
                if changed.any():
                    _mark_unwritten(tensor, changed)
                    _reads[tensor.untyped_storage()] = self._read

    def _first_read(self, tensor: torch.Tensor, flags: torch.Tensor) -> _Read:
        if known := _reads.get(tensor.untyped_storage()):
            return known
        elements = flags.as_strided(tensor.shape, tensor.stride())
        first = torch.unravel_index(elements.flatten().byte().argmax(), tensor.shape or (1,))
        element = f"element {list(map(int, first))} of a tensor of shape {list(tensor.shape)}"
        if more := int(elements.sum()) - 1:
            element += f", and {more:,} more"
        return _Read(self._name, callers(), element)

    def _filled(self, copy: torch.Tensor, trial: int) -> torch.Tensor:
        flags = self._flags.get(id(copy))
        if flags is None:
            return copy.clone()
        span = copy.as_strided((len(flags),), (1,)).clone()
        if span.is_floating_point() or span.is_complex():
            span.view(torch.uint8).view(len(flags), -1)[flags] = _FLOAT_BYTES[trial]
        else:
            rows = span.view(torch.uint8).view(len(flags), -1)
            rows[flags] = 0
            rows[flags, 0] = _INTEGERS[trial]
        return span.as_strided(copy.shape, copy.stride())

    def _report(self, read: _Read, what: str) -> None:
        place = "{file}:{line}".format(**caller()).rpartition("/")[2]
        message = f"nothing has written {read.element}; that decides {what} at {place}"
        with cuda.at_python_lines(read.frames):
            report = cuda.device_library().tilefuzz_report_unwritten_v1
            report(read.operator.encode(), message.encode(errors="replace"))
