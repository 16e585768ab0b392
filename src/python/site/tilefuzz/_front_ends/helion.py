"""Adapts Helion. It generates Triton kernels, whose comments name the lines that they came from."""

import os
import sys
from collections.abc import Callable
from typing import Any

from tilefuzz._core import origins
from tilefuzz._core.hooks import compiling, wrap
from tilefuzz._core.process import is_worker, on_cpu_device


def adapt() -> None:
    os.environ.pop("HELION_INTERPRET", None)  # it launches no kernel
    os.environ.pop("HELION_OUTPUT_ORIGIN_LINES", None)
    if on_cpu_device() or is_worker():
        # The search compiles and times hundreds of configs, and time means nothing here.
        os.environ.setdefault("HELION_AUTOTUNE_EFFORT", "none")
    lines = sys.modules["helion._compiler.ast_extension"]._LocationAnnotatingOutputLines
    wrap(lines, "_comments_for_key", _note_file)
    wrap(sys.modules["helion.runtime.kernel"].BoundKernel, "to_triton_code", compiling)


def _note_file(comments: Callable[..., Any], lines: Any, key: Any, /, *arguments: Any) -> Any:
    """The comments give only a file's name."""
    origins.files_by_name[os.path.basename(key[0])] = key[0]
    return comments(lines, key, *arguments)
