"""Runs each @tilefuzz.target as a test: first its saved crash files, then new cases."""

import json
import os
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path
from typing import Any

import pytest

from tilefuzz import _command
from tilefuzz._failure import SKIPPED
from tilefuzz._target import target_of

_DEFAULT_RUNS = 100
_FOR_BOTH = {"device": "auto, gpu or cpu", "arch": "such as sm_80"}
_FOR_FUZZING = {
    "runs": f"cases for each target (default: {_DEFAULT_RUNS})",
    "time": "seconds for each target",
    "seed": "makes the run repeatable",
    "corpus": "the folder of the project's own corpus",
}
_INCOMPLETE = 3


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("tilefuzz")
    flags = _FOR_BOTH | _FOR_FUZZING | {"out": "for crash files (default: ROOTDIR/tilefuzz-out)"}
    for flag, meaning in flags.items():
        group.addoption(f"--tilefuzz-{flag}", metavar=flag.upper(), help=meaning)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "tilefuzz: a @tilefuzz.target")


@pytest.hookimpl(tryfirst=True)
def pytest_pycollect_makeitem(
    collector: pytest.Module | pytest.Class, name: str, obj: object
) -> pytest.Item | None:
    if target_of(obj) is None or not isinstance(collector, pytest.Module):
        return None
    item = TargetItem.from_parent(collector, name=name)
    item.add_marker("tilefuzz")
    return item


class TargetItem(pytest.Function):
    def runtest(self) -> None:
        if self.get_closest_marker("parametrize"):
            advice = "use case.choice, or @tilefuzz.target(axes=...)"
            pytest.fail(f"a target cannot be parametrized by pytest; {advice}", pytrace=False)
        out = Path(self.config.getoption("tilefuzz_out") or self.config.rootpath / "tilefuzz-out")
        crash_files = [file for file in sorted(out.glob(f"{self.name}/*.json")) if self._owns(file)]
        if crash_files:
            self._replay(crash_files)
        flags = self._flags(_FOR_BOTH | _FOR_FUZZING)
        if "--runs" not in flags and "--time" not in flags:
            flags += ["--runs", str(_DEFAULT_RUNS)]
        done, report = self._reported("fuzz", f"{self.path}:{self.name}", "--out", out, *flags)
        if (need := f"target {self.name} cannot run: it needs --arch ") in done.stdout:
            pytest.skip("it needs " + done.stdout.partition(need)[2].strip())
        if done.returncode == _INCOMPLETE and report and report["rejected"] == report["cases"]:
            for item in report["unchecked"]:
                if SKIPPED in item["reason"]:
                    pytest.skip(item["reason"].partition(SKIPPED)[2])
        if done.returncode != 0:
            pytest.fail(done.stdout, pytrace=False)
        self.add_report_section("call", "tilefuzz", done.stdout)

    def _owns(self, crash_file: Path) -> bool:
        """Targets of one name in several files share a folder."""
        try:
            relative = json.loads(crash_file.read_text(encoding="utf-8-sig"))["harness_relative"]
            harness = crash_file.parent / relative
        except (ValueError, KeyError, TypeError):
            return True  # the replay says what is wrong with it
        return bool(not harness.exists() or harness.samefile(self.path))

    def _replay(self, crash_files: list[Path]) -> None:
        flags = ["--harness", str(self.path), *self._flags(_FOR_BOTH)]
        done, report = self._reported("replay", *crash_files, *flags)
        if report is None or any(
            finding["severity"] == "error" and not finding.get("expected")
            for finding in report["findings"]
        ):
            pytest.fail(done.stdout, pytrace=False)
        if done.returncode == _INCOMPLETE:
            warnings.warn(f"a crash file proves nothing any more:\n{done.stdout}", stacklevel=1)

    def _flags(self, names: dict[str, str]) -> list[str]:
        given = {name: self.config.getoption(f"tilefuzz_{name}") for name in names}
        return [word for name, value in given.items() if value for word in (f"--{name}", value)]

    def _reported(self, *arguments: str | Path) -> tuple[subprocess.CompletedProcess[str], Any]:
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "report.json")
            done = self._tilefuzz(*arguments, "--json", file)
            return done, json.loads(file.read_bytes()) if file.exists() else None

    @staticmethod
    def _tilefuzz(*arguments: str | Path) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [_command.program(), *arguments],
            # The harness imports there what it imported here.
            env=_command.environment() | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        )
