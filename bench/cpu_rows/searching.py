"""How many cases fuzzing runs, and how soon it has found and shrunk each planted bug."""

import json
import math
import re
import statistics
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping
from pathlib import Path

from measuring import heading, output_of, row, running, seconds_of
from programs import ROOT, TILEFUZZ, WITHOUT_LAUNCH_CHECKS

FUZZ = (TILEFUZZ, "fuzz", "--device", "cpu")
RATE_SECONDS = 5
RATE_ROUNDS = 3
SEEDS = range(1, 21)
GIVE_UP_SECONDS = 10
UNIFORM_DRAWS = {"TILEFUZZ_BENCH_UNIFORM_DRAWS": "1"}


def cases_a_second(*program: str | Path) -> float:
    """The time is that of the whole command, with its start and its corpus files."""
    fuzz = (*program, "fuzz", "--device", "cpu", "copy")
    output_of(*fuzz, "--build-only")
    with tempfile.TemporaryDirectory() as out:
        report = Path(out, "report.json")
        options = ("--seed", 1, "--jobs", 1, "--out", out, "--json", report)
        seconds = seconds_of(*fuzz, "--time", RATE_SECONDS, *options)
        return float(json.loads(report.read_text())["cases"] / seconds)


def rate_table(baseline: Path | None) -> Iterator[str]:
    programs = {"tilefuzz": TILEFUZZ} | ({"baseline": baseline} if baseline else {})
    rounds = [[cases_a_second(one) for one in programs.values()] for _ in range(RATE_ROUNDS)]
    yield heading("Cases a second, one core", *programs)
    yield row("`copy`", *(f"{max(rates):,.0f}" for rates in zip(*rounds, strict=True)))


def launch_checks_rows() -> Iterator[str]:
    programs = ((*WITHOUT_LAUNCH_CHECKS, TILEFUZZ), (TILEFUZZ,))
    rounds = [[cases_a_second(*one) for one in programs] for _ in range(RATE_ROUNDS)]
    without, with_them = (1e6 / max(rates) for rates in zip(*rounds, strict=True))
    added = with_them / without - 1
    yield row("a case of `copy`", f"{without:.1f} µs", f"{with_them:.1f} µs", f"{added:.0%}")


def fuzzing_of(harness: Path) -> tuple[str | Path, ...]:
    needed = re.search(r'TILEFUZZ_NEEDS_ARCH\("(\w+)"', harness.read_text())
    return (*FUZZ, harness, *(("--arch", needed[1]) if needed else ()))


def seconds_to_report(harness: Path, seed: int, settings: Mapping[str, str]) -> float:
    """From the command's start to the last line of its first finding; infinite if none comes."""
    with tempfile.TemporaryDirectory() as out:
        options = ("--seed", seed, "--time", 2 * GIVE_UP_SECONDS, "--out", out)
        start = time.perf_counter()
        with running(*fuzzing_of(harness), *options, settings=settings) as process:
            assert process.stdout is not None
            give_up = threading.Timer(GIVE_UP_SECONDS, process.terminate)
            give_up.start()
            is_found = any(line.startswith("  replay:") for line in process.stdout)
            seconds = time.perf_counter() - start
            give_up.cancel()
    return seconds if is_found and seconds < GIVE_UP_SECONDS else math.inf


def median_text(harness: Path, settings: Mapping[str, str]) -> str:
    times: list[float] = []
    for seed in SEEDS:
        times.append(seconds_to_report(harness, seed, settings))
        if 2 * times.count(math.inf) >= len(SEEDS):
            return f"over {GIVE_UP_SECONDS} s"
    return f"{statistics.median(times):.2f} s"


def bug_table() -> Iterator[str]:
    yield heading("Planted bug", "tilefuzz", "uniform draws")
    # By path, since a bundled name would start from its corpus, which holds the answer.
    for harness in sorted((ROOT / "fuzz/planted").glob("*.cu")):
        with tempfile.TemporaryDirectory() as out:
            output_of(*fuzzing_of(harness), "--runs", 2000, "--seed", 1, "--out", out)  # compiles
        cells = (median_text(harness, settings) for settings in ({}, UNIFORM_DRAWS))
        yield row(f"`{harness.stem}`", *cells)
