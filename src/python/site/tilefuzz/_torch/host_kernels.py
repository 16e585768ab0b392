"""What an operator does for CUDA tensors, computed on CPU tensors, whose kernels can do less."""

import functools
import re
from collections.abc import Callable
from typing import Any

import torch
from torch.utils._pytree import tree_leaves, tree_map_only

from tilefuzz._torch import attention

Kernel = Callable[..., Any]

_LACKS_TYPE = re.compile(r"not implemented for '(Half|BFloat16)'")
# Batch normalization updates these without saying so in its schema.
_WRITTEN_UNDECLARED = frozenset({"running_mean", "running_var"})
_SCALED_BLOCK = 128
_NARROW = {torch.float16, torch.bfloat16}
# CUDA's kernels for these keep their sums in float32, and round once.
_ACCUMULATING = re.compile(
    r"^(add|badd)?b?m[mv]$|^v?dot$|^convolution|_norm(_legit.*|_backward)?$|_loss|cross_entropy"
    r"|avg_pool|upsample|^embedding_dense_backward$|^_?cum(sum|prod)$|^_?logcumsumexp$|^trace$"
)
# Of these, the results after the first stay in float32.
_WITH_STATISTICS = re.compile(r"(layer|batch|rms)_norm(_legit.*)?$")


def kernel_for(operator: Any) -> Kernel | None:
    name, overload = operator._opname, operator._overloadname
    if name in attention.KERNELS and overload == "default":
        return attention.KERNELS[name]
    if adapter := _ADAPTERS.get(f"{name}.dtype" if overload.startswith("dtype") else name):
        return functools.partial(_run_adapted, adapter, operator)
    if torch._C._dispatch_has_computed_kernel_for_dispatch_key(operator.name(), "CPU"):
        run = _run_in_float32 if _ACCUMULATING.search(name) else _run_widened_if_need_be
        return functools.partial(run, operator)
    from torch._decomp import decomposition_table

    decomposition: Kernel | None = decomposition_table.get(operator)
    return decomposition


def declared_arguments(operator: Any, arguments: Any, options: Any) -> list[tuple[Any, Any]]:
    """Each argument of a call, after its entry in the operator's schema."""
    schema = operator._schema.arguments
    named = [(declared, options[declared.name]) for declared in schema if declared.name in options]
    return [*zip(schema, arguments, strict=False), *named]


def is_written(declared: Any) -> bool:
    return declared.name in _WRITTEN_UNDECLARED or bool(
        declared.alias_info and declared.alias_info.is_write
    )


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


def _run_in_float32(operator: Any, *arguments: Any, **options: Any) -> Any:
    given = tree_leaves((arguments, options))
    tensors = [one for one in given if isinstance(one, torch.Tensor) and one.is_floating_point()]
    types = {one.dtype for one in tensors}
    name = operator._opname
    if re.search(r"(layer|batch|rms)_norm", name):
        types.discard(torch.float32)  # of the statistics
    has_own_type = any(isinstance(one, torch.dtype) for one in given)
    if len(types) != 1 or not types <= _NARROW or has_own_type:
        return _run_widened_if_need_be(operator, *arguments, **options)
    (narrow,) = types
    wide = {id(one): one.float() for one in tensors}
    widened = tree_map_only(torch.Tensor, lambda one: wide.get(id(one), one), (arguments, options))
    results = operator(*widened[0], **widened[1])
    written = {}
    for declared, value in declared_arguments(operator, arguments, options):
        if is_written(declared) and id(value) in wide:
            result = wide[id(value)]
            written[id(result)] = value.resize_(result.shape) if declared.is_out else value
            value.copy_(result)
    kept = results[1:] if _WITH_STATISTICS.search(name) else ()
    if name == "native_batch_norm_backward" and getattr(arguments[2], "dtype", narrow) != narrow:
        kept = results[1:]  # the gradients of float32 weights

    def narrowed(result: torch.Tensor) -> torch.Tensor:
        if id(result) in written:
            return written[id(result)]
        is_kept = result.dtype != torch.float32 or any(result is one for one in kept)
        return result if is_kept else result.to(narrow)

    return tree_map_only(torch.Tensor, narrowed, results)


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


def _scaled_product(
    plain: Kernel,
    a: torch.Tensor,
    b: torch.Tensor,
    scale_a: torch.Tensor,
    scale_b: torch.Tensor,
    bias: torch.Tensor | None = None,
    scale_result: torch.Tensor | None = None,
    out_dtype: torch.dtype | None = None,
    use_fast_accum: bool = False,
) -> Any:
    """A float32 scale is that of the whole matrix, of a row or a column, or of a block."""
    if scale_a.dtype != torch.float32 or scale_b.dtype != torch.float32:
        return plain(a, b, scale_a, scale_b, bias, scale_result, out_dtype, use_fast_accum)

    def scaled(matrix: torch.Tensor, scale: torch.Tensor) -> torch.Tensor:
        scale = scale.reshape(1, 1) if scale.numel() == 1 else scale
        for dimension, size in enumerate(matrix.shape):
            if scale.size(dimension) not in (1, size):
                scale = scale.repeat_interleave(_SCALED_BLOCK, dimension).narrow(dimension, 0, size)
        return matrix.float() * scale

    product = scaled(a, scale_a) @ scaled(b, scale_b) + (0 if bias is None else bias)
    largest = torch.finfo(out_dtype or a.dtype).max
    is_float8 = (out_dtype or a.dtype).itemsize == 1
    return (product.clamp(-largest, largest) if is_float8 else product).to(out_dtype or a.dtype)


_ADAPTERS: dict[str, Kernel] = {
    "_scaled_mm": _scaled_product,
    "_softmax": _softmax,
    "_log_softmax": _softmax,
    "_softmax_backward_data": _softmax_backward,
    "_log_softmax_backward_data": _softmax_backward,
    "histc": _histogram,
    **{f"{name}.dtype": _product_with_out_dtype for name in ("mm", "bmm", "addmm", "baddbmm")},
}
