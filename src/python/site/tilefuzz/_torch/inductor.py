"""Keeps the code that torch.compile generates on the paths that tilefuzz has adapted."""

import contextlib
import inspect
import re
import sys
from collections.abc import Callable
from typing import Any

import torch

from tilefuzz._core.hooks import or_unchecked, wrap
from tilefuzz._core.import_hooks import when_imported
from tilefuzz._core.limits import report_unchecked
from tilefuzz._core.origins import copy_mark
from tilefuzz._core.process import on_cpu_device

_HEURISTICS = "torch._inductor.runtime.triton_heuristics"
_BENCHMARKING = "torch._inductor.runtime.benchmarking"
_WRAPPER = "torch._inductor.codegen.wrapper"
_GRAPH_TREES = "torch._inductor.cudagraph_trees"


def adapt() -> None:
    when_imported(_HEURISTICS, _launch_through_triton)
    when_imported(_HEURISTICS, _ignore_stored_timings)
    when_imported(_WRAPPER, _mark_copied_kernels)
    if on_cpu_device():
        when_imported(_BENCHMARKING, _skip_timing)
    when_imported(_GRAPH_TREES, _run_without_graphs)
    wrap(torch._C._dynamo.guards, "_empty_strided_cuda", _allocate_through_dispatcher)


def _launch_through_triton() -> None:
    """Inductor's own launcher loads machine code, which has no bounds for tiles."""
    with or_unchecked("torch", "the bounds of tiles in the kernels of torch.compile"):
        result = sys.modules[_HEURISTICS].StaticTritonCompileResult
        wrap(result, "can_statically_launch", lambda *_arguments, **_options: None)


def _ignore_stored_timings() -> None:
    """Stored timings would make a second run launch only the fastest config."""
    with or_unchecked("torch", "the configs of torch.compile's autotuner"):
        wrap(sys.modules[_HEURISTICS].AutotuneCache, "create", lambda *_arguments, **_options: None)


def _mark_copied_kernels() -> None:
    """Inductor copies the user's Triton kernels into a file of its own."""
    with or_unchecked("torch", "the lines of Triton kernels under torch.compile"):
        copy = "user_defined_triton_kernel_transitive_closure_source_code"
        wrap(sys.modules[_WRAPPER], copy, _copy_with_marks)


def _copy_with_marks(copy: Callable[..., str], /, kernel: Any, *rest: Any, **options: Any) -> str:
    source = copy(kernel, *rest, **options)
    functions = {kernel.__name__: kernel}
    # A function comes after the first one that calls it.
    for name in re.findall(r"^def (\w+)\(", source, re.MULTILINE):
        scopes = (known.fn.__globals__ for known in list(functions.values()))
        found = functions.get(name) or next((one[name] for one in scopes if name in one), None)
        if not hasattr(found, "fn"):
            continue
        functions[name] = found
        lines, first = inspect.getsourcelines(functions[name].fn)
        first += next(i for i, line in enumerate(lines) if line.lstrip().startswith("def "))
        mark = copy_mark(inspect.getfile(functions[name].fn), first)
        source = f"\n{source}".replace(f"\ndef {name}(", f"\n{mark}\ndef {name}(", 1)[1:]
    return source


def _skip_timing() -> None:
    # Without this hook a run is slower, and checks no less.
    with contextlib.suppress(AttributeError):
        wrap(sys.modules[_BENCHMARKING].benchmarker, "benchmark_gpu", _run_once)


def _run_once(measure: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
    """Time means nothing on the cpu device, so each config runs once and the first one wins."""
    if not arguments or options.get("return_mode") == "all" or "quantiles" in options:
        return measure(*arguments, **options)
    arguments[0]()
    return 1.0


def _run_without_graphs() -> None:
    """The graphs of mode="reduce-overhead" launch the same kernels, but on tensors from a pool."""
    with or_unchecked("torch", "the bounds of tensors in the graphs of torch.compile"):
        wrap(sys.modules[_GRAPH_TREES], "cudagraphify_impl", _model_itself)


def _model_itself(_record: object, /, model: Any, *_arguments: Any, **_options: Any) -> Any:
    return model


def _allocate_through_dispatcher(
    allocate: Callable[..., torch.Tensor], /, *arguments: Any, **options: Any
) -> torch.Tensor:
    """The dispatcher's hooks poison a tensor, and give it bounds within a graph."""
    if options or len(arguments) != 3:
        what, reason = "the tensors of torch.compile", "it allocates them in a way that is new"
        report_unchecked(what, reason, "use an older PyTorch")
        return allocate(*arguments, **options)
    shape, strides, dtype = arguments
    return torch.empty_strided(shape, strides, dtype=dtype, device="cuda")
