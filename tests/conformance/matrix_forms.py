"""The matrix instructions. Their operands are small integers, so every sum is exact, and the
answers pin down each fragment layout and descriptor mode."""

import itertools

from form import Form, warpgroup

BITS = {"b1": 1, "s4": 4, "u4": 4, "s8": 8, "u8": 8, "e4m3": 8, "e5m2": 8, "f16": 16, "bf16": 16}
BITS |= {"tf32": 32, "f32": 32, "s32": 32, "f64": 64}
NO_SWIZZLE, SWIZZLE_128, SWIZZLE_64, SWIZZLE_32 = range(4)


def _kind(element: str) -> str:
    if element[0] in "su" or element == "b1":
        return "noise"
    return "small_f32" if element == "tf32" else f"small_{element}"


def _registers(element: str, elements_per_warp: int) -> int:
    return elements_per_warp * BITS[element] // 32 // max(BITS[element], 32)


def _fragment(element: str, elements_per_warp: int) -> str:
    return f"{_kind(element)}*{_registers(element, elements_per_warp)}"


def load_and_store() -> list[Form]:
    # Rows 48 bytes apart, and each warp in its own part of the tile.
    row = "mad.lo.u32 %scratch, %thread, 48, %tile"
    read_back = "bar.warp.sync -1; ld.shared.v4.b32 >b32*4, [%scratch]"
    forms = warpgroup("movmatrix.sync.aligned.m8n8.trans.b16 >b32, <noise")
    for n in (1, 2, 4):
        shape = f"sync.aligned.m8n8.x{n}(,.trans).shared.b16"
        forms += warpgroup(f"{row}; ldmatrix.{shape} >b32*{n}, [%scratch+16]", "noise")
        forms += warpgroup(f"{row}; stmatrix.{shape} [%scratch], <noise*{n}; {read_back}", "noise")
    return forms


def _mma(opcode: str, shape: tuple[int, int], types: str, suffix: str = "") -> list[Form]:
    m, k = shape
    d, a, b, c = types.split(".")[:4]
    a_elements = m * k // 2 if ".sp" in opcode else m * k
    saturation = "(,.satfinite)" if a[0] in "su" else ""
    # Integer accumulators take edge values, so that some sums overflow.
    addend = f"b32*{_registers(c, m * 8)}" if c == "s32" else _fragment(c, m * 8)
    return warpgroup(
        f"{opcode}.sync.aligned.m{m}n8k{k}.row.col{saturation}.{types} >{_fragment(d, m * 8)}, "
        f"<{_fragment(a, a_elements)}, <{_fragment(b, 8 * k)}, <{addend}{suffix}"
    )


def mma() -> list[Form]:
    shapes = {
        "f32.f16.f16.f32 f16.f16.f16.f16 f32.bf16.bf16.f32": [(16, 8), (16, 16)],
        "f32.tf32.tf32.f32": [(16, 4), (16, 8)],
        "f64.f64.f64.f64": [(8, 4), (16, 4), (16, 8), (16, 16)],
        "f32.e4m3.e4m3.f32 f32.e5m2.e4m3.f32 f16.e4m3.e5m2.f16": [(16, 16), (16, 32)],
        "s32.s8.s8.s32 s32.u8.s8.s32 s32.u8.u8.s32": [(8, 16), (16, 16), (16, 32)],
        "s32.s4.s4.s32 s32.s4.u4.s32": [(8, 32), (16, 32), (16, 64)],
        "s32.b1.b1.s32.and.popc s32.b1.b1.s32.xor.popc": [(8, 128), (16, 128), (16, 256)],
    }
    forms = []
    for type_lists, sizes in shapes.items():
        for types, shape in itertools.product(type_lists.split(), sizes):
            forms += _mma("mma", shape, types)
    for d, c in (("f16", "f16"), ("f32", "f16"), ("f32", "f32")):
        forms += warpgroup(
            f"mma.sync.aligned.m8n8k4.(row,col).(row,col).{d}.f16.f16.{c} "
            f">{_fragment(d, 256)}, <small_f16*2, <small_f16*2, <{_fragment(c, 256)}"
        )
    return forms


def sparse_mma() -> list[Form]:
    depths = {
        "f32.f16.f16.f32 f16.f16.f16.f16 f32.bf16.bf16.f32": {16: "(0,1,2,3)", 32: "(0,1)"},
        "f32.tf32.tf32.f32": {8: "(0,1,2,3)", 16: "(0,1)"},
        "s32.s8.u8.s32": {32: "(0,1)", 64: "0"},
        "f32.e4m3.e5m2.f32": {64: "0"},
        "s32.s4.u4.s32": {64: "(0,1)", 128: "0"},
    }
    forms = []
    for type_lists, selectors in depths.items():
        for types, k in itertools.product(type_lists.split(), selectors):
            metadata = "one_of_two" if "tf32" in types else "two_of_four"
            suffix = f", <{metadata}, {selectors[k]}"
            forms += _mma("mma.sp::ordered_metadata", (16, k), types, suffix)
    return forms + _mma("mma.sp", (16, 32), "f32.f16.f16.f32", ", <two_of_four, 0")


def _wmma_registers(element: str, elements_per_warp: int) -> int:
    return 8 if element == "f16" else _registers(element, elements_per_warp)


def _wmma_product(shape: tuple[int, int, int], element: str, accumulator: str) -> list[Form]:
    m, n, k = shape
    name, is_sub_byte = f"m{m}n{n}k{k}", BITS[element] < 8
    stride = 256 if is_sub_byte else 48
    layouts = [("row", "col")] if is_sub_byte else itertools.product(("row", "col"), repeat=2)
    factors = "" if element == "f16" else f".{element}.{element}"
    opcode = "wmma.mma.(xor,and).popc" if element == "b1" else "wmma.mma"
    a = ", ".join(f"a{i}" for i in range(_wmma_registers(element, m * k)))
    b = ", ".join(f"b{i}" for i in range(_wmma_registers(element, n * k)))
    c = _fragment(accumulator, m * n)
    source = f"{name}.shared.{element}"
    forms = []
    for a_layout, b_layout in layouts:
        forms += warpgroup(
            f".reg .b{max(BITS[element], 32)} {a}, {b}; "
            f"wmma.load.a.sync.aligned.{a_layout}.{source} {{{a}}}, [%tile], {stride}; "
            f"wmma.load.b.sync.aligned.{b_layout}.{source} {{{b}}}, [%tile+8192], {stride}; "
            f"{opcode}.sync.aligned.{a_layout}.{b_layout}.{name}"
            f".{accumulator}{factors}.{accumulator} >{c}, {{{a}}}, {{{b}}}, <{c}",
            _kind(element),
        )
    return forms


def _wmma_moves(shape: tuple[int, int, int], element: str, accumulator: str) -> list[Form]:
    m, n, k = shape
    name = f"m{m}n{n}k{k}.shared"
    forms = []
    for matrix, size, layout in (("a", m * k, "row"), ("b", n * k, "col")):
        layouts = layout if BITS[element] < 8 else "(row,col)"
        count = _wmma_registers(element, size)
        forms += warpgroup(
            f"wmma.load.{matrix}.sync.aligned.{layouts}.{name}.{element} "
            f">b{max(BITS[element], 32)}*{count}, [%tile]",
            "noise",
        )
    c = _fragment(accumulator, m * n)
    own_part = "shr.u32 %scratch, %thread, 5; mad.lo.u32 %scratch, %scratch, 8192, %tile"
    load = f"wmma.load.c.sync.aligned.(row,col).{name}.{accumulator} >{c}, [%scratch], 48"
    store = f"wmma.store.d.sync.aligned.(row,col).{name}.{accumulator} [%scratch], <{c}, 48"
    forms += warpgroup(f"{own_part}; {load}", _kind(accumulator))
    return forms + warpgroup(f"{own_part}; {store}; bar.warp.sync -1; {load}", _kind(accumulator))


def wmma() -> list[Form]:
    common = [(16, 16, 16), (32, 8, 16), (8, 32, 16)]
    families = [
        *itertools.product(common, ["f16"], ["f16", "f32"]),
        *itertools.product(common, ["bf16"], ["f32"]),
        *itertools.product(common, ["s8", "u8"], ["s32"]),
        ((16, 16, 8), "tf32", "f32"),
        ((8, 8, 4), "f64", "f64"),
        ((8, 8, 32), "s4", "s32"),
        ((8, 8, 128), "b1", "s32"),
    ]
    forms = [form for f in families for form in _wmma_product(*f) + _wmma_moves(*f)]
    return list(dict.fromkeys(forms))


def _descriptor(name: str, start: int, swizzle: int, base_offset: int = 0) -> str:
    leading, stride = (128, 512) if swizzle == NO_SWIZZLE else (2048, 1024)
    fields = start >> 4 | leading >> 4 << 16 | stride >> 4 << 32 | base_offset << 49 | swizzle << 62
    return f"add.u64 {name}, %tile_descriptor, {fields:#x}"


def _wgmma(n: int, types: str, operands: str, descriptors: str, sparse: bool = False) -> list[Form]:
    d, _, b = types.split(".")[:3]
    shape = f"m64n{n}k{256 * (1 + sparse) // BITS[b]}"
    return warpgroup(
        f"{descriptors}; wgmma.fence.sync.aligned; "
        f"wgmma.mma_async{'.sp' * sparse}.sync.aligned.{shape}.{types} "
        f"={_fragment(d, 16 * n)}, {operands}; "
        "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0",
        _kind(b),
    )


def _descriptors(swizzle: int, start: int = 0, base_offset: int = 0) -> str:
    a = _descriptor("%a", start, swizzle, base_offset)
    return f"{a}; {_descriptor('%b', 8192 + start, swizzle, base_offset)}"


def wgmma() -> list[Form]:
    plain = _descriptors(SWIZZLE_128)
    forms = []
    for swizzle in range(4):
        both = _descriptors(swizzle)
        forms += _wgmma(80, "f32.f16.f16", "%a, %b, 1, 1, 1, (0,1), (0,1)", both)
        forms += _wgmma(24, "f32.tf32.tf32", "%a, %b, 1, 1, 1", both)
        forms += _wgmma(24, "s32.s8.u8", "%a, %b, 1", both)
        # A step along K, a start in the middle of the pattern, and the same with its base offset.
        for start, base_offset in ((32, 0), (128, 0), (384, 3)):
            moved = _descriptors(swizzle, start, base_offset)
            forms += _wgmma(16, "f32.f16.f16", "%a, %b, 1, 1, 1, (0,1), 0", moved)
    for n in (8, 128, 256):
        forms += _wgmma(n, "f32.f16.f16", "%a, %b, 1, 1, 1, 0, 0", _descriptors(NO_SWIZZLE))
    for types in ("f32.f16.f16", "f16.f16.f16", "f32.bf16.bf16"):
        a = _kind(types.split(".")[1])
        forms += _wgmma(16, types, "%a, %b, (0,1), (1,-1), (1,-1), 0, 0", plain)
        forms += _wgmma(16, types, f"<{a}*4, %b, %is_true, (1,-1), 1, (0,1)", plain)
    for types in ("f32.tf32.tf32", "f32.e4m3.e4m3", "f16.e5m2.e5m2", "f32.e4m3.e5m2"):
        forms += _wgmma(16, types, f"<{_kind(types.split('.')[1])}*4, %b, 1, 1, -1", plain)
    forms += _wgmma(16, "f32.e4m3.e4m3", "%a, %b, 1, 1, 1", plain)
    for types in ("s32.s8.s8", "s32.u8.s8", "s32.u8.u8.satfinite", "s32.b1.b1.and.popc"):
        forms += _wgmma(16, types, "(%a,<noise*4), %b, (0,1)", plain)
    return forms


def sparse_wgmma() -> list[Form]:
    forms = []
    for swizzle in range(4):
        operands = "%a, %b, <two_of_four, 0, 1, 1, 1, 0, (0,1)"
        forms += _wgmma(16, "f32.f16.f16", operands, _descriptors(swizzle), sparse=True)
    for types, operands in (
        ("f32.bf16.bf16", "<small_bf16*4, %b, <two_of_four, (0,1), 1, 1, 1, 0"),
        ("f32.tf32.tf32", "%a, %b, <one_of_two, (0,1), 1, 1, 1"),
        ("f32.e4m3.e4m3", "%a, %b, <two_of_four, 0, 1, 1, 1"),
        ("s32.s8.u8", "(%a,<noise*4), %b, <two_of_four, 0, 1"),
    ):
        forms += _wgmma(16, types, operands, _descriptors(SWIZZLE_128), sparse=True)
    return forms
