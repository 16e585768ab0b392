"""Kernel time with and without the history checks, and beside Oclgrind."""

import statistics
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from measuring import heading, row, seconds_of
from programs import ROOT, TILEFUZZ, timings_of

ALL_CHECKS = (TILEFUZZ, "run", "--device", "cpu", "--")
BOUNDS_ONLY = (TILEFUZZ, "run", "--device", "cpu", "--checks", "memory", "--")
SHRINK = 8
ROUNDS = 7  # the least counts, since a shared machine is slow for seconds at a time
PRODUCT = "SIMT GEMM"
PRODUCT_SIDE = 2048 // SHRINK

# A kernel's milliseconds with bounds only, and with all checks.
Times = dict[str, tuple[float, float]]


def times_of(programs: Sequence[Path]) -> Times:
    times: Times = {}
    for program in programs:
        rounds = [
            [timings_of(*launcher, program) for launcher in (BOUNDS_ONLY, ALL_CHECKS)]
            for _ in range(ROUNDS)
        ]
        for name in rounds[0][0]:
            bounds, every = (
                min(runs[side][name].milliseconds for runs in rounds) for side in (0, 1)
            )
            times[name] = (bounds, every)
    return times


def cost_table(times: Times) -> Iterator[str]:
    yield heading("Kernel", "bounds only", "all checks", "ratio")
    for name, (bounds, every) in times.items():
        yield row(name, f"{bounds:.1f} ms", f"{every:.1f} ms", f"{every / bounds:.2f}x")
    mean = statistics.geometric_mean(every / bounds for bounds, every in times.values())
    yield row("geometric mean", "", "", f"{mean:.2f}x")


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


def oclgrind_table(bounds: float, every: float) -> Iterator[str]:
    yield heading(PRODUCT, "tilefuzz", "Oclgrind", "ratio")
    for name, ours, checks in (
        ("bounds only", bounds, ()),
        ("all checks", every, ("--data-races", "--uninitialized")),
    ):
        theirs = oclgrind_seconds(*checks)
        yield row(name, f"{ours:.0f} ms", f"{theirs:.1f} s", f"{1000 * theirs / ours:.0f}x")
