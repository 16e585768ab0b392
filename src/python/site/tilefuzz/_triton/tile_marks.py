"""Marks shared-memory accesses in PTX as tilefuzz::bounded would, each with its own tile."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from tilefuzz._triton.tiles import Tile, TilesByLine

_ACCESS = re.compile(
    r"\b(?:(?:ld|st)\.shared|ldmatrix|stmatrix|cp\.async\.c[ag]|cp\.(?:reduce\.)?async\.bulk\.tensor)"
    r"[^;]*?\[\s*(?P<address>%r\d+|global_smem)\s*[+\]]"
)
# D, and sometimes A, lie in registers or in tensor memory.
_NO_DESCRIPTOR = r"\{[^}]*\}|\[[^]]*\]"
_PRODUCT = re.compile(
    rf"\b(?:wgmma\.mma_async|tcgen05\.mma)\S*\s+(?:{_NO_DESCRIPTOR}),"
    rf"\s*({_NO_DESCRIPTOR}|%rd\d+),\s*(%rd\d+)"
)
# These can reach a tile, whether or not they are of a form that can be marked.
_ANY_ACCESS = re.compile(
    r"\b(?:(?:ld|st|atom|red)\.\S*shared|ldmatrix|stmatrix|cp\.\S*async\.\S*shared"
    r"|wgmma\.mma_async|tcgen05\.(?:mma|cp))"
)
_NO_INSTRUCTION = ("//", ".", "$L__")


@dataclass(frozen=True)
class MarkedPtx:
    text: str
    fallback_sites: int  # accesses that may touch a tile, and are bounded only by the whole array


def instructions_in(ptx: str) -> Iterator[tuple[int, int, str]]:
    """Each line of code: its index, the source line that .loc gives it, and its text."""
    source_line, is_in_asm = 0, False
    for index, line in enumerate(ptx.partition("\t.section")[0].split("\n")):
        text = line.partition("//")[0].strip()
        if marker := re.search(r"// (begin|end) inline asm", line):
            is_in_asm = marker[1] == "begin"
        # Within an asm, recent LLVM counts the lines of its string as lines of the source.
        if not is_in_asm and (location := re.match(r"\.loc\s+\d+ (\d+)", text)):
            source_line = int(location[1])
        elif text and not text.startswith(_NO_INSTRUCTION):
            yield index, source_line, text


def without_marks(ptx: str) -> MarkedPtx:
    return MarkedPtx(ptx, sum(bool(_ANY_ACCESS.search(code)) for *_, code in instructions_in(ptx)))


def with_marks(
    ptx: str, ir_lines: list[int], tiles: TilesByLine, offsets: Mapping[int, int]
) -> MarkedPtx:
    """`ir_lines` has a line of the IR for each instruction; `offsets` go by the lines of tiles."""
    lines = ptx.split("\n")
    used: dict[Tile, None] = {}
    fallback_sites = 0
    for (index, _, code), ir_line in zip(instructions_in(ptx), ir_lines, strict=True):
        touched = [one if one and one.line in offsets else None for one in tiles.get(ir_line, [])]
        marked = _marked(lines[index], touched) if any(touched) else lines[index]
        may_touch_tile = (touched or ir_line == 0) and _ANY_ACCESS.search(code)
        if may_touch_tile and not _is_fully_marked(lines[index], marked, touched):
            fallback_sites += 1
        if marked != lines[index]:
            used.update(dict.fromkeys(filter(None, touched)))
            lines[index] = marked
    prologue = "".join(_prologue_for(tile, offsets[tile.line]) for tile in used)
    names = "".join(map(_name_of, used))
    head, entry, body = "\n".join(lines).partition(".visible .entry")
    signature, brace, code = body.partition("\n{\n")
    text = head + names + entry + signature + brace + _TEMPORARIES + prologue + code
    return MarkedPtx(text, fallback_sites)


def _is_fully_marked(line: str, marked: str, touched: list[Tile | None]) -> bool:
    if product := _PRODUCT.search(line):
        descriptors = sum(operand.startswith("%") for operand in product.groups())
        return sum(f"%tile_descriptor{i}" in marked for i in range(len(touched))) == descriptors
    return marked != line


_TEMPORARIES = ".reg .b32 %tile_address;\n.reg .b64 %tile_descriptor<2>;\n"


def _name_of(tile: Tile) -> str:
    name = [*tile.name.encode(), 0]
    return f".global .b8 $tile_name{tile.line}[{len(name)}] = {{{', '.join(map(str, name))}}};\n"


def _prologue_for(tile: Tile, offset_bytes: int) -> str:
    """Each pair of registers holds one address twice: plain, and derived from the bounded range."""
    n = tile.line
    return f"""\
.reg .b64 tilefuzz_bounded_name_{n}, tilefuzz_bounded_size_{n}, tilefuzz_bounded_base_{n};
.reg .b64 %tile_generic_{n}_, %tile_plain_wide_{n}_, %tile_bound_wide_{n}_;
.reg .b32 %tile_plain_{n}_, %tile_bound_{n}_;
mov.u64 %tile_plain_wide_{n}_, global_smem;
add.s64 %tile_plain_wide_{n}_, %tile_plain_wide_{n}_, {offset_bytes};
cvta.shared.u64 %tile_generic_{n}_, %tile_plain_wide_{n}_;
mov.u64 tilefuzz_bounded_name_{n}, $tile_name{n};
mov.b64 tilefuzz_bounded_size_{n}, {tile.size_bytes};
mov.b64 tilefuzz_bounded_base_{n}, %tile_generic_{n}_;
cvta.to.shared.u64 %tile_bound_wide_{n}_, tilefuzz_bounded_base_{n};
cvt.u32.u64 %tile_plain_{n}_, %tile_plain_wide_{n}_;
cvt.u32.u64 %tile_bound_{n}_, %tile_bound_wide_{n}_;
shr.u64 %tile_plain_wide_{n}_, %tile_plain_wide_{n}_, 4;
shr.u64 %tile_bound_wide_{n}_, %tile_bound_wide_{n}_, 4;
"""


def _marked(line: str, touched: list[Tile | None]) -> str:
    """Taking the plain address away and adding the bound one changes an origin, and no value."""
    if product := _PRODUCT.search(line):
        before = ""
        for i, tile in reversed(list(enumerate(touched))):
            if tile is None or not product[i + 1].startswith("%"):
                continue
            register = f"%tile_descriptor{i}"
            before += f"sub.s64 {register}, {product[i + 1]}, %tile_plain_wide_{tile.line}_;\n"
            before += f"add.s64 {register}, {register}, %tile_bound_wide_{tile.line}_;\n"
            line = line[: product.start(i + 1)] + register + line[product.end(i + 1) :]
        return before + line
    access, tile = _ACCESS.search(line), touched[0]
    if access is None or tile is None or len(touched) != 1 or line.count(";") != 1:
        return line
    return (
        f"mov.b32 %tile_address, {access['address']};\n"
        f"sub.s32 %tile_address, %tile_address, %tile_plain_{tile.line}_;\n"
        f"add.s32 %tile_address, %tile_address, %tile_bound_{tile.line}_;\n"
        f"{line[: access.start('address')]}%tile_address{line[access.end('address') :]}"
    )
