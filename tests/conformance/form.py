"""An instruction form: PTX with placeholders where its operands go.

`<f32` is an input, `>f32` an output and `=f32` both; `<f32*4` is a vector of four. The word is a
kind of operand from operands.py. `(a,b)` in a pattern makes one form with `a` and one with `b`.
"""

import itertools
import re
from dataclasses import dataclass

PLACEHOLDER = re.compile(r"([<>=])(\w+)(?:\*(\d+))?")


Results = list[list[int]]  # for each output of a form, its bits in each thread


@dataclass(frozen=True)
class Tolerance:
    """The manual's bound on the error of an approximate instruction."""

    relative: float = 0.0
    absolute: float = 0.0


@dataclass(frozen=True)
class Form:
    code: str
    threads: int = 1024
    tile: str | None = None  # the kind of value that fills the shared array at %tile
    tolerance: Tolerance | None = None

    @property
    def inputs(self) -> list[str]:
        return self._kinds("<=")

    @property
    def outputs(self) -> list[str]:
        return self._kinds(">=")

    def _kinds(self, roles: str) -> list[str]:
        return [
            kind
            for role, kind, count in PLACEHOLDER.findall(self.code)
            if role in roles
            for _ in range(int(count or 1))
        ]


def expand(pattern: str) -> list[str]:
    pieces = re.split(r"\(([^)]*)\)", pattern)
    choices = [piece.split(",") if i % 2 else [piece] for i, piece in enumerate(pieces)]
    return ["".join(choice) for choice in itertools.product(*choices)]


def exact(*patterns: str) -> list[Form]:
    return [Form(code) for pattern in patterns for code in expand(pattern)]


def approximate(pattern: str, relative: float = 0.0, absolute: float = 0.0) -> list[Form]:
    return [Form(code, tolerance=Tolerance(relative, absolute)) for code in expand(pattern)]


def warpgroup(pattern: str, tile: str | None = None) -> list[Form]:
    return [Form(code, threads=128, tile=tile) for code in expand(pattern)]
