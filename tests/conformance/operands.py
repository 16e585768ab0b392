"""The kinds of operand, and the values that each takes: edge cases first, then seeded noise.

The values depend only on the kind and on the operand's position, so adding or removing a form
leaves the recorded answers of the others valid.
"""

import functools
import itertools
import math
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass

Draw = Callable[[random.Random], int]


@dataclass(frozen=True)
class FloatFormat:
    exponent_bits: int
    fraction_bits: int

    @property
    def bits(self) -> int:
        return 1 + self.exponent_bits + self.fraction_bits

    @property
    def bias(self) -> int:
        return 2 ** (self.exponent_bits - 1) - 1

    @property
    def sign(self) -> int:
        return 1 << (self.bits - 1)

    @property
    def infinity(self) -> int:
        return self.sign - (1 << self.fraction_bits)

    def encode(self, value: float) -> int:
        """Truncates zero or a number that is normal in this format."""
        if value == 0:
            return 0
        significand, exponent = math.frexp(abs(value))
        fraction = int((2 * significand - 1) * 2**self.fraction_bits)
        return (value < 0) * self.sign | (exponent - 1 + self.bias) << self.fraction_bits | fraction

    def decode(self, bits: int) -> float:
        magnitude = bits % self.sign
        if magnitude >= self.infinity:
            value = math.inf if magnitude == self.infinity else math.nan
        else:
            exponent, fraction = divmod(magnitude, 1 << self.fraction_bits)
            value = (fraction + ((exponent > 0) << self.fraction_bits)) * self.last_place(bits)
        return -value if bits & self.sign else value

    def last_place(self, bits: int) -> float:
        exponent = max(bits % self.sign >> self.fraction_bits, 1)
        return math.ldexp(1, exponent - self.bias - self.fraction_bits)


FORMATS = {
    "e4m3": FloatFormat(4, 3),
    "e5m2": FloatFormat(5, 2),
    "f16": FloatFormat(5, 10),
    "bf16": FloatFormat(8, 7),
    "f32": FloatFormat(8, 23),
    "f64": FloatFormat(11, 52),
}


@dataclass(frozen=True)
class Kind:
    bits: int  # of the register; 1 for a predicate
    draw: Draw
    edges: Sequence[int] = ()
    format: FloatFormat | None = None  # of each float in the register


def _ragged_bits(rng: random.Random, bits: int) -> int:
    """Often ends in a run of zeros or ones, which makes ties and near ties."""
    value, run = rng.getrandbits(bits), (1 << rng.getrandbits(16) % bits) - 1
    return (value, value & ~run, value & ~run, value | run)[rng.getrandbits(2)]


def _pick(rng: random.Random, choices: Sequence[int]) -> int:
    return choices[rng.getrandbits(32) % len(choices)]


def _one_of(choices: Sequence[int], bits: int = 32) -> Kind:
    return Kind(bits, lambda rng: _pick(rng, choices))


def _integer(bits: int) -> Kind:
    def draw(rng: random.Random) -> int:
        value = _ragged_bits(rng, bits) >> rng.getrandbits(1) * _pick(rng, range(bits))
        return (-value if rng.getrandbits(1) else value) % 2**bits

    limits = [2**n + step for n in (7, 8, 15, 23, bits // 2, bits - 1) for step in (-1, 0)]
    edges = [0, 1, 2, 3, -1, -2, -128, -129, -32769, 2 ** (bits - 1) + 1, *limits]
    return Kind(bits, draw, [edge % 2**bits for edge in edges])


def _float(form: FloatFormat) -> Kind:
    top = 2**form.exponent_bits - 2
    # Near 1, and where each narrower format and each integer type runs out.
    centres = (0, 0, 0, 0, 0, 8, 15, 31, 63, 127, -8, -16, -23, -128, -146, top, -top)

    def draw(rng: random.Random) -> int:
        exponent = min(max(form.bias + _pick(rng, centres), 0), top) + _pick(rng, range(-4, 5))
        fields = min(max(exponent, 0), top) << form.fraction_bits
        return rng.getrandbits(1) * form.sign | fields | _ragged_bits(rng, form.fraction_bits)

    one, least_normal = form.encode(1), 1 << form.fraction_bits
    either_sign = [0, 1, least_normal - 1, least_normal, one, form.encode(2.5)]
    either_sign += [form.infinity - 1, form.infinity, form.sign - 1]
    edges = [one - 1, one + 1, form.encode(0.5), form.encode(-1.5), form.infinity + 1]
    edges += either_sign + [edge | form.sign for edge in either_sign]
    return Kind(form.bits, draw, edges, form)


def _packed(element: Kind, bits: int) -> Kind:
    shifts = range(0, bits, element.bits)
    edges = [
        sum(element.edges[(i + 5 * j) % len(element.edges)] << s for j, s in enumerate(shifts))
        for i in range(len(element.edges))
    ]
    return Kind(
        bits, lambda rng: sum(element.draw(rng) << s for s in shifts), edges, element.format
    )


def _small(form: FloatFormat) -> Kind:
    """Sums of their products are exact in every accumulator, in any order."""
    choices = [form.encode(value) for value in range(-3, 4)]
    element = Kind(form.bits, lambda rng: _pick(rng, choices), format=form)
    return _packed(element, max(form.bits, 32))


def _angle(rng: random.Random) -> int:
    return FORMATS["f32"].encode((rng.random() - 0.5) * 4 * math.pi)


def _metadata(groups: Sequence[int]) -> Kind:
    return _packed(_one_of(groups, 4), 32)


KINDS = {
    "pred": _one_of([0, 1], 1),
    **{f"b{bits}": _integer(bits) for bits in (16, 32, 64)},
    **{name: _float(FORMATS[name]) for name in ("f16", "bf16", "f32", "f64")},
    **{f"{name}x2": _packed(_float(FORMATS[name]), 32) for name in ("f16", "bf16")},
    **{f"small_{name}": _small(form) for name, form in FORMATS.items()},
    "noise": Kind(32, lambda rng: rng.getrandbits(32)),
    "count": _one_of([*range(34), *range(0, 68, 3), 63, 64, 255]),
    "wild_count": _one_of([*range(66), 255, 256, 257, 0x10001, 0x80000000, 0xFFFFFFFF]),
    "bit_index": _one_of(range(32)),
    "bit_offset": _one_of([n % 2**32 for n in range(-12, 13)]),
    "segment": _one_of([(32 - w) << 8 | c for w in (2, 4, 8, 16, 32) for c in (0, 5, 31)]),
    "few32": _one_of([0, 1, 7, 0xFFFFFFFF]),
    "few64": _one_of([0, 1, 1 << 32, 2**64 - 1], 64),
    "rare": _one_of([0] * 31 + [1], 1),
    "angle": Kind(32, _angle, [0, 1, 0x80000000, 0x7F800000, 0x7FFFFFFF]),
    "two_of_four": _metadata([b << 2 | a for a, b in itertools.combinations(range(4), 2)]),
    "one_of_two": _metadata([0b0100, 0b1110]),
}


@functools.cache
def values(kind_name: str, position: int, count: int) -> tuple[int, ...]:
    """One value per thread. The first two operands meet in every pair of edge cases."""
    kind = KINDS[kind_name]
    rng = random.Random(f"{kind_name} {position}")
    edges = kind.edges
    if position < 2:
        start = [pair[position] for pair in itertools.product(edges, repeat=2)]
    else:
        start = [_pick(rng, edges) for _ in range(len(edges) ** 2)]
    return tuple(start[:count] + [kind.draw(rng) for _ in range(count - len(start))])
