"""Harnesses run in the Python of the tests, unless TILEFUZZ_PYTHON names another."""

import os
import subprocess
import sys

import pytest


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
