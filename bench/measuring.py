"""What the benchmarks share: running a command, and rows of Markdown."""

import subprocess
import sys
import time
from pathlib import Path

GIVE_UP_SECONDS = 1200


def output_of(*command: str | Path | int) -> str:
    words = [str(word) for word in command]
    done = subprocess.run(words, capture_output=True, text=True, timeout=GIVE_UP_SECONDS)
    if done.returncode != 0:
        sys.exit(f"{' '.join(words)}: exit status {done.returncode}\n{done.stdout}{done.stderr}")
    return done.stdout


def seconds_of(*command: str | Path | int) -> float:
    start = time.perf_counter()
    output_of(*command)
    return time.perf_counter() - start


def row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def heading(*cells: str) -> str:
    return row(*cells) + "\n|---" + "|--:" * (len(cells) - 1) + "|"
