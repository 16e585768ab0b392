"""How long a new harness takes to reach its first case."""

import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from measuring import heading, row, running, seconds_of
from programs import TILEFUZZ

HERE = Path(__file__).parent
ROUNDS = 5


def seconds_to_first_case(folder: Path) -> float:
    sign = folder / "first-case"
    settings = {"TILEFUZZ_CACHE_DIR": str(folder / "cache"), "SIGN_OF_CASE": str(sign)}
    command = (TILEFUZZ, "fuzz", HERE / "cold_harness.cu", "--device", "cpu", "--out", folder)
    start = time.perf_counter()
    with running(*command, settings=settings) as process:
        while not sign.exists():
            if process.poll() is not None:
                sys.exit(f"cold_harness.cu ran no case: exit status {process.returncode}")
            time.sleep(0.01)
        return time.perf_counter() - start


def one_round() -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as folder:
        plain = ("nvcc", "-O3", "-arch=sm_90a", HERE / "cold_plain.cu", "-o", Path(folder, "plain"))
        return seconds_to_first_case(Path(folder)), seconds_of(*plain)


def cold_table() -> Iterator[str]:
    ours, theirs = map(statistics.median, zip(*(one_round() for _ in range(ROUNDS)), strict=True))
    yield heading("With an empty cache", "tilefuzz", "nvcc, one point", "ratio")
    cells = (f"{ours:.2f} s", f"{theirs:.2f} s", f"{ours / theirs:.2f}x")
    yield row("a harness of 32 points, to its first case", *cells)
