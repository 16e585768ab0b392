"""Fixtures for the tests that use tilefuzz as a person does."""

import itertools
import json
import os
import shutil
import subprocess
from dataclasses import dataclass

import pytest
from surroundings import PROGRAM, ROOT, has_gpu

GIVE_UP_SECONDS = 1200

# Tests share what they compile, and leave the user's own cache alone.
os.environ.setdefault("TILEFUZZ_CACHE_DIR", str(PROGRAM.parent.parent / "test-cache"))


@dataclass
class Result:
    returncode: int
    stdout: str
    stderr: str
    report: dict | None = None

    @property
    def findings(self):
        assert self.report is not None, self.stderr
        return self.report["findings"]


class Tilefuzz:
    """Runs the program in a folder that belongs to one test."""

    def __init__(self, folder):
        self.path = PROGRAM
        self.folder = folder
        self._report_numbers = itertools.count()

    def __call__(self, *arguments, env=None, input=""):
        done = subprocess.run(
            [self.path, *map(str, arguments)],
            cwd=self.folder,
            env=os.environ | (env or {}),
            input=input,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=GIVE_UP_SECONDS,
        )
        return Result(done.returncode, done.stdout, done.stderr)

    def json(self, command, *arguments, **options):
        """The same with --json, whose contents become the result's `report`."""
        file = self.folder / f"report-{next(self._report_numbers)}.json"
        result = self(command, "--json", file, *arguments, **options)
        if file.exists():
            result.report = json.loads(file.read_text())
        return result


@pytest.fixture
def tilefuzz(tmp_path):
    assert PROGRAM.exists(), f"{PROGRAM} is not built: use scripts/test, or set TILEFUZZ"
    return Tilefuzz(tmp_path)


@pytest.fixture(params=["cpu", "gpu"])
def device(request):
    if request.param == "gpu" and not has_gpu():
        pytest.skip("no GPU")
    return request.param


@pytest.fixture(scope="session")
def nvcc():
    """Runs nvcc with the given arguments, for a test that builds a binary its own way."""
    program = shutil.which("nvcc")
    assert program, "nvcc is not on PATH: use scripts/test"

    def run(*arguments):
        done = subprocess.run([program, *map(str, arguments)], capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr

    return run


@pytest.fixture
def git_url(tmp_path):
    """A repository of the project's files as they are now, committed or not."""
    origin = tmp_path / "origin"
    subprocess.run(["git", "init", "--quiet", "--initial-branch=main", origin], check=True)
    git = ["git", f"--git-dir={origin / '.git'}", f"--work-tree={ROOT}"]
    author = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    subprocess.run([*git, "add", "--all"], cwd=ROOT, check=True)
    subprocess.run([*git, *author, "commit", "--quiet", "-m", "test"], check=True)
    return origin.as_uri()
