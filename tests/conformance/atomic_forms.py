"""atom and red. Each thread has 16 bytes of its own, so the order of threads does not matter."""

from form import Form, exact
from kernel import BLOCK_THREADS
from operands import KINDS
from scalar_forms import HALVES

OWN_WORDS = f"""
.shared .align 16 .b8 words[{16 * BLOCK_THREADS}];
.reg .b64 %in_global, %in_shared, %generic_global, %generic_shared, %generic_mixed;
ld.param.u64 %in_global, [contents];
mad.lo.u64 %in_global, %offset, 2, %in_global;
mov.u64 %in_shared, words;
mad.wide.u32 %in_shared, %thread, 16, %in_shared;
cvta.global.u64 %generic_global, %in_global;
cvta.shared.u64 %generic_shared, %in_shared;
selp.b64 %generic_mixed, %generic_shared, %generic_global, %is_odd;
"""

Place = tuple[str, str]  # the state space that an instruction names, and its address

IN_GLOBAL = [(".global", "[%in_global]"), ("", "[%generic_global]")]
EVERYWHERE = [
    *IN_GLOBAL,
    (".shared", "[%in_shared]"),
    ("", "[%generic_shared]"),
    ("", "[%generic_mixed]"),
]


def _between_store_and_load(place: Place, held: str, *patterns: str) -> list[Form]:
    """Memory starts as an input of the kind `held`, and what it ends as is an output."""
    space, word = place
    kind, _, count = held.partition("*")
    suffix = f"{space}{f'.v{count}' if count else ''}.b{KINDS[kind].bits}"
    store, load = f"st{suffix} {word}, <{held}", f"ld{suffix} >{held}, {word}"
    return exact(*(f"{OWN_WORDS}{store}; {pattern}; {load}" for pattern in patterns))


def _reductions(place: Place, operation: str, value: str, held: str | None = None) -> list[Form]:
    space, word = place
    atom = f"atom{space}.{operation} >{value}, {word}, <{value}"
    red = f"red{space}.{operation} {word}, <{value}"
    return _between_store_and_load(place, held or value, atom, red)


def _scalars(place: Place) -> list[Form]:
    forms = _reductions(place, "(add.s32,inc.u32,dec.u32)", "b32")
    for n in (32, 64):
        for operation in (f"add.u{n}", f"(min,max).(u,s){n}", f"(and,or,xor).b{n}"):
            forms += _reductions(place, operation, f"b{n}")
        forms += _reductions(place, f"add.f{n}", f"f{n}")
    for t in HALVES:
        forms += _reductions(place, f"add.noftz.{t}", t)
    return forms


def _swaps(place: Place) -> list[Form]:
    space, word = place
    forms = []
    for b in ("b16", "b32", "b64"):
        forms += _between_store_and_load(place, b, f"atom{space}.cas.{b} >{b}, {word}, <{b}, <{b}")
    for b in ("b32", "b64"):
        forms += _between_store_and_load(place, b, f"atom{space}.exch.{b} (>{b},_), {word}, <{b}")
    before = ".reg .b128 old, x, y; mov.b128 x, <few64*2; mov.b128 y, <b64*2"
    for wide in (f"exch.b128 old, {word}, y", f"cas.b128 old, {word}, x, y"):
        code = f"{before}; atom{space}.{wide}; mov.b128 >b64*2, old"
        forms += _between_store_and_load(place, "few64*2", code)
    return forms


def _vectors(place: Place) -> list[Form]:
    forms = []
    for n in (2, 4):
        forms += _reductions(place, f"add.v{n}.f32", f"f32*{n}")
        for t in HALVES:
            forms += _reductions(place, f"(add,min,max).noftz.v{n}.{t}", f"{t}*{n}")
    for t in ("f16", "bf16"):  # ptxas does not take ld and st of eight halves
        forms += _reductions(place, f"(add,min,max).noftz.v8.{t}", f"{t}*8", held=f"{t}x2*4")
    return forms


def atomic() -> list[Form]:
    forms = [form for place in EVERYWHERE for form in _scalars(place) + _swaps(place)]
    return forms + [form for place in IN_GLOBAL for form in _vectors(place)]
