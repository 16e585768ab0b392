"""What an operator does for CUDA tensors, computed on CPU tensors, whose kernels can do less."""

import functools
import re
from collections.abc import Callable
from typing import Any

import torch
from torch.utils._pytree import tree_map_only

Kernel = Callable[..., Any]

_LACKS_TYPE = re.compile(r"not implemented for '(Half|BFloat16)'")


def kernel_for(operator: Any) -> Kernel | None:
    name, overload = operator._opname, operator._overloadname
    if adapter := _ADAPTERS.get(f"{name}.dtype" if overload.startswith("dtype") else name):
        return functools.partial(_run_adapted, adapter, operator)
    if torch._C._dispatch_has_computed_kernel_for_dispatch_key(operator.name(), "CPU"):
        return functools.partial(_run_widened_if_need_be, operator)
    from torch._decomp import decomposition_table

    decomposition: Kernel | None = decomposition_table.get(operator)
    return decomposition


def _run_widened_if_need_be(operator: Any, *arguments: Any, **options: Any) -> Any:
    try:
        return operator(*arguments, **options)
    except RuntimeError as error:
        lacked = _LACKS_TYPE.search(str(error))
        if lacked is None or operator._schema.is_mutable:
            raise
    narrow = torch.float16 if lacked[1] == "Half" else torch.bfloat16
    arguments, options = _converted((arguments, options), narrow, torch.float32)
    return _converted(operator(*arguments, **options), torch.float32, narrow)


def _converted(values: Any, old: torch.dtype, new: torch.dtype) -> Any:
    return tree_map_only(torch.Tensor, lambda one: one.to(new) if one.dtype == old else one, values)


def _run_adapted(adapter: Kernel, operator: Any, *arguments: Any, **options: Any) -> Any:
    """An adapter calls the default overload, and serves the one with an `out` argument too."""
    outs = [options.pop(one.name) for one in operator._schema.arguments if one.is_out]
    result = adapter(operator.overloadpacket.default, *arguments, **options)
    return outs[0].resize_(result.shape).copy_(result) if outs else result


def _softmax(plain: Kernel, x: torch.Tensor, dimension: int, half_to_float: bool) -> Any:
    return plain(x.float() if half_to_float else x, dimension, False)


def _softmax_backward(
    plain: Kernel, gradient: torch.Tensor, y: torch.Tensor, dimension: int, dtype: torch.dtype
) -> Any:
    return plain(gradient, y, dimension, gradient.dtype).to(dtype)


def _histogram(plain: Kernel, x: torch.Tensor, *rest: Any) -> Any:
    return plain(x if x.is_floating_point() else x.double(), *rest).to(x.dtype)


def _product_with_out_dtype(plain: Kernel, *arguments: Any, **options: Any) -> Any:
    *matrices, dtype = arguments
    wide = torch.promote_types(dtype, torch.float32)
    return plain(*(matrix.to(wide) for matrix in matrices), **options).to(dtype)


_ADAPTERS: dict[str, Kernel] = {
    "_softmax": _softmax,
    "_log_softmax": _softmax,
    "_softmax_backward_data": _softmax_backward,
    "_log_softmax_backward_data": _softmax_backward,
    "histc": _histogram,
    **{f"{name}.dtype": _product_with_out_dtype for name in ("mm", "bmm", "addmm", "baddbmm")},
}
