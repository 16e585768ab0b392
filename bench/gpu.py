#!/usr/bin/env python3
"""Measures the gpu device beside native runs and compute-sanitizer's memcheck, and prints Markdown.

All three run the same binaries, with their default checks. It needs an sm_90 GPU.
"""

import argparse
import json
import os
import statistics
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from measuring import heading, output_of, row, seconds_of
from programs import ROOT, SOURCES, TILEFUZZ, TIMED, build_all, timings_of

GUARDED = (TILEFUZZ, "run", "--device", "gpu", "--")
MEMCHECK = ("compute-sanitizer", "--error-exitcode=1", f"--log-file={os.devnull}")

FUZZ_SECONDS = 3
MEMCHECK_CASES = 3000
STARTS = 3
BLOCKS = (
    ("none", 0, 0),
    ("1 of 1 GiB", 1, 1 << 30),
    ("1 of 10 GiB", 1, 10 << 30),
    ("100 of 32 MiB", 100, 32 << 20),
    ("1,000 of 3 MB", 1000, 3_000_000),
    ("1,000 of 4 MiB", 1000, 4 << 20),
    ("1,000 of 4 KiB", 1000, 4 << 10),
    ("10,000 of 4 KiB", 10_000, 4 << 10),
)


def kernel_table(programs: Sequence[Path]) -> Iterator[str]:
    yield heading("Kernel", "native", "tilefuzz", "memcheck", "over native", "memcheck over it")
    costs, gains = [], []
    for program in programs:
        runs = [timings_of(*launcher, program) for launcher in ((), GUARDED, MEMCHECK)]
        for name in runs[0]:
            if len({run[name].result_hash for run in runs}) != 1:
                sys.exit(f"{name}: the three runs computed different results")
            times = native, guarded, memcheck = [run[name].milliseconds for run in runs]
            costs.append(guarded / native)
            gains.append(memcheck / guarded)
            cells = [f"{milliseconds:.3f} ms" for milliseconds in times]
            yield row(name, *cells, f"{costs[-1]:.2f}x", f"{gains[-1]:.1f}x")
    cost, gain = map(statistics.geometric_mean, (costs, gains))
    yield row("geometric mean", "", "", "", f"{cost:.2f}x", f"{gain:.1f}x")


def fuzzing_rate() -> float:
    with tempfile.TemporaryDirectory() as out:
        report = Path(out, "report.json")
        options = ("--device", "gpu", "--seed", "1", "--jobs", "1", "--out", out, "--json", report)
        output_of(TILEFUZZ, "fuzz", SOURCES / "small_harness.cu", "--time", FUZZ_SECONDS, *options)
        [target] = json.loads(report.read_text())["targets"]
    return float(target["cases"] / target["seconds"])


def process_table(loop: Path) -> Iterator[str]:
    yield heading("What", "tilefuzz", "beside", "ratio")
    ours, theirs = fuzzing_rate(), float(output_of(*MEMCHECK, loop, MEMCHECK_CASES))
    rates = (f"{ours:,.0f}/s", f"{theirs:,.0f}/s under memcheck")
    yield row("small cases", *rates, f"{ours / theirs:.1f}x")
    pairs = [(seconds_of(*GUARDED, loop, 1), seconds_of(loop, 1)) for _ in range(STARTS)]
    ours, theirs = map(statistics.median, zip(*pairs, strict=True))
    times = (f"{ours:.2f} s", f"{theirs:.2f} s native")
    yield row("`run` on a trivial program", *times, f"{ours / theirs:.2f}x")


def memory_table(blocks: Path) -> Iterator[str]:
    yield heading("Blocks", "native", "added", "once freed", "native time", "tilefuzz's time")
    for name, count, size_bytes in BLOCKS:
        (native_ms, native_mib, native_left), (our_ms, our_mib, our_left) = (
            map(float, output_of(*launcher, blocks, count, size_bytes).split())
            for launcher in ((), GUARDED)
        )
        added = f"{our_mib - native_mib:,.0f} MiB ({our_mib / native_mib - 1:.1%})"
        sizes = (f"{native_mib:,.0f} MiB", added, f"{our_left - native_left:,.0f} MiB")
        yield row(name, *sizes, f"{native_ms:,.1f} ms", f"{our_ms:,.1f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cutlass", type=Path, help="CUTLASS's include folder")
    parser.add_argument("--programs", type=Path, default=ROOT / "build/bench", help="their folder")
    parser.add_argument("--build-only", action="store_true", help="needs no GPU")
    parser.add_argument("--no-build", action="store_true", help="use the programs as they are")
    args = parser.parse_args()
    if not args.no_build:
        if args.cutlass is None:
            parser.error("building the programs needs --cutlass")
        build_all((*TIMED, "small_loop", "blocks"), args.programs, f"-I{args.cutlass}")
    if args.build_only:
        return
    programs = [args.programs / name for name in TIMED]
    for table in (
        kernel_table(programs),
        process_table(args.programs / "small_loop"),
        memory_table(args.programs / "blocks"),
    ):
        for line in table:
            print(line, flush=True)
        print()


if __name__ == "__main__":
    main()
