"""Puts a harness, changed or not, before tilefuzz and compute-sanitizer."""

import json
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

SANITIZER_TOOLS = ("racecheck", "initcheck", "synccheck")
FUZZED_CASES = 500
# Summaries, and the echoes of a kernel that trapped or that the hardware stopped.
NO_CREDIT = "COMPUTE-SANITIZER|SUMMARY|Program hit|[Tt]rap|Target application|didn't terminate"


@dataclass(frozen=True)
class Catch:
    kind: str
    case: Path
    is_warning: bool

    def __str__(self) -> str:
        return f"{self.kind} (warning)" if self.is_warning else self.kind


def worst_finding(command: list[str | Path], library: Path, arch: str) -> Catch | None:
    out = library.with_suffix(".out")
    report = library.with_suffix(".json")
    flags: list[str | Path] = ["--device", "cpu", "--jobs", "1", "--out", out, "--json", report]
    done = subprocess.run([*command, *flags, "--arch", arch], capture_output=True, text=True)
    if done.returncode not in (0, 1):
        raise RuntimeError(f"tilefuzz gave no verdict on {library}:\n{done.stdout}{done.stderr}")
    findings = json.loads(report.read_text())["findings"]
    catches = (Catch(f["kind"], Path(f["crash_file"]), f["severity"] != "error") for f in findings)
    return min(catches, key=lambda catch: catch.is_warning, default=None)


def under_tilefuzz(tilefuzz: Path, library: Path, arch: str, seeds: list[Path]) -> Catch | None:
    """Replays the seeds before it fuzzes, since most mutants fail on one and need no shrinking."""
    commands: list[list[str | Path]] = [
        [tilefuzz, "replay", seed, "--harness", library] for seed in seeds
    ]
    commands.append([tilefuzz, "fuzz", library, "--seed", "1", "--runs", str(FUZZED_CASES)])
    warning = None
    for command in commands:
        catch = worst_finding(command, library, arch)
        if catch and not catch.is_warning:
            return catch
        warning = warning or catch
    return warning


def complaints_in(output: str) -> frozenset[str] | None:
    """The headlines of a tool's own errors and warnings, without their numbers and places.

    None if no case ran to a verdict.
    """
    if not re.search(r"^(passed|wrong|error)$", output, re.MULTILINE):
        return None
    headlines = re.findall(r"^========= (\w.*)", output, re.MULTILINE)
    own = (line for line in headlines if not re.search(NO_CREDIT, line))
    return frozenset(re.sub(r"0x\w+|\d+| at .*", "", line) for line in own)


def under_sanitizer(
    tool: str, bare_replay: Path, library: Path, cases: list[Path]
) -> frozenset[str] | None:
    """The tool's output is kept beside the library."""
    log = library.with_suffix(f".{tool}")
    command = ["compute-sanitizer", "--tool", tool, "--show-backtrace", "no"]
    with log.open("w") as sink:
        subprocess.run([*command, bare_replay, library, *cases], stdout=sink, stderr=sink)
    return complaints_in(log.read_text())
