#!/usr/bin/env python3
"""Measures the cpu device, each row beside its peer, and prints Markdown."""

import argparse
from collections.abc import Iterable
from pathlib import Path

from cpu_rows import kernels, memory, searching, starting
from programs import ROOT, TIMED, build_all

TABLES = ("kernels", "oclgrind", "fuzzing", "bugs", "start", "memory")


def show(table: Iterable[str]) -> None:
    for line in table:
        print(line, flush=True)
    print()


def show_kernel_tables(args: argparse.Namespace) -> None:
    names = [name for name in TIMED if args.cutlass or not name.startswith("cutlass")]
    if not args.no_build:
        includes = [f"-I{args.cutlass}"] if args.cutlass else []
        build_all(names, args.programs, f"-DSHRINK={kernels.SHRINK}", *includes)
    times = kernels.times_of([args.programs / name for name in names])
    show(kernels.cost_table(times))
    if "oclgrind" in args.only:
        show(kernels.oclgrind_table(*times[kernels.PRODUCT]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="*", choices=TABLES, default=TABLES, help="these tables")
    parser.add_argument("--cutlass", type=Path, help="CUTLASS's include folder, for its two rows")
    parser.add_argument(
        "--programs", type=Path, default=ROOT / "build/bench-cpu", help="their folder"
    )
    parser.add_argument("--no-build", action="store_true", help="use the programs as they are")
    parser.add_argument("--soak", type=int, metavar="SECONDS", help="watch a campaign's memory")
    args = parser.parse_args()
    if {"kernels", "oclgrind"} & set(args.only):
        show_kernel_tables(args)
    if "fuzzing" in args.only:
        show(searching.rate_table())
    if "bugs" in args.only:
        show(searching.bug_table())
    if "start" in args.only:
        show(starting.cold_table())
    if "memory" in args.only:
        show(memory.growth_table())
    if args.soak:
        show(memory.soak_table(args.soak))


if __name__ == "__main__":
    main()
