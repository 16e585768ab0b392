"""What the tests run on: the checkout, the program, and perhaps a GPU."""

import ctypes
import functools
import os
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PROGRAM = Path(os.environ.get("TILEFUZZ", ROOT / "build/bin/tilefuzz")).resolve()


@functools.cache
def has_gpu():
    """Asks the driver, so that a fault in tilefuzz's own detection cannot skip the tests."""
    try:
        return ctypes.CDLL("libcuda.so.1").cuInit(0) == 0
    except OSError:
        return False
