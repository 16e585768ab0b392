"""Launches overlap under the gpu device as they do without it. These tests need a Hopper GPU."""

import importlib.util
import subprocess
import sys
from pathlib import Path

import pytest

FOLDER = Path(__file__).parent

pytestmark = pytest.mark.parametrize("device", ["gpu"], indirect=True)


def output_of(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize("code", ["-arch=sm_90", "-arch=native"], ids=["guarded", "without_ptx"])
def test_a_program_keeps_its_overlap(tilefuzz, device, nvcc, code):
    program = tilefuzz.folder / "overlap"
    nvcc("-std=c++17", code, FOLDER / "overlap.cu", "-o", program)
    native = output_of(program)
    expected = {"ordinary launches: none", "dependent: overlap", "many streams: overlap"}
    assert expected <= set(native.splitlines())
    result = tilefuzz.json("run", "--device", device, "--", program)
    assert (result.stdout, result.findings) == (native, []), result.stderr


def test_a_harness_keeps_its_overlap(tilefuzz, device):
    arguments = ["--device", device, "--seed", 1, "--runs", 20, "--jobs", 1]
    result = tilefuzz.json("fuzz", FOLDER / "overlap_harness.cu", *arguments)
    assert (result.returncode, result.findings) == (0, []), result.stdout


@pytest.mark.heavy
@pytest.mark.skipif(not importlib.util.find_spec("triton"), reason="no Triton")
def test_triton_keeps_its_overlap_though_tensors_come_and_go(tilefuzz, device):
    script = FOLDER / "overlap_triton.py"
    assert output_of(sys.executable, script).endswith("True, True]\n")
    result = tilefuzz.json("run", "--device", device, "--", sys.executable, script)
    assert result.stdout.endswith("True, True]\n") and not result.findings, result.stderr

    arguments = ["--device", device, "--seed", 1, "--runs", 5, "--jobs", 1]
    result = tilefuzz.json("fuzz", script, *arguments, env={"TILEFUZZ_PYTHON": sys.executable})
    assert (result.returncode, result.findings) == (0, []), result.stdout
