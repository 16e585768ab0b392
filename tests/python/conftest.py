"""Harnesses run in the Python of the tests, unless TILEFUZZ_PYTHON names another."""

import os
import subprocess
import sys

import pytest
from surroundings import PROGRAM


@pytest.fixture(autouse=True)
def python(monkeypatch):
    chosen = os.environ.get("TILEFUZZ_PYTHON", sys.executable)
    monkeypatch.setenv("TILEFUZZ_PYTHON", chosen)
    return chosen


@pytest.fixture
def with_triton(python):
    probe = "from importlib.util import find_spec as f; exit(not (f('torch') and f('triton')))"
    if subprocess.run([python, "-c", probe]).returncode != 0:
        pytest.skip("no PyTorch and Triton; scripts/test --all installs them")


@pytest.fixture
def python_with(python, monkeypatch):
    """Chooses the Python that has the front ends and the libraries of kernels, if there is one."""

    def choose(module):
        own = PROGRAM.parent.parent / "front-ends/bin/python"
        chosen = str(own) if own.exists() else python
        probe = f"import importlib.util; exit(not importlib.util.find_spec({module!r}))"
        if subprocess.run([chosen, "-c", probe], capture_output=True).returncode != 0:
            pytest.skip(f"no {module}; scripts/test --all installs it")
        monkeypatch.setenv("TILEFUZZ_PYTHON", chosen)
        return chosen

    return choose
