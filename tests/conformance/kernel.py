"""Wraps forms in kernels. Operand i of thread t lies at byte 8 * (i * threads + t) of a buffer."""

import re

from form import PLACEHOLDER, Form
from operands import KINDS

BLOCK_THREADS = 128
SLOT_BYTES = 8
TILE_BYTES = 32768

HEADER = ".version 8.7\n.target sm_90a\n.address_size 64\n"

# Besides its placeholders, a form may use any register that is declared here.
PROLOGUE = f"""
.reg .b64 %inputs, %outputs, %offset;
.reg .b32 %thread, %block, %own_half, %scratch;
.reg .pred %is_odd, %is_upper, %is_true;
ld.param.u64 %inputs, [inputs];
ld.param.u64 %outputs, [outputs];
mov.u32 %thread, %tid.x;
mov.u32 %block, %ctaid.x;
mad.lo.u32 %scratch, %block, {BLOCK_THREADS}, %thread;
mul.wide.u32 %offset, %scratch, {SLOT_BYTES};
add.u64 %inputs, %inputs, %offset;
add.u64 %outputs, %outputs, %offset;
and.b32 %scratch, %thread, 1;
setp.ne.u32 %is_odd, %scratch, 0;
and.b32 %scratch, %thread, 16;
setp.ne.u32 %is_upper, %scratch, 0;
selp.b32 %own_half, 0xffff0000, 0xffff, %is_upper;
setp.ne.u64 %is_true, %inputs, 0;
"""

FILL_TILE = f"""
.shared .align 1024 .b8 tile[{TILE_BYTES}];
.reg .b32 %tile, %filled;
.reg .b64 %tile_descriptor, %a, %b, %source, %word;
.reg .pred %more;
mov.u32 %tile, tile;
cvt.u64.u32 %tile_descriptor, %tile;
shr.u64 %tile_descriptor, %tile_descriptor, 4;
ld.param.u64 %source, [contents];
add.u64 %source, %source, %offset;
mul.lo.u32 %filled, %thread, {SLOT_BYTES};
FILL:
ld.global.b64 %word, [%source];
add.u32 %scratch, %tile, %filled;
st.shared.b64 [%scratch], %word;
add.u64 %source, %source, {BLOCK_THREADS * SLOT_BYTES};
add.u32 %filled, %filled, {BLOCK_THREADS * SLOT_BYTES};
setp.lt.u32 %more, %filled, {TILE_BYTES};
@%more bra FILL;
fence.proxy.async;
bar.sync 0;
"""


class _Operands:
    """Gives each placeholder registers, and collects the code that fills and stores them."""

    def __init__(self, threads: int) -> None:
        self.step_bytes = threads * SLOT_BYTES
        self.registers = self.inputs = self.outputs = 0
        self.before: list[str] = []
        self.after: list[str] = []

    def replace(self, placeholder: re.Match[str]) -> str:
        role, kind, count = placeholder.groups()
        names = ", ".join(self._add(role, KINDS[kind].bits) for _ in range(int(count or 1)))
        return f"{{{names}}}" if count else names

    def _add(self, role: str, bits: int) -> str:
        name, type_name = f"%v{self.registers}", "pred" if bits == 1 else f"b{bits}"
        self.registers += 1
        self.before.append(f".reg .{type_name} {name};")
        if role == ">":
            self.before.append(f"mov.{type_name} {name}, 0;")
        else:
            self._load(name, bits)
        if role != "<":
            self._store(name, bits)
        return name

    def _load(self, name: str, bits: int) -> None:
        slot = f"[%inputs+{self.inputs * self.step_bytes}]"
        self.inputs += 1
        if bits == 1:
            self.before.append(f"ld.global.b32 %scratch, {slot}; setp.ne.b32 {name}, %scratch, 0;")
        else:
            self.before.append(f"ld.global.b{bits} {name}, {slot};")

    def _store(self, name: str, bits: int) -> None:
        slot = f"[%outputs+{self.outputs * self.step_bytes}]"
        self.outputs += 1
        if bits == 1:
            self.after.append(f"selp.b32 %scratch, 1, 0, {name}; st.global.b32 {slot}, %scratch;")
        else:
            self.after.append(f"st.global.b{bits} {slot}, {name};")


def kernel_name(index: int) -> str:
    return f"form_{index}"


def _kernel(index: int, form: Form) -> str:
    operands = _Operands(form.threads)
    code = PLACEHOLDER.sub(operands.replace, form.code)
    parameters = ".param .u64 inputs, .param .u64 outputs, .param .u64 contents"
    start = [f".visible .entry {kernel_name(index)}({parameters}) {{", PROLOGUE]
    if form.tile:
        start.append(FILL_TILE)
    return "\n".join([*start, *operands.before, f"{code};", *operands.after, "ret;", "}", ""])


def module_text(forms: list[Form]) -> str:
    return HEADER + "".join(_kernel(index, form) for index, form in enumerate(forms))
