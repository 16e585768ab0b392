"""Finds and starts the tilefuzz program that belongs to this package."""

import importlib.util
import os
import signal
import sys
from pathlib import Path


def program() -> Path:
    package = Path(os.path.abspath(__file__)).parent
    # A wheel holds the installed tree; a tree holds the package, in lib/tilefuzz/python.
    in_wheel = package / "_tree/bin/tilefuzz"
    return in_wheel if in_wheel.exists() else package.parents[3] / "bin/tilefuzz"


def environment() -> dict[str, str]:
    """Harnesses run in this Python, and NVIDIA's wheels serve where there is no toolkit."""
    defaults = {"TILEFUZZ_PYTHON": sys.executable}
    nvidia = importlib.util.find_spec("nvidia")
    for folder in (nvidia and nvidia.submodule_search_locations) or ():
        if (nvcc := Path(folder, "cu13/bin/nvcc")).exists():
            defaults["TILEFUZZ_SPARE_NVCC"] = str(nvcc)
    return defaults | dict(os.environ)


def main() -> None:
    # Python ignores these, and the program would inherit that.
    for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored, signal.SIG_DFL)
    os.execve(program(), ["tilefuzz", *sys.argv[1:]], environment())
