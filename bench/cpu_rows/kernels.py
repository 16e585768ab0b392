"""Kernel time: on one core and on several, and beside an earlier release, Oclgrind and PoCL."""

import os
import statistics
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from measuring import heading, output_of, row, seconds_of
from programs import ROOT, TILEFUZZ, WITHOUT_LAUNCH_CHECKS, timings_of

SHRINK = 8
LARGE_SHRINK = 2
ROUNDS = 7  # the least counts, since a shared machine is slow for seconds at a time
LARGE_ROUNDS = 1
PRODUCT = "SIMT GEMM"
PRODUCT_SIDE = 2048 // SHRINK
HOPPER_GEMM, BLACKWELL_GEMM = "TMA and `wgmma` GEMM", "TMA and `tcgen05` GEMM"
BLACKWELL_GEMMS = {"whole numbers": BLACKWELL_GEMM, "fractions": f"{BLACKWELL_GEMM} of fractions"}
BOUNDS_ONLY, ALL_CHECKS, BASELINE = "bounds only", "all checks", "baseline"

Launcher = tuple[str | Path, ...]
# Milliseconds, by kernel and then by the name of the launcher.
Times = dict[str, dict[str, float]]


def launcher_for(jobs: int, *options: str) -> Launcher:
    return (TILEFUZZ, "run", "--device", "cpu", "--jobs", str(jobs), *options, "--")


def one_core_launchers(baseline: Path | None, *options: str) -> dict[str, Launcher]:
    launchers = {
        BOUNDS_ONLY: launcher_for(1, "--checks", "memory", *options),
        ALL_CHECKS: launcher_for(1, *options),
    }
    if baseline:
        launchers[BASELINE] = (baseline, "run", "--device", "cpu", "--")
    # All get the same core, which also holds a baseline that has no --jobs to one.
    core = str(max(os.sched_getaffinity(0)))
    return {name: ("taskset", "-c", core, *words) for name, words in launchers.items()}


def times_of(
    programs: Sequence[Path], launchers: Mapping[str, Launcher], rounds: int = ROUNDS
) -> Times:
    """The launchers take turns, and must all compute the same."""
    times: Times = {}
    results: dict[str, str] = {}
    for program in programs:
        for name, launcher in list(launchers.items()) * rounds:
            for kernel, (milliseconds, result) in timings_of(*launcher, program).items():
                if results.setdefault(kernel, result) != result:
                    sys.exit(f"{kernel} gives another result under {name}")
                known = times.setdefault(kernel, {})
                known[name] = min(known.get(name, milliseconds), milliseconds)
    return times


def cost_table(title: str, times: Times) -> Iterator[str]:
    columns = list(next(iter(times.values())))
    gains = {
        kernel: own[BASELINE] / own[ALL_CHECKS] for kernel, own in times.items() if BASELINE in own
    }
    yield heading(title, *columns, *(["speed-up"] if gains else []))
    for kernel, own in times.items():
        gain = [f"{gains[kernel]:.1f}x"] if gains else []
        yield row(kernel, *(f"{own[name]:.1f} ms" for name in columns), *gain)
    if gains:
        mean = statistics.geometric_mean(gains.values())
        yield row("geometric mean", *[""] * len(columns), f"{mean:.2f}x")


def blackwell_table(hopper: Path, blackwell: Path) -> Iterator[str]:
    """One problem on both architectures. They take turns, and must compute the same."""
    yield heading("GEMM of one size", "sm_90a, `wgmma`", "sm_100a, `tcgen05`", "ratio")
    on_blackwell = one_core_launchers(None, "--arch", "sm_100a")
    for name, on_hopper in one_core_launchers(None).items():
        rounds = [
            timings_of(*on_hopper, hopper) | timings_of(*on_blackwell[name], blackwell)
            for _ in range(ROUNDS)
        ]
        if any(own[HOPPER_GEMM].result_hash != own[BLACKWELL_GEMM].result_hash for own in rounds):
            sys.exit("the two GEMMs give different results")
        old = min(own[HOPPER_GEMM] for own in rounds).milliseconds
        # The time of wgmma does not depend on the values.
        for values, gemm in BLACKWELL_GEMMS.items():
            new = min(own[gemm] for own in rounds).milliseconds
            yield row(f"{name}, {values}", f"{old:.1f} ms", f"{new:.1f} ms", f"{new / old:.2f}x")


def launch_checks_table(programs: Sequence[Path]) -> Iterator[str]:
    with_them = one_core_launchers(None)[ALL_CHECKS]
    launchers = {"without": (*WITHOUT_LAUNCH_CHECKS, *with_them), "with": with_them}
    yield heading("Checks between launches", *launchers, "added")
    for kernel, own in times_of(programs, launchers).items():
        added = own["with"] / own["without"] - 1
        yield row(kernel, *(f"{own[name]:.1f} ms" for name in launchers), f"{added:.0%}")


def cores_table(programs: Sequence[Path]) -> Iterator[str]:
    cores = len(os.sched_getaffinity(0))
    counts = sorted({1, cores} | {count for count in (2, 4, 8) if count < cores})
    launchers = {f"{count} cores": launcher_for(count) for count in counts}
    one, *several = launchers
    yield heading("Large launch", "1 core", *several)
    for kernel, own in times_of(programs, launchers, LARGE_ROUNDS).items():
        yield row(kernel, f"{own[one]:,.0f} ms", *(f"{own[one] / own[n]:.2f}x" for n in several))


def pocl_milliseconds() -> float:
    folder = ROOT / "bench/cpu_rows"
    with tempfile.TemporaryDirectory() as scratch:
        program = Path(scratch, "sgemm")
        output_of(
            "c++", "-std=c++17", "-O2", folder / "opencl_sgemm.cpp", "-lOpenCL", "-o", program
        )
        one_thread = ("env", "POCL_MAX_PTHREAD_COUNT=1")
        return float(output_of(*one_thread, program, folder / "sgemm.cl", PRODUCT_SIDE))


def pocl_table(own: Mapping[str, float]) -> Iterator[str]:
    theirs = pocl_milliseconds()
    yield heading(PRODUCT, "tilefuzz", "PoCL, unchecked", "tilefuzz over PoCL")
    for name, ours in own.items():
        yield row(name, f"{ours:.0f} ms", f"{theirs:.1f} ms", f"{ours / theirs:.1f}x")


def oclgrind_seconds(*checks: str) -> float:
    side = PRODUCT_SIDE
    matrix = f"<size={side * side * 4} fill=1>"
    lines = (
        ROOT / "bench/cpu_rows/sgemm.cl",
        "sgemm",
        f"{side} {side} 1",
        "32 32 1",
        *[matrix] * 3,
        f"<size=4> {side}",
    )
    with tempfile.TemporaryDirectory() as folder:
        launch = Path(folder, "sgemm.sim")
        launch.write_text("".join(f"{line}\n" for line in lines))
        return seconds_of("oclgrind-kernel", "--num-threads", 1, *checks, launch)


def oclgrind_table(own: Mapping[str, float]) -> Iterator[str]:
    yield heading(PRODUCT, "tilefuzz", "Oclgrind", "ratio")
    for name, checks in ((BOUNDS_ONLY, ()), (ALL_CHECKS, ("--data-races", "--uninitialized"))):
        theirs = oclgrind_seconds(*checks)
        ratio = 1000 * theirs / own[name]
        yield row(name, f"{own[name]:.0f} ms", f"{theirs:.1f} s", f"{ratio:.0f}x")
