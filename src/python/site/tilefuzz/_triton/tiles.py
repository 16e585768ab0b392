"""Reads from TritonGPU IR which shared-memory allocation each operation is meant to touch."""

import math
import os
import re
from dataclasses import dataclass

_NAME = r"%[\w.$-]+"
_OPERATION = re.compile(rf"\s*(?:(?P<results>{_NAME}[^=(]*) = )?\w+\.(?P<name>\w+)(?P<rest>.*)")
_ALLOCATED_TYPE = re.compile(r"memdesc<((?:\d+x)+)((?:b?f|i)(\d+)\w*), (#\w+)")
_PRODUCTS = frozenset({"warp_group_dot", "tc_gen5_mma", "tc_gen5_mma_scaled"})
_WITH_ONE_TILE = frozenset(
    {
        "local_load",
        "local_store",
        "async_copy_global_to_local",
        "async_tma_copy_global_to_local",
        "async_tma_copy_local_to_global",
        "async_tma_reduce",
    }
)


@dataclass(frozen=True)
class Tile:
    line: int  # of its local_alloc, counted from 1
    size_bytes: int
    name: str


# For a matrix product these are the tiles of A and of B. None stands for one that is not known.
TilesByLine = dict[int, list[Tile | None]]


def source_line_of(operation: str, ir: str) -> tuple[str, int] | None:
    """The innermost file and line in an operation's location, which may lead through aliases."""
    location = operation[operation.rfind(" loc(") :]
    while not (place := re.search(r'"([^"]*)":(\d+):\d+', location)):
        alias = re.search(r"#loc\d*", location)
        definition = alias and re.search(rf"^{alias[0]} = (.*)$", ir, re.MULTILINE)
        if not definition:
            return None
        location = definition[1]
    return place[1], int(place[2])


def tiles_by_line(ir: str) -> TilesByLine:
    # A loop's variable keeps its tile only if every trip hands that same tile on.
    changing: set[tuple[int, int]] = set()
    while True:
        reader = _Reader(ir, changing)
        known_to_change = len(changing)
        for number, line in enumerate(ir.split("\n"), start=1):
            reader.read(number, line)
        if len(changing) == known_to_change:
            return reader.touched


@dataclass
class _Loop:
    line: int
    indent: int
    carried: list[Tile | None]


class _Reader:
    def __init__(self, ir: str, changing: set[tuple[int, int]]) -> None:
        self.touched: TilesByLine = {}
        self._ir = ir
        self._changing = changing  # the line of a loop, and the position of its variable
        self._tile_of: dict[str, Tile | None] = {}
        self._loops: list[_Loop] = []
        self._captured: list[Tile | None] = []  # by the last warp_specialize, for its partitions

    def read(self, number: int, line: str) -> None:
        # Names are reused from region to region, so each definition replaces the one before.
        self._tile_of.update(dict.fromkeys(re.findall(rf"({_NAME})(?::| =)", line)))
        if re.match(r"\s*partition\d+\(", line):
            parameters = re.findall(rf"({_NAME}):", line)
            self._tile_of.update(zip(parameters, self._captured, strict=False))
            return
        operation = _OPERATION.match(line)
        if operation is None:
            return
        name, rest = operation["name"], operation["rest"]
        operands = [self._tile_of.get(value) for value in re.findall(rf"{_NAME}(?:#\d+)?", rest)]
        indent = len(line) - len(line.lstrip())
        result = None
        if name == "local_alloc":
            result = self._allocated_by(number, line)
            self.touched[number] = [result]
        elif name.startswith("memdesc_"):
            result = operands[0]
        elif name in _PRODUCTS:
            self.touched[number] = operands[:2]
        elif name in _WITH_ONE_TILE:
            self.touched[number] = [self._only_or_first(name, operands)]
        elif name == "warp_specialize":
            self._captured = operands
        elif name == "for":
            self._enter_loop(number, indent, rest)
        elif name == "yield":
            self._end_trip(indent, operands)
        elif "memdesc<" in rest:
            self.touched[number] = [None]
        self._tile_of.update(dict.fromkeys(re.findall(_NAME, operation["results"] or ""), result))

    @staticmethod
    def _only_or_first(name: str, operands: list[Tile | None]) -> Tile | None:
        tiles = [tile for tile in operands if tile]
        # The barrier of a TMA load comes second. With just one known, that may be the barrier.
        expected = 2 if name == "async_tma_copy_global_to_local" else 1
        return tiles[0] if len(tiles) == expected else None

    def _allocated_by(self, number: int, line: str) -> Tile | None:
        allocated = _ALLOCATED_TYPE.search(line)
        if allocated is None:
            return None
        shape, element, bits, layout = allocated.groups()
        if re.search(rf"^{layout} = .*(padded_shared|Padded = true)", self._ir, re.MULTILINE):
            return None  # its shape does not give its size
        count = math.prod(int(extent) for extent in shape.split("x")[:-1])
        place = source_line_of(line, self._ir)
        origin = f" of {os.path.basename(place[0])}:{place[1]}" if place else ""
        return Tile(number, count * math.ceil(int(bits) / 8), f"the {shape}{element} tile{origin}")

    def _enter_loop(self, number: int, indent: int, header: str) -> None:
        variables = re.findall(rf"({_NAME}) = ({_NAME}(?:#\d+)?)", header.partition("iter_args")[2])
        if not variables:
            return
        carried = [
            None if (number, position) in self._changing else self._tile_of.get(initial)
            for position, (_, initial) in enumerate(variables)
        ]
        self._tile_of.update(zip((name for name, _ in variables), carried, strict=True))
        self._loops.append(_Loop(number, indent, carried))

    def _end_trip(self, indent: int, handed_on: list[Tile | None]) -> None:
        if not self._loops or indent != self._loops[-1].indent + 2:
            return  # it ends a branch
        loop = self._loops.pop()
        for position, (before, after) in enumerate(zip(loop.carried, handed_on, strict=True)):
            if before is not None and before != after:
                self._changing.add((loop.line, position))
