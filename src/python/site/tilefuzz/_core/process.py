"""What kind of process this is, and on which device it runs."""

import os
from pathlib import Path

# Read once, since a program may empty its environment.
_DEVICE = os.environ.get("TILEFUZZ_DEVICE", "")
_CACHE = os.environ.get("TILEFUZZ_DEVICE_CACHE", "")

_is_worker = False


def become_worker() -> None:
    global _is_worker
    _is_worker = True


def is_worker() -> bool:
    """Whether this process runs a harness, rather than a program under `tilefuzz run`."""
    return _is_worker


def on_cpu_device() -> bool:
    return _DEVICE == "cpu"


def is_instrumented() -> bool:
    """A sweep also runs cases without instrumentation, to test what ptxas made of them."""
    return _DEVICE in ("cpu", "gpu")


def cache_folder(name: str) -> Path:
    """It exists, and only runs on this kind of device use it."""
    folder = Path(_CACHE, name)
    folder.mkdir(parents=True, exist_ok=True)
    return folder
