"""Runs PyTorch's own operators on the host, also for CUDA tensors.

Their kernels ship without PTX, so the cpu device cannot run them and the GPU cannot check them.
On the host they are out of scope, and a harness's reference is the same on both devices.
"""

import atexit
import contextlib
import functools
import sys
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch.utils._pytree import tree_leaves

from tilefuzz._core.failure import CannotRunHere
from tilefuzz._core.limits import report_unchecked
from tilefuzz._core.process import is_worker, on_cpu_device
from tilefuzz._torch import selections, streams
from tilefuzz._torch.host_kernels import Kernel, kernel_for
from tilefuzz._torch.transfer import download, to_device, upload

# These have code of their own for CUDA, but launch nothing.
_WITHOUT_KERNEL = frozenset(
    {"empty", "empty_strided", "_efficientzerotensor", "is_set_to", "_fused_sdp_choice"}
    | {"record_stream", "_use_cudnn_ctc_loss", "_use_miopen_ctc_loss"}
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
                _replace(operator)
    # PyTorch would otherwise choose operators that the host does not have.
    torch.backends.cudnn.enabled = False
    torch.backends.cuda.enable_flash_sdp(False)
    torch.backends.cuda.enable_mem_efficient_sdp(False)
    torch.backends.cuda.enable_cudnn_sdp(False)
    if not is_worker():
        atexit.register(_tell_count)


def _replace(operator: Any) -> None:
    if kernel := kernel_for(operator):
        _library.impl(operator, functools.partial(_run_on_host, operator, kernel), "CUDA")
    elif on_cpu_device():  # a GPU can run it, unchecked
        own = torch.library.get_kernel(operator, "CUDA")
        named = functools.partial(_run_without_host_kernel, operator, own)
        _library.impl(operator, named, "CUDA", with_keyset=True)


def _run_without_host_kernel(operator: Any, own: Any, /, *arguments: Any, **options: Any) -> Any:
    error = _cannot_run(operator, "has no CPU version, so it needs a GPU")
    if is_worker():
        raise error
    return own.call_boxed(*arguments, **options)


def _cannot_run(operator: Any, why: str) -> CannotRunHere:
    """The run is incomplete even if the program catches the error, or --kernel names others."""
    problem = f"PyTorch's {operator.name()} {why}"
    remedy = "do without that operator" + (", or use a GPU" if on_cpu_device() else "")
    report_unchecked(f"what depends on {operator.name()}", problem, remedy)
    return CannotRunHere(problem)


def _tell_count() -> None:
    if _calls:
        message = f"{_calls:,} calls of PyTorch's own operators ran on the host, out of scope"
        print("tilefuzz:", message, file=sys.stderr)


def _operator_to_replace(full_name: str) -> Any:
    namespace, _, rest = full_name.partition("::")
    name, _, overload = rest.partition(".")
    if namespace != "aten" or name in _WITHOUT_KERNEL:
        return None
    operator = getattr(getattr(torch.ops.aten, name), overload or "default")
    return None if operator.is_view or torch.Tag.inplace_view in operator.tags else operator


def _mapped(value: Any, change: Callable[[Any], Any]) -> Any:
    if isinstance(value, list | tuple):
        return type(value)(_mapped(item, change) for item in value)
    return change(value)


def _next_seed(generator: torch.Generator) -> int:
    """Advances a CUDA generator, as a kernel would."""
    generator.set_offset(generator.get_offset() + 4)
    return hash((generator.initial_seed(), generator.get_offset()))


@contextlib.contextmanager
def _drawing_from_cuda_generator() -> Iterator[None]:
    """Some random operators take no generator, so the host's default one stands in."""
    torch.cuda.init()
    seed = _next_seed(torch.cuda.default_generators[torch.cuda.current_device()])
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        yield


class _Call:
    """Host copies of one call's arguments."""

    def __init__(self, operator: Any) -> None:
        self._operator = operator
        self._takes_numbers = torch._C._should_allow_numbers_as_tensors(operator._opname)
        self._device = torch.device("cuda")
        self._originals: dict[int, torch.Tensor] = {}  # by the id of the copy
        self._written: list[tuple[torch.Tensor, torch.Tensor]] = []
        self.operands: list[tuple[torch.Tensor, bool]] = []  # on the device or pinned; if written

    def argument(self, declared: Any, value: Any, others: tuple[Any, ...]) -> Any:
        # A number that C++ wrapped in a tensor reaches Python as a number again.
        is_number = isinstance(value, int | float | complex)
        if is_number and not self._takes_numbers and isinstance(declared.type, torch.TensorType):
            partner = next((other for other in others if isinstance(other, torch.Tensor)), value)
            return torch.tensor(value, dtype=torch.result_type(partner, value), device="cpu")
        is_written = declared.name in _WRITTEN_UNDECLARED or bool(
            declared.alias_info and declared.alias_info.is_write
        )
        return _mapped(value, lambda item: self._host_copy(item, is_written))

    def _host_copy(self, value: Any, is_written: bool) -> Any:
        if isinstance(value, torch.device):
            return torch.device("cpu")
        if isinstance(value, torch.Generator) and value.device.type == "cuda":
            return torch.Generator().manual_seed(_next_seed(value))
        if not isinstance(value, torch.Tensor):
            return value
        copy = value
        if value.is_cuda:
            self._device = value.device
        if value.is_cuda or streams.follow_if_pinned(value):
            copy = download(value)
            self.operands.append((value, is_written))
            if is_written:
                self._written.append((copy, value))
        self._originals[id(copy)] = value
        return copy

    def write_back(self) -> None:
        for copy, tensor in self._written:
            if copy.shape != tensor.shape:  # an `out` argument
                tensor.resize_(copy.shape)
            upload(copy, tensor)

    def result(self, value: Any) -> Any:
        if not isinstance(value, torch.Tensor):
            return value
        if value.layout != torch.strided:
            raise _cannot_run(self._operator, "runs on the host, and cannot make a sparse tensor")
        original = self._originals.get(id(value))
        if original is not None:
            return original
        self.operands.append((to_device(value, self._device), True))
        return self.operands[-1][0]


def _run_on_host(operator: Any, kernel: Kernel, /, *arguments: Any, **options: Any) -> Any:
    global _calls
    _calls += 1
    if torch.cuda.is_current_stream_capturing():
        raise _cannot_run(operator, "runs on the host, where no graph can capture it")
    call = _Call(operator)
    schema = operator._schema.arguments
    copies = [call.argument(*pair, arguments) for pair in zip(schema, arguments, strict=False)]
    named_copies = {
        declared.name: call.argument(declared, options[declared.name], arguments)
        for declared in schema
        if declared.name in options
    }
    uses_default_generator = torch.Tag.nondeterministic_seeded in operator.tags and not any(
        isinstance(value, torch.Generator) for value in (*arguments, *options.values())
    )
    with _drawing_from_cuda_generator() if uses_default_generator else contextlib.nullcontext():
        results = kernel(*copies, **named_copies)
    first = arguments[0] if arguments else None
    selected = selections.elements_of(first, operator, copies, named_copies, results)
    call.write_back()
    results = _mapped(results, call.result)
    if on_cpu_device():
        named = {declared.name: value for declared, value in zip(schema, arguments, strict=False)}
        streams.note_operator(
            operator, named | options, tree_leaves(results), call.operands, selected
        )
    return results
