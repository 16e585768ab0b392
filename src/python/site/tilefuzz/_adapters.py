"""What changes in PyTorch and Triton under tilefuzz, and when."""

import os
import sys

from tilefuzz._import_hooks import when_imported


def is_worker() -> bool:
    """Whether this process runs a harness, rather than a program under `tilefuzz run`."""
    return _is_worker


def on_cpu_device() -> bool:
    return os.environ["TILEFUZZ_DEVICE"] == "cpu"


def adapt_for_any_program() -> None:
    # Its own launcher would bypass what is changed in Triton's.
    os.environ.setdefault("TORCHINDUCTOR_USE_STATIC_CUDA_LAUNCHER", "0")
    # Triton's interpreter launches no kernel, so nothing would be checked.
    os.environ.pop("TRITON_INTERPRET", None)
    when_imported("triton.knobs", _keep_interpreter_off)
    when_imported("torch", _adapt_torch)
    when_imported("triton", _adapt_triton)


def adapt_for_harness() -> None:
    global _is_worker
    _is_worker = True
    os.environ.setdefault("TORCHINDUCTOR_COMPILE_THREADS", "1")


def _keep_interpreter_off() -> None:
    """Also where the program sets the variable itself."""
    sys.modules["triton.knobs"].runtime.interpret = False


def _adapt_torch() -> None:
    from tilefuzz._torch import setup

    setup.adapt()


def _adapt_triton() -> None:
    from tilefuzz._triton import setup

    setup.adapt()


_is_worker = False
