"""Runs families of forms through whichever libcuda the process finds, a real one or the stand-in.

    python3 run_forms.py FOLDER [FAMILY...]

writes FOLDER/FAMILY.json: for each form, one list of values per output.
"""

import argparse
import array
import ctypes
import json
from pathlib import Path

from families import FAMILIES
from form import Form, Results
from kernel import BLOCK_THREADS, SLOT_BYTES, TILE_BYTES, kernel_name, module_text
from operands import KINDS, values

BUFFER_BYTES = 1 << 18


class Driver:
    def __init__(self) -> None:
        self.library = ctypes.CDLL("libcuda.so.1")
        context = ctypes.c_void_p()
        self.call("cuInit", 0)
        self.call("cuDevicePrimaryCtxRetain", ctypes.byref(context), 0)
        self.call("cuCtxSetCurrent", context)
        self.inputs, self.outputs, self.contents = (self._allocate() for _ in range(3))

    def call(self, function: str, *arguments: object) -> None:
        status = getattr(self.library, function)(*arguments)
        if status != 0:
            raise RuntimeError(f"{function} failed with CUDA error {status}")

    def load(self, text: str) -> ctypes.c_void_p:
        module = ctypes.c_void_p()
        self.call("cuModuleLoadData", ctypes.byref(module), text.encode())
        return module

    def run(self, module: ctypes.c_void_p, name: str, form: Form) -> Results:
        operands = array.array("Q")
        for position, kind in enumerate(form.inputs):
            operands.extend(values(kind, position, form.threads))
        self._upload(self.inputs, operands.tobytes())
        if form.tile:
            code = "Q" if KINDS[form.tile].bits == 64 else "I"
            words = values(form.tile, 0, TILE_BYTES // array.array(code).itemsize)
            self._upload(self.contents, array.array(code, words).tobytes())
        size_bytes = len(form.outputs) * form.threads * SLOT_BYTES
        self._upload(self.outputs, bytes(size_bytes))
        self._launch(module, name, form.threads // BLOCK_THREADS)
        slots = array.array("Q", self._download(self.outputs, size_bytes)).tolist()
        return [slots[i : i + form.threads] for i in range(0, len(slots), form.threads)]

    def _allocate(self) -> ctypes.c_uint64:
        address = ctypes.c_uint64()
        self.call("cuMemAlloc_v2", ctypes.byref(address), ctypes.c_size_t(BUFFER_BYTES))
        return address

    def _upload(self, address: ctypes.c_uint64, data: bytes) -> None:
        if data:
            self.call("cuMemcpyHtoD_v2", address, data, ctypes.c_size_t(len(data)))

    def _download(self, address: ctypes.c_uint64, size_bytes: int) -> bytes:
        data = ctypes.create_string_buffer(size_bytes)
        self.call("cuMemcpyDtoH_v2", data, address, ctypes.c_size_t(size_bytes))
        return data.raw

    def _launch(self, module: ctypes.c_void_p, name: str, blocks: int) -> None:
        kernel = ctypes.c_void_p()
        self.call("cuModuleGetFunction", ctypes.byref(kernel), module, name.encode())
        buffers = (self.inputs, self.outputs, self.contents)
        arguments = (ctypes.c_void_p * len(buffers))(*map(ctypes.addressof, buffers))
        self.call(
            "cuLaunchKernel", kernel, blocks, 1, 1, BLOCK_THREADS, 1, 1, 0, None, arguments, None
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("families", nargs="*", default=list(FAMILIES))
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    driver = Driver()
    for family in arguments.families:
        forms = FAMILIES[family]()
        module = driver.load(module_text(forms))
        results = {
            form.code: driver.run(module, kernel_name(i), form) for i, form in enumerate(forms)
        }
        (arguments.folder / f"{family}.json").write_text(json.dumps(results))


if __name__ == "__main__":
    main()
