"""Makes a kernel's constexprs, its launch options and its autotuning configs axes of the case."""

import copy
import functools
import inspect
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from types import ModuleType
from typing import Any

import triton
from triton.runtime import Autotuner, Heuristics, JITFunction

from tilefuzz._core import engine, running
from tilefuzz._core.hooks import wrap
from tilefuzz._core.limits import report_unchecked
from tilefuzz._core.process import is_worker, on_cpu_device
from tilefuzz._core.values import spelling_of

_OPTIONS = ("num_warps", "num_stages", "num_ctas", "maxnreg", "enable_fp_fusion")


def _layers_of(kernel: Any) -> Iterator[Any]:
    """From the outermost decorator to the JITFunction."""
    while isinstance(kernel, Autotuner | Heuristics):
        yield kernel
        kernel = kernel.fn
    yield kernel


def _function_of(kernel: Any) -> Any:
    *_, function = _layers_of(kernel)
    return function


def _name_of(kernel: Any) -> str:
    return str(_function_of(kernel).__name__)


def kernels_in(module: ModuleType) -> list[str]:
    """The Triton functions that a harness defines or imports, and that no other one calls."""
    functions = (_function_of(member) for member in vars(module).values())
    sources = {one.__name__: one.src for one in functions if isinstance(one, JITFunction)}
    return [
        name
        for name in sources
        if not any(re.search(rf"\b{name}\b", sources[other]) for other in sources.keys() - {name})
    ]


def draw_overrides(
    case: running.CaseState, kernel: Any, axes: Mapping[str, Iterable[Any]]
) -> dict[str, Any]:
    """Draws a value for each axis. The kernel's launches in this case then get those values."""
    _check_axes(kernel, axes)
    prefix = _name_of(kernel) + "."
    drawn = {
        axis: case.draw_choice(prefix + axis if axis in case.drawn_axes else axis, values)
        for axis, values in axes.items()
    }
    case.launch_overrides.setdefault(id(kernel), (kernel, {}))[1].update(drawn)
    engine.call("note_tuning", kernel=_name_of(kernel), was_launched=False)
    return drawn


def _check_axes(kernel: Any, axes: Iterable[str]) -> None:
    function = _function_of(kernel)
    if not isinstance(function, JITFunction):
        engine.refuse(f"autotune() takes a @triton.jit kernel, not {type(kernel).__name__}")
    known = [*function.arg_names, *_OPTIONS]
    for axis in axes:
        if axis not in known:
            engine.refuse(f"{_name_of(kernel)} has no {axis}; it has {', '.join(known)}")


def adapt() -> None:
    if is_worker():
        wrap(Autotuner, "run", _run_drawn_config)
        for layer in (Autotuner, Heuristics, JITFunction):
            wrap(layer, "run", _run_with_overrides)
        return
    if wanted := os.environ.get("TILEFUZZ_AUTOTUNE"):
        wrap(Autotuner, "prune_configs", functools.partial(_wanted_configs, wanted))
    if hasattr(Autotuner, "check_disk_cache"):  # since Triton 3.4
        wrap(Autotuner, "check_disk_cache", _ignore_stored_timings)
    if on_cpu_device():
        Autotuner.do_bench = staticmethod(_run_once)
        if hasattr(triton.runtime.autotuner, "do_bench"):  # Triton 3.1 calls this one
            triton.runtime.autotuner.do_bench = _run_once


def _wanted_configs(
    wanted: str, prune: Callable[..., Any], tuner: Any, /, *arguments: Any, **options: Any
) -> list[Any]:
    """What --autotune leaves: a number of configs, evenly spaced, or those with certain values."""
    configs = list(prune(tuner, *arguments, **options))
    if wanted.isdigit():
        count = min(int(wanted), len(configs))
        return [configs[i * len(configs) // count] for i in range(count)]
    values = dict(pair.split("=") for pair in wanted.split(","))

    def matches(config: Any) -> bool:
        own = {name: spelling_of(value) for name, value in config.all_kwargs().items()}
        return all(own.get(name, value) == value for name, value in values.items())

    if chosen := list(filter(matches, configs)):
        return chosen
    name = _name_of(tuner)
    reason = "it has no such config, so its first one ran"
    report_unchecked(f"kernel {name} with {wanted}", reason, "change --autotune", kernel=name)
    return configs[:1]


def _run_once(launch: Callable[[], object], *_arguments: object, **_options: object) -> list[float]:
    """Time means nothing on the cpu device, so each config runs once and the first one wins."""
    launch()
    return [1.0, 1.0, 1.0]


def _ignore_stored_timings(check: Callable[..., bool], /, *arguments: Any, **options: Any) -> bool:
    """Stored timings would make a second run launch only the fastest config."""
    inspect.signature(check).bind(*arguments, **options).arguments["bench_fn"]()
    return False


def _overrides_for(kernel: Any) -> dict[str, Any]:
    """What `Case.autotune` drew for any layer of this kernel."""
    function = _function_of(kernel)
    drawn = running.case.launch_overrides.values() if running.case else ()
    return {
        name: value
        for named, values in drawn
        if function in _layers_of(named)
        for name, value in values.items()
    }


def _run_with_overrides(
    run: Callable[..., Any], kernel: Any, /, *arguments: Any, **options: Any
) -> Any:
    positional = list(arguments)
    for name, value in _overrides_for(kernel).items():
        if name in kernel.arg_names[: len(positional)]:
            positional[kernel.arg_names.index(name)] = value
        else:
            options[name] = value
    if _overrides_for(kernel):
        engine.call("note_tuning", kernel=_name_of(kernel), was_launched=True)
    return run(kernel, *positional, **options)


def _without(config: Any, names: Iterable[str]) -> Any:
    rest = copy.copy(config)
    rest.kwargs = dict(config.kwargs)
    for name in names:
        rest.kwargs.pop(name, None)
        if name in _OPTIONS:
            setattr(rest, name, None)
    return rest


def _spelling_of_config(config: Any) -> str:
    """Names a config by its values, so that a crash file survives an edit of the list."""
    settings = config.all_kwargs().items()
    shown = [pair for pair in settings if pair != ("num_ctas", 1)]
    return "/".join(f"{name}:{spelling_of(value)}" for name, value in shown)


def _run_drawn_config(
    run: Callable[..., Any], tuner: Any, /, *arguments: Any, **options: Any
) -> Any:
    all_configs = tuner.configs
    tuner.nargs = dict(zip(tuner.arg_names, arguments, strict=False))
    overridden = _overrides_for(tuner)
    usable = (_without(config, overridden) for config in tuner.prune_configs(options))
    tuner.configs = [_choose(tuner, {_spelling_of_config(one): one for one in usable})]
    try:
        return run(tuner, *arguments, **options)
    finally:
        tuner.configs = all_configs


def _choose(tuner: Any, configs: dict[str, Any]) -> Any:
    """A case draws one config per kernel. A launch that prunes that config gets the first one."""
    case, first = running.case, next(iter(configs.values()))
    if case is None or len(configs) == 1:
        return first
    if id(tuner) not in case.chosen_configs:
        axis = f"{_name_of(tuner)}.config"
        while axis in case.drawn_axes:  # another kernel of that name
            axis += "+"
        case.chosen_configs[id(tuner)] = case.draw_choice(axis, configs)
    return configs.get(case.chosen_configs[id(tuner)], first)
