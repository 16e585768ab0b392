"""Finds the synchronizing instructions of a compiled harness, and writes copies that change them.

A harness is compiled once, with its PTX uncompressed. A mutant is the same file with that text
edited in place, which spares a compile for each. Only a change to the host's code needs one.
"""

import re
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from changes import CHANGES, STREAM_WAIT, SYNCHRONIZING, TRY_WAIT, Change

# On a GPU, a wait that has lasted this long traps.
WAIT_LIMIT_NS = 500_000_000
# Of the GPU that compute-sanitizer is measured on.
HOPPER = "sm_90a"

# A file's number in the PTX, a line and a column.
Location = tuple[int, int, int]


def arch_of(source: Path) -> str:
    """Hopper, unless the target needs a later arch."""
    needed = re.search(r'TILEFUZZ_NEEDS_ARCH\("(sm_\d{3}\w?)"', source.read_text())
    return needed[1] if needed else HOPPER


@dataclass(frozen=True)
class Harness:
    source: Path
    binary: bytes
    # Where the PTX lies in `binary`.
    start: int
    end: int

    @property
    def target(self) -> str:
        return self.source.stem

    @property
    def lines(self) -> list[str]:
        return self.binary[self.start : self.end].decode().split("\n")

    def write(self, file: Path, lines: list[str], *, bound_waits: bool) -> Path:
        """Writes the harness with other PTX."""
        if bound_waits:
            lines = [bounded(line) for line in lines]
        # Shorter labels make room for longer instructions.
        text = "\n".join(lines).replace("$L__info_string", "$s").encode()
        room = self.end - self.start
        if len(text) > room:
            raise RuntimeError(f"the changed PTX of {self.target} does not fit in place")
        file.write_bytes(self.binary[: self.start] + text.ljust(room) + self.binary[self.end :])
        return file


@dataclass(frozen=True)
class Mutant:
    """One change to one place in the source, in every compile-time point and unrolled copy."""

    harness: Harness
    change: Change
    # The line of the harness's own file that the instruction belongs to, then its callers there.
    source_lines: tuple[int, ...]
    ptx_lines: frozenset[int]

    @property
    def place(self) -> str:
        return f"{self.harness.source.name}:{' from '.join(map(str, self.source_lines))}"

    @property
    def source_text(self) -> str:
        return self.harness.source.read_text().splitlines()[self.source_lines[0] - 1]

    @property
    def name(self) -> str:
        return f"{self.place} {self.change.instruction} {self.change.name}"

    @property
    def lines(self) -> list[str]:
        return [
            self.change.apply(line) if index in self.ptx_lines else line
            for index, line in enumerate(self.harness.lines)
        ]


def compile_harness(source: Path, include_folders: list[Path], folder: Path) -> Harness:
    library = folder / f"{source.stem}.so"
    flags = ["-std=c++17", "-w", "-lineinfo", "--no-compress", "-DTILEFUZZ_CHECKED"]
    code = arch_of(source).replace("sm_", "compute_")
    flags += [f"-gencode=arch={code},code={code}", *(f"-I{one}" for one in include_folders)]
    flags += ["-cudart=shared", "-shared", "-Xcompiler=-fPIC"]
    subprocess.run(["nvcc", *flags, source, "-o", library], check=True)
    binary = library.read_bytes()
    (ptx,) = (m for m in re.finditer(rb"\.version \d[^\0]*", binary) if b".entry" in m[0])
    return Harness(source, binary, *ptx.span())


def bounded(line: str) -> str:
    """Makes a try_wait repeat until it succeeds, or trap. Other waits end once these do."""
    loop = (
        r"{.reg .b64 began,now; .reg .pred late; mov.u64 began,%globaltimer; again: \g<0> "
        rf"mov.u64 now,%globaltimer; sub.s64 now,now,began; setp.gt.s64 late,now,{WAIT_LIMIT_NS}; "
        r"@\1 bra over_now; @late trap; bra again; over_now: }"
    )
    return re.sub(rf"{TRY_WAIT}\S* (\w+),[^;]*;", loop, line)


def with_stacks(lines: list[str]) -> Iterator[tuple[str, list[Location]]]:
    """Each line with the source location that it has, and those that this was inlined at."""
    stacks: dict[Location, list[Location]] = {}
    stack: list[Location] = []
    for line in lines:
        if line.startswith(".loc\t"):
            own, *callers = (
                (int(file), int(row), int(column))
                for file, row, column in re.findall(r"(?<=\s)(\d+) (\d+) (\d+)", line)
            )
            stack = [own, *(outer for at in callers for outer in stacks.get(at, [at]))]
            stacks[own] = stack
        yield line, stack


def mutants_of(harness: Harness) -> list[Mutant]:
    lines = harness.lines
    own_file = rf'\.file\s+(\d+) "{re.escape(str(harness.source))}"'
    (number,) = (int(found[1]) for line in lines if (found := re.match(own_file, line)))
    sites: dict[tuple[tuple[int, ...], int], set[int]] = defaultdict(set)
    for index, (line, stack) in enumerate(with_stacks(lines)):
        if not SYNCHRONIZING.match(re.sub(r"^[{ ]*(@\S+ )?", "", line)):
            continue
        changes = [rank for rank, change in enumerate(CHANGES) if change.applies_to(line)]
        if not changes:
            raise RuntimeError(f"no change in changes.py applies to '{line}' in {harness.target}")
        source_lines = tuple(row for file, row, _ in stack if file == number)
        for rank in changes:
            sites[source_lines, rank].add(index)
    return [
        Mutant(harness, CHANGES[rank], source_lines, frozenset(indices))
        for (source_lines, rank), indices in sorted(sites.items())
    ]


def host_mutants_of(source: Path, include_folders: list[Path], folder: Path) -> list[Mutant]:
    lines = source.read_text().split("\n")
    mutants = []
    for index, line in enumerate(lines):
        if not STREAM_WAIT.applies_to(line.strip()):
            continue
        edited = folder / f"{source.stem}_{index + 1}.cu"
        edited.write_text("\n".join([*lines[:index], "", *lines[index + 1 :]]))
        harness = compile_harness(edited, [*include_folders, source.parent], folder)
        mutants.append(
            Mutant(replace(harness, source=source), STREAM_WAIT, (index + 1,), frozenset())
        )
    return mutants
