"""Wraps kernels in PyTorch's dispatcher, which serves Python code and extensions alike."""

import functools
import warnings
from collections.abc import Callable, Iterable
from typing import Any

import torch

# Through these go empty_like, new_empty, zeros and their kin.
EMPTY = (torch.ops.aten.empty.memory_format, torch.ops.aten.empty_strided.default)

# Under a dispatch mode, PyTorch takes any kernel in Python for the newest one of its operator. So
# one wrapper must call the one before it directly, or it would call itself.
_wrappers: dict[tuple[Any, str], Callable[..., torch.Tensor]] = {}


def wrap_kernels(
    library: torch.library.Library,
    operators: Iterable[Any],
    backend: str,
    around: Callable[..., torch.Tensor],
    *,
    is_permanent: bool = True,
) -> None:
    """While `library` lives, each operator calls `around(its kernel, dispatch keys, ...)`."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # that a kernel is replaced
        for operator in operators:
            own = torch.library.get_kernel(operator, backend).call_boxed
            replacement = functools.partial(around, _wrappers.get((operator, backend), own))
            if is_permanent:
                _wrappers[operator, backend] = replacement
            library.impl(operator, replacement, backend, with_keyset=True, allow_override=True)
