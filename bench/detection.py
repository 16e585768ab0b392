#!/usr/bin/env python3
"""Tabulates which kernel faults of tests/programs the GPU, memcheck and tilefuzz detect.

All of them run the same binaries. It needs a GPU of compute capability 9.0, and prints Markdown.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "tests/programs"))

from catalog import CPU_FAMILIES, PROGRAMS, SELECTOR, Fault, Program, write_bundle  # noqa: E402

DEVICE_FLAGS = {"O3": "-lineinfo", "G": "-G"}
GIVE_UP_SECONDS = 60
# The faults of this family are in calls by the host, which CUDA itself refuses.
HOST_CALLS = "api"
# A program that ran to its end, with a right or a wrong result.
COMPLETED_STATUSES = (0, 4)
KERNEL_ERRORS = "illegal|misaligned|address space|launch failure"

LOCATED = "line"
ERROR_ONLY = "error"
MISSED = "-"
NO_VERDICT = "?"


@dataclass(frozen=True)
class Trial:
    program: Program
    fault: Fault
    binary: Path

    def run(self, *launcher: str | Path) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [*launcher, self.binary],
            cwd=self.binary.parent,
            env=os.environ | {SELECTOR: self.program.path.stem},
            capture_output=True,
            text=True,
            timeout=GIVE_UP_SECONDS,
        )


Detector = Callable[[Trial], str]


def compile_bundle(bundle: Path, build: str) -> Path:
    binary = bundle.with_suffix(f".{build}")
    flags = ["-std=c++17", "-DTILEFUZZ_CHECKED", f"-I{ROOT}/include"]
    flags += ["-gencode=arch=compute_90a,code=[sm_90a,compute_90a]", DEVICE_FLAGS[build]]
    subprocess.run(["nvcc", *flags, bundle, "-o", binary], check=True, stdout=sys.stderr)
    return binary


def build_trials(programs: list[Program], folder: Path, pool: Executor) -> list[Trial]:
    """Each fault in the first build that shows it."""
    bundles = {family: write_bundle(family, folder) for family in {p.family for p in programs}}
    binaries = {
        (family, build): pool.submit(compile_bundle, bundles[family], build)
        for family, build in {(p.family, p.builds[0]) for p in programs}
    }
    return [
        Trial(p, p.fault, binaries[p.family, p.builds[0]].result()) for p in programs if p.fault
    ]


def no_verdict(tool: str, trial: Trial, output: str) -> str:
    print(f"{tool} did not finish {trial.program.name}:\n{output}", file=sys.stderr)
    return NO_VERDICT


def on_hardware(trial: Trial) -> str:
    done = trial.run()
    if done.returncode in COMPLETED_STATUSES:
        return MISSED
    if re.search(KERNEL_ERRORS, done.stderr):
        return ERROR_ONLY
    return no_verdict("the hardware", trial, done.stderr)


def under_memcheck(trial: Trial) -> str:
    output = trial.run("compute-sanitizer", "--tool", "memcheck").stdout
    summary = re.search(r"ERROR SUMMARY: (\d+) error", output)
    if not summary:
        return no_verdict("compute-sanitizer", trial, output)
    if re.search(rf"\b{trial.program.path.name}:{trial.fault.line}\b", output):
        return LOCATED
    return MISSED if summary[1] == "0" else ERROR_ONLY


def under_tilefuzz(tilefuzz: Path, device: str, trial: Trial) -> str:
    report = trial.binary.with_name(f"{trial.binary.name}.{trial.program.path.stem}.{device}.json")
    done = trial.run(tilefuzz, "run", "--device", device, "--json", report, "--")
    if not report.exists():
        return no_verdict("tilefuzz", trial, done.stderr)
    findings = json.loads(report.read_text())["findings"]
    # A program's check of its own result is no credit to the tool.
    findings = [finding for finding in findings if finding["kind"] != "program-failure"]
    if not findings:
        return MISSED
    first = findings[0]
    places = {(Path(frame["file"]).name, frame["line"]) for frame in first["stack"]}
    at_fault = (trial.program.path.name, trial.fault.line) in places
    return LOCATED if at_fault and first["kind"] == trial.fault.kind else ERROR_ONLY


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_table(trials: list[Trial], detectors: dict[str, Detector], pool: Executor) -> None:
    """Runs the trials side by side, and prints each row as soon as it is known."""
    rows = [[pool.submit(detect, trial) for detect in detectors.values()] for trial in trials]
    print_row("Program", "Fault", *detectors)
    print_row(*["---"] * (2 + len(detectors)))
    for trial, row in zip(trials, rows, strict=True):
        print_row(f"`{trial.program.name}`", trial.fault.kind, *(cell.result() for cell in row))

    columns = [[cell.result() for cell in column] for column in zip(*rows, strict=True)]
    detected = (column.count(LOCATED) + column.count(ERROR_ONLY) for column in columns)
    print_row(f"**Detected, of {len(trials)}**", "", *detected)
    print_row("**With the line at fault**", "", *(column.count(LOCATED) for column in columns))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tilefuzz", type=Path, default=ROOT / "build/bin/tilefuzz")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--match", default="", help="only programs whose name matches this regex")
    options = parser.parse_args()
    for tool in ("nvcc", "compute-sanitizer", options.tilefuzz):
        if not shutil.which(tool):
            parser.error(f"cannot find {tool}")

    detectors: dict[str, Detector] = {
        "Hardware": on_hardware,
        "memcheck": under_memcheck,
        "tilefuzz `gpu`": partial(under_tilefuzz, options.tilefuzz.resolve(), "gpu"),
        "tilefuzz `cpu`": partial(under_tilefuzz, options.tilefuzz.resolve(), "cpu"),
    }
    in_kernels = [p for p in PROGRAMS if p.fault and p.family not in (HOST_CALLS, *CPU_FAMILIES)]
    programs = [p for p in in_kernels if re.search(options.match, p.name)]
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(options.jobs) as pool:
        trials = build_trials(programs, Path(folder), pool)
        print_table(trials, detectors, pool)


if __name__ == "__main__":
    main()
