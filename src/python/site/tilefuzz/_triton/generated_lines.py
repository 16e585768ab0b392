"""Gives the kernels that torch.compile and Helion write into a file the lines of the user's own."""

import linecache
import re

from tilefuzz._core.origins import origins_by_marks

_FILE = re.compile(r'^\s*\.file\s+(\d+)\s+"([^"]*)".*$', re.MULTILINE)
_POSITION = re.compile(r"(\.loc\s+|inlined_at\s+)(\d+) (\d+)")


def with_original_lines(ptx: str) -> str:
    files = {int(number): file for number, file in _FILE.findall(ptx)}
    origins = {number: origins_by_marks(linecache.getlines(file)) for number, file in files.items()}
    if not any(origins.values()):
        return ptx
    numbers = {file: number for number, file in files.items()}

    def moved(position: re.Match[str]) -> str:
        origin = origins.get(int(position[2]), {}).get(int(position[3]))
        if origin is None:
            return position[0]
        number = numbers.setdefault(origin[0], max(numbers.values()) + 1)
        return f"{position[1]}{number} {origin[1]}"

    ptx = _POSITION.sub(moved, ptx)
    added = (f'.file {n} "{file}"\n' for file, n in numbers.items() if n not in files)
    return "\n".join([ptx, *added])
