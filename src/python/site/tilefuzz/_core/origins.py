"""Finds the line that the user wrote for each line of generated or embedded source."""

import ast
import difflib
import functools
import linecache
import re
from collections.abc import Iterable
from typing import NamedTuple

# A file and a line in it, by the line of the generated source. Lines count from 1.
Origins = dict[int, tuple[str, int]]

# What follows "src" comes from that one line, and what follows "copy" from that line onwards.
_MARK = re.compile(r"\s*# (src|copy)\[(.+):(\d+)(?:-\d+)?\]")

_PLACEHOLDER = re.compile(r"%(?:\(\w+\))?[sdf]|\$\w+|\$?\{\w*\}")
_LEAST_FIXED_CHARACTERS = 12

# For the marks that give only a file's name.
files_by_name: dict[str, str] = {}


class _Literal(NamedTuple):
    file: str
    first_line: int
    last_line: int
    lines: list[str]


def copy_mark(file: str, line: int) -> str:
    return f"# copy[{file}:{line}]"


def origins_by_marks(lines: Iterable[str]) -> Origins:
    origins: Origins = {}
    file, line, step, follows_mark = "", 0, 0, False
    for number, text in enumerate(lines, start=1):
        mark = _MARK.match(text)
        if mark and not follows_mark:  # the rest of a run quotes further lines of the statement
            file, line = files_by_name.get(mark[2], mark[2]), int(mark[3])
            step = mark[1] == "copy"
        elif not mark and file:
            origins[number] = file, line
            line += step
        follows_mark = mark is not None
    return origins


def origins_in_literals(source: str, files: Iterable[str]) -> Origins:
    """For C++ that these Python files hold in strings, as it is or as a template."""
    lines = [_normalized(line) for line in source.split("\n")]
    present = set(lines)

    def counts(literal: _Literal) -> tuple[int, int]:
        code = set(filter(_is_code, literal.lines))
        return len(code & present), -len(code - present)

    origins: Origins = {}
    # Kernels resemble each other, so the one that matches most, and differs least, comes first.
    literals = (_filled_in(literal, lines) for file in files for literal in _literals_in(file))
    for literal in sorted(literals, key=counts, reverse=True):
        found, minus_missing = counts(literal)
        if found and found + minus_missing >= 0:
            origins = _aligned(literal, lines) | origins
    return origins


def with_line_directives(source: str, own_file: str, origins: Origins) -> str:
    """`own_file` holds the source as it is, for the lines that have no origin."""
    result, expected = [""], ("", 0)
    for number, text in enumerate(source.split("\n"), start=1):
        place = origins.get(number, (own_file, number))
        if place != expected and not result[-1].endswith("\\"):
            quoted = place[0].replace("\\", "\\\\").replace('"', '\\"')
            result.append(f'#line {place[1]} "{quoted}"')
            expected = place
        result.append(text)
        expected = expected[0], expected[1] + 1
    return "\n".join(result[1:])


def _normalized(line: str) -> str:
    return line.strip().rstrip(";")


def _is_code(line: str) -> bool:
    return "=" in line or "(" in line


@functools.cache
def _literals_in(file: str) -> list[_Literal]:
    try:
        nodes = list(ast.walk(ast.parse("".join(linecache.getlines(file)))))
    except SyntaxError:
        return []
    parts = {id(part) for node in nodes if isinstance(node, ast.JoinedStr) for part in node.values}
    literals = []
    for node in nodes:
        if isinstance(node, ast.expr) and id(node) not in parts and (text := _text_of(node)):
            lines = [_normalized(line) for line in text.split("\n")]
            last = node.end_lineno or node.lineno
            # A backslash after the opening quotes takes the first line break away.
            is_continued = linecache.getline(file, node.lineno).endswith(('"\\\n', "'\\\n"))
            literals.append(_Literal(file, node.lineno + is_continued, last, lines))
    return literals


def _text_of(node: ast.expr) -> str:
    if isinstance(node, ast.JoinedStr):
        return "".join(_text_of(part) or "%s" for part in node.values)
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""


def _filled_in(literal: _Literal, lines: list[str]) -> _Literal:
    """Replaces each line of a template by the line of the source that it has become."""

    def filled(line: str) -> str:
        parts = _PLACEHOLDER.split(line)
        if len(parts) == 1 or len("".join(parts)) < _LEAST_FIXED_CHARACTERS or not _is_code(line):
            return line
        pattern = ".*".join(map(re.escape, parts))
        return next(filter(re.compile(pattern).fullmatch, lines), line)

    return literal._replace(lines=list(map(filled, literal.lines)))


def _aligned(literal: _Literal, lines: list[str]) -> Origins:
    """A line that differs counts too, if it stands in the same place."""
    matcher = difflib.SequenceMatcher(None, literal.lines, lines, autojunk=False)
    origins: Origins = {}
    for _, start, end, other_start, other_end in matcher.get_opcodes():
        count = min(end - start, other_end - other_start)
        if start == 0:  # what comes first in the source may be the library's
            start, other_start = end - count, other_end - count
        for i in range(count):
            line = min(literal.first_line + start + i, literal.last_line)
            origins[other_start + i + 1] = literal.file, line
    return origins
