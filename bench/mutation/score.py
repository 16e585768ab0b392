#!/usr/bin/env python3
"""Removes or weakens each barrier, wait and fence of the bundled kernels, and fuzzes each mutant.

It prints Markdown, and fails unless each mutant is either caught or known to be harmless. With
--gpu, which needs compute capability 9.0, it also runs them under compute-sanitizer.
"""

import argparse
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterable
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from harmless import why_harmless
from mutants import HOPPER, Harness, Mutant, arch_of, compile_harness, host_mutants_of, mutants_of
from trials import SANITIZER_TOOLS, Catch, under_sanitizer, under_tilefuzz

ROOT = Path(__file__).resolve().parents[2]
# A wrong result shows that a mutant is faulty, and is no credit to the checkers.
CHECKED_KINDS = ("race", "uninitialized-read", "barrier-misuse", "deadlock")
REPORTED = "yes"
NO_VERDICT = "?"
NOT_RUN = "not run"
SILENT = "-"

# By tool.
Complaints = dict[str, frozenset[str] | None]


@dataclass
class Row:
    mutant: Mutant
    catch: Catch | None
    on_gpu: dict[str, str] = field(default_factory=dict)

    @property
    def is_as_expected(self) -> bool:
        if why_harmless(self.mutant):
            return self.catch is None
        return self.catch is not None and self.catch.kind in CHECKED_KINDS


@dataclass(frozen=True)
class Bench:
    tilefuzz: Path
    bare_replay: Path
    folder: Path

    def library_for(self, name: str, device: str) -> Path:
        return self.folder / f"{re.sub(r'[^a-z0-9]+', '_', name)}_{device}.so"

    def catch(self, name: str, harness: Harness, lines: list[str]) -> Catch | None:
        library = harness.write(self.library_for(name, "cpu"), lines, bound_waits=False)
        return under_tilefuzz(self.tilefuzz, library, arch_of(harness.source), seeds_of(harness))

    def complaints(
        self, name: str, harness: Harness, lines: list[str], rows: list[Row]
    ) -> Complaints:
        """On the cases at which tilefuzz caught these mutants, then the target's other seeds."""
        library = harness.write(self.library_for(name, "gpu"), lines, bound_waits=True)
        caught = [row.catch.case for row in rows if row.catch]
        cases = list(dict.fromkeys(caught + seeds_of(harness)))
        return {
            tool: under_sanitizer(tool, self.bare_replay, library, cases)
            for tool in SANITIZER_TOOLS
        }


def seeds_of(harness: Harness) -> list[Path]:
    return sorted((ROOT / "corpus" / harness.target).glob("*.json"))


def try_on_cpu(bench: Bench, sources: list[Path], pool: Executor) -> list[Row]:
    def mutate(source: Path) -> list[Mutant]:
        includes = [ROOT / "include"]
        harness = compile_harness(source, includes, bench.folder)
        mutants = mutants_of(harness) + host_mutants_of(source, includes, bench.folder)
        if mutants and (catch := bench.catch(harness.target, harness, harness.lines)):
            raise RuntimeError(f"{harness.target} has a finding as it stands: {catch.kind}")
        return mutants

    def try_one(mutant: Mutant) -> Row:
        return Row(mutant, bench.catch(mutant.name, mutant.harness, mutant.lines))

    return list(pool.map(try_one, chain.from_iterable(pool.map(mutate, sources))))


def try_on_gpu(bench: Bench, rows: list[Row], pool: Executor) -> None:
    """A tool gets credit for a complaint that it does not make of the unchanged kernel too."""

    def try_original(harness: Harness) -> Complaints:
        own_rows = [row for row in rows if row.mutant.harness is harness]
        return bench.complaints(harness.target, harness, harness.lines, own_rows)

    def try_one(row: Row) -> None:
        mutant = row.mutant
        if mutant.change.may_hang or arch_of(mutant.harness.source) != HOPPER:
            row.on_gpu = dict.fromkeys(SANITIZER_TOOLS, NOT_RUN)
            return
        for tool, said in bench.complaints(
            mutant.name, mutant.harness, mutant.lines, [row]
        ).items():
            row.on_gpu[tool] = cell_for(said, usual[mutant.harness].result()[tool])

    harnesses = dict.fromkeys(
        row.mutant.harness for row in rows if arch_of(row.mutant.harness.source) == HOPPER
    )
    usual = {harness: pool.submit(try_original, harness) for harness in harnesses}
    list(pool.map(try_one, rows))
    for harness, complaints in usual.items():
        for tool in (tool for tool, said in complaints.result().items() if said):
            print(f"{tool} reports {harness.target} as it stands", file=sys.stderr)


def cell_for(said: frozenset[str] | None, usual: frozenset[str] | None) -> str:
    if said is None or usual is None:
        return NO_VERDICT
    return REPORTED if said - usual else SILENT


def print_row(cells: Iterable[object]) -> None:
    print("| " + " | ".join(map(str, cells)) + " |")


def print_table(rows: list[Row], gpu_columns: tuple[str, ...]) -> None:
    print_row(["Place", "Instruction", "Change", "tilefuzz `cpu`", *gpu_columns])
    print_row(["---"] * (4 + len(gpu_columns)))
    for row in rows:
        change = row.mutant.change
        name = f"{change.name} (harmless)" if why_harmless(row.mutant) else change.name
        verdicts = [row.catch or SILENT, *row.on_gpu.values()]
        print_row([f"`{row.mutant.place}`", f"`{change.instruction}`", name, *verdicts])

    faulty = [row for row in rows if not why_harmless(row.mutant)]
    harmless = [row for row in rows if why_harmless(row.mutant)]
    for title, some in (("Faulty mutants", faulty), ("Harmless mutants", harmless)):
        caught = sum(row.catch is not None and row.catch.kind in CHECKED_KINDS for row in some)
        scores = [f"{caught} of {len(some)}"]
        for column in gpu_columns:
            cells = [row.on_gpu[column] for row in some]
            reported = cells.count(REPORTED)
            scores.append(f"{reported} of {reported + cells.count(SILENT)}")
        print_row([f"**{title} reported**", "", "", *scores])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tilefuzz", type=Path, default=ROOT / "build/bin/tilefuzz")
    parser.add_argument("--gpu", action="store_true", help="also measure compute-sanitizer")
    parser.add_argument("--bare-replay", type=Path, default=ROOT / "build/bench/bare_replay")
    parser.add_argument("--keep", type=Path, help="a folder for the mutants and the tools' reports")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--match", default="", help="only targets whose name matches this regex")
    options = parser.parse_args()
    gpu_tools = ["compute-sanitizer", options.bare_replay] if options.gpu else []
    for tool in ("nvcc", options.tilefuzz, *gpu_tools):
        if not shutil.which(tool):
            parser.error(f"cannot find {tool}")
    sources = [s for s in sorted(ROOT.glob("fuzz/*.cu")) if re.search(options.match, s.stem)]
    if not sources:
        parser.error(f"no target matches {options.match}")

    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(options.jobs) as pool:
        folder = (options.keep or Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        bench = Bench(options.tilefuzz.resolve(), options.bare_replay.resolve(), folder)
        rows = try_on_cpu(bench, sources, pool)
        if options.gpu:
            try_on_gpu(bench, rows, pool)
    print_table(rows, SANITIZER_TOOLS if options.gpu else ())
    surprises = [row for row in rows if not row.is_as_expected]
    for row in surprises:
        verdict = "is harmless, and was reported" if why_harmless(row.mutant) else "was not caught"
        print(f"{row.mutant.name} {verdict}", file=sys.stderr)
    return 1 if surprises else 0


if __name__ == "__main__":
    sys.exit(main())
