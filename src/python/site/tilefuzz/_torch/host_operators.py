"""Runs PyTorch's own operators on the host, also for CUDA tensors.

Their kernels ship without PTX, so the cpu device cannot run them and the GPU cannot check them.
On the host they are out of scope, and a harness's reference is the same on both devices.
"""

import atexit
import functools
import sys
import warnings
from collections.abc import Callable
from typing import Any

import torch

from tilefuzz._adapters import is_worker
from tilefuzz._torch.transfer import download, to_device, upload

# These have code of their own for CUDA, but launch nothing.
_WITHOUT_KERNEL = frozenset(
    {"empty", "empty_strided", "_efficientzerotensor", "is_set_to", "_fused_sdp_choice"}
)
# These choose their CUDA kernels from code that is registered for all devices.
_CHOOSING_INSIDE = ("aten::copy_", "aten::convolution")
# Batch normalization updates these without saying so in its schema.
_WRITTEN_UNDECLARED = frozenset({"running_mean", "running_var"})

_library = torch.library.Library("aten", "IMPL")
_calls = 0


def replace_cuda_kernels() -> None:
    names = torch._C._dispatch_get_registrations_for_dispatch_key("CUDA")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # that a kernel is replaced
        for name in (*names, *_CHOOSING_INSIDE):
            if (operator := _operator_to_replace(name)) is not None:
                _library.impl(operator, functools.partial(_run_on_host, operator), "CUDA")
    # PyTorch would otherwise choose operators that the host does not have.
    torch.backends.cudnn.enabled = False
    torch.backends.cuda.enable_flash_sdp(False)
    torch.backends.cuda.enable_mem_efficient_sdp(False)
    torch.backends.cuda.enable_cudnn_sdp(False)
    if not is_worker():
        atexit.register(_tell_count)


def _tell_count() -> None:
    if _calls:
        message = f"{_calls:,} calls of PyTorch's own operators ran on the host, out of scope"
        print("tilefuzz:", message, file=sys.stderr)


def _operator_to_replace(full_name: str) -> Any:
    namespace, _, rest = full_name.partition("::")
    name, _, overload = rest.partition(".")
    if namespace != "aten" or name in _WITHOUT_KERNEL:
        return None
    if not torch._C._dispatch_has_computed_kernel_for_dispatch_key(full_name, "CPU"):
        return None
    operator = getattr(getattr(torch.ops.aten, name), overload or "default")
    return None if operator.is_view or torch.Tag.inplace_view in operator.tags else operator


def _mapped(value: Any, change: Callable[[Any], Any]) -> Any:
    if isinstance(value, list | tuple):
        return type(value)(_mapped(item, change) for item in value)
    return change(value)


class _Call:
    """The host's twins of one call's arguments."""

    def __init__(self, operator: Any) -> None:
        self._takes_numbers = torch._C._should_allow_numbers_as_tensors(operator._opname)
        self._device = torch.device("cuda")
        self._originals: dict[int, torch.Tensor] = {}  # by the id of the twin
        self._written: list[tuple[torch.Tensor, torch.Tensor]] = []

    def argument(self, declared: Any, value: Any, others: tuple[Any, ...]) -> Any:
        # A number that C++ wrapped in a tensor reaches Python as a number again.
        is_number = isinstance(value, int | float | complex)
        if is_number and not self._takes_numbers and isinstance(declared.type, torch.TensorType):
            partner = next((other for other in others if isinstance(other, torch.Tensor)), value)
            return torch.tensor(value, dtype=torch.result_type(partner, value), device="cpu")
        is_written = declared.name in _WRITTEN_UNDECLARED or bool(
            declared.alias_info and declared.alias_info.is_write
        )
        return _mapped(value, lambda item: self._twin(item, is_written))

    def _twin(self, value: Any, is_written: bool) -> Any:
        if isinstance(value, torch.device):
            return torch.device("cpu")
        if isinstance(value, torch.Generator) and value.device.type == "cuda":
            value.set_offset(value.get_offset() + 4)
            return torch.Generator().manual_seed(hash((value.initial_seed(), value.get_offset())))
        if not isinstance(value, torch.Tensor):
            return value
        twin = value
        if value.is_cuda:
            self._device = value.device
            twin = download(value)
            if is_written:
                self._written.append((twin, value))
        self._originals[id(twin)] = value
        return twin

    def write_back(self) -> None:
        for twin, tensor in self._written:
            if twin.shape != tensor.shape:  # an `out` argument
                tensor.resize_(twin.shape)
            upload(twin, tensor)

    def result(self, value: Any) -> Any:
        if not isinstance(value, torch.Tensor):
            return value
        original = self._originals.get(id(value))
        return to_device(value, self._device) if original is None else original


def _run_on_host(operator: Any, *arguments: Any, **options: Any) -> Any:
    global _calls
    _calls += 1
    if torch.cuda.is_current_stream_capturing():
        raise RuntimeError(f"here tilefuzz runs {operator} on the host, which no graph can capture")
    call = _Call(operator)
    schema = operator._schema.arguments
    twins = [call.argument(*pair, arguments) for pair in zip(schema, arguments, strict=False)]
    named_twins = {
        declared.name: call.argument(declared, options[declared.name], arguments)
        for declared in schema
        if declared.name in options
    }
    results = operator(*twins, **named_twins)
    call.write_back()
    return _mapped(results, call.result)
