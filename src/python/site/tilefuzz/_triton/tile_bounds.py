"""Gives each of a kernel's shared-memory allocations bounds of its own.

In PTX they are one array, and the IR does not say which instructions an operation became. So the
IR is lowered a second time with its own lines as source lines. If that gives the same code, its
line information ties each instruction to an operation, and so to a tile.
"""

import contextlib
import re
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest import mock

from triton._C.libtriton import ir, nvidia
from triton.compiler import make_backend

from tilefuzz._triton.tile_marks import MarkedPtx, instructions_in, with_marks, without_marks
from tilefuzz._triton.tiles import source_line_of, tiles_by_line

_LOCATION = re.compile(
    r'^#loc.*$| loc\((?:"[^"]*"|[^()"]|\((?:"[^"]*"|[^()"])*\))*\)', re.MULTILINE
)
# LLVM drops the line of an access that it hoists, which then seems to belong to its neighbour.
_ACCESS_WITHOUT_LINE = re.compile(r"^(?!.*!dbg).* (?:load|store) .*addrspace\(3\)", re.MULTILINE)


def ptx_with_tile_bounds(kernel: Any) -> MarkedPtx:
    """The kernel's own PTX, unchanged where its shape keeps its tiles from being told apart.

    Raises where the compiler is not as this module expects it.
    """
    ptx, text = str(kernel.asm["ptx"]), str(kernel.asm["ttgir"])
    if "local_alloc" not in text:
        return MarkedPtx(ptx, 0)
    # Offsets in a called function count from its frame, and a cluster splits a tile among blocks.
    if text.count("tt.func ") > 1 or kernel.metadata.num_ctas > 1:
        return without_marks(ptx)
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "kernel.ttgir")
        file.write_text(_LOCATION.sub("", text))
        lowering = _Lowering(kernel, file)
        offsets = lowering.offsets()
        llvm_ir, relowered_ptx = lowering.run()
    relowered = list(instructions_in(relowered_ptx))
    if not offsets:
        raise LookupError("the compiler gave no tile an offset")
    if not any(line for _, line, _ in relowered):
        raise LookupError("the compiler gave no line information")
    is_same_code = [code for *_, code in relowered] == [code for *_, code in instructions_in(ptx)]
    if not is_same_code or _ACCESS_WITHOUT_LINE.search(llvm_ir):
        return without_marks(ptx)
    return with_marks(ptx, [line for _, line, _ in relowered], tiles_by_line(text), offsets)


class _Allocated(Exception):
    pass


class _Lowering:
    def __init__(self, kernel: Any, file: Path) -> None:
        self._file = file
        self._metadata = {  # it has been through JSON
            name: tuple(value) if isinstance(value, list) else value
            for name, value in kernel.metadata._asdict().items()
        }
        # Warp specialization adds its own warps to those that the kernel was compiled for.
        if warps := re.search(r'num-warps" = (\d+)', file.read_text()):
            self._metadata["num_warps"] = int(warps[1])
        self._backend = make_backend(kernel.metadata.target)
        self._stages: dict[str, Callable[[Any, dict[str, Any]], str]] = {}
        language = [kernel.src.language] if hasattr(kernel.src, "language") else []
        options = self._backend.parse_options(dict(self._metadata))
        self._backend.add_stages(self._stages, options, *language)

    def run(self) -> tuple[str, str]:
        """The LLVM IR and the PTX."""
        llvm_ir = self._stages["llir"](self._parse(), dict(self._metadata))
        return llvm_ir, self._stages["ptx"](llvm_ir, dict(self._metadata))

    def offsets(self) -> dict[int, int]:
        """By the line of each local_alloc. They show only between two passes of one stage."""
        module, thread = self._parse(), threading.current_thread()
        add_conversion = nvidia.passes.ttgpuir.add_to_llvmir

        def run_passes_so_far(passes: Any, *arguments: object, **options: object) -> None:
            if threading.current_thread() is not thread:
                add_conversion(passes, *arguments, **options)
                return
            try:
                passes.run(module, "allocate")
            except TypeError:  # before Triton 3.6
                passes.run(module)
            raise _Allocated

        with (
            mock.patch.object(nvidia.passes.ttgpuir, "add_to_llvmir", run_passes_so_far),
            contextlib.suppress(_Allocated),
        ):
            self._stages["llir"](module, dict(self._metadata))
        text = str(module)
        return {
            place[1]: int(allocation[1])
            for allocation in re.finditer(r"local_alloc .*allocation\.offset = (\d+).*", text)
            if (place := source_line_of(allocation[0], text))
        }

    def _parse(self) -> Any:
        context = ir.context()
        ir.load_dialects(context)
        self._backend.load_dialects(context)
        module = ir.parse_mlir_module(str(self._file), context)
        module.context = context
        return module
