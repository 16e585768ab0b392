"""The bundled CUTLASS targets: how their headers are found, and what they find."""

import os
import sys
from importlib.metadata import distribution
from pathlib import Path

import pytest
from surroundings import ROOT

# The Python that runs these tests has the nvidia-cutlass wheel, under `scripts/test --all`.
WITH_WHEEL = {
    "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
    "CUTLASS_PATH": "",
}


def test_without_headers_the_error_says_how_to_get_them(tilefuzz, tmp_path):
    python_without_wheel = tmp_path / "python3"
    python_without_wheel.write_text("#!/bin/sh\nexit 1\n")
    python_without_wheel.chmod(0o755)
    env = {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}", "CUTLASS_PATH": ""}
    result = tilefuzz("fuzz", "cute_copy", "--device", "cpu", env=env)
    assert result.returncode == 2
    for way in ("-I", "CUTLASS_PATH", "nvidia-cutlass"):
        assert way in result.stderr


def test_a_cutlass_path_without_the_headers_is_named(tilefuzz, tmp_path):
    result = tilefuzz("fuzz", "cute_copy", "--device", "cpu", env={"CUTLASS_PATH": str(tmp_path)})
    assert result.returncode == 2
    assert f"CUTLASS_PATH is {tmp_path}, which lacks" in result.stderr


@pytest.mark.parametrize("given_by", ["-I", "CUTLASS_PATH"])
def test_the_headers_that_are_given_reach_the_compiler(tilefuzz, tmp_path, given_by):
    root = tmp_path / "my cutlass"
    for header in ("cutlass/cutlass.h", "cute/tensor.hpp"):
        (root / "include" / header).parent.mkdir(parents=True)
        (root / "include" / header).write_text("#error these are the given headers\n")
    flags = ["-I", root / "include"] if given_by == "-I" else []
    env = {"CUTLASS_PATH": "/nowhere" if given_by == "-I" else str(root)}
    result = tilefuzz("fuzz", "cute_copy", "--device", "cpu", *flags, env=env)
    assert result.returncode == 2
    assert "these are the given headers" in result.stderr


def test_a_replay_among_other_targets_leaves_them_out_and_says_so(tilefuzz):
    folders = [ROOT / "corpus/copy", ROOT / "corpus/cutlass_basic_gemm"]
    result = tilefuzz.json("replay", *folders, "--device", "cpu")
    assert result.returncode == 0
    assert {Path(answer["file"]).parent.name for answer in result.report["replays"]} == {"copy"}
    (note,) = result.report["notes"]
    assert "cutlass_basic_gemm" in note


@pytest.mark.heavy
def test_a_cute_copy_is_clean(tilefuzz, device):
    flags = ["--device", device, "--points", 1, "--seed", 1, "--runs", 300]
    result = tilefuzz.json("fuzz", "cute_copy", *flags, env=WITH_WHEEL)
    assert (result.returncode, result.findings, result.report["launches"]) == (0, [], 300)


@pytest.mark.heavy
def test_a_gemm_by_a_pair_of_blocks_only_exits_before_its_last_store(tilefuzz):
    # With every compile-time axis fixed, shrinking builds no other point.
    point = "T=half_t LayoutA=RowMajor LayoutB=ColumnMajor LayoutD=RowMajor"
    point += " BLOCKS=2 BM=64 BN=64 CM=2 CN=1 STAGES=2"
    flags = ["--device", "cpu", "--seed", 1, "--runs", 100]
    flags += [f"--set={axis}" for axis in point.split()]
    result = tilefuzz.json("fuzz", "cutlass_sm100_gemm", *flags, env=WITH_WHEEL)
    (race,) = result.findings
    assert (result.returncode, race["severity"], race["config"]["beta"]) == (0, "warning", 0)
    assert "may have exited" in race["message"]


@pytest.mark.heavy
def test_the_faults_found_in_cutlass_replay(tilefuzz, device):
    folder = ROOT / "corpus/cutlass_basic_gemm"
    result = tilefuzz.json("replay", folder, "--device", device, env=WITH_WHEEL)
    assert [answer["verdict"] for answer in result.report["replays"]] == ["failed"] * 3
    assert {(f["kind"], f["space"]) for f in result.findings} == {("out-of-bounds", "global")}


@pytest.mark.heavy
def test_gemms_with_dependent_launch_are_clean_until_a_dependent_does_not_wait(tilefuzz):
    headers = distribution("nvidia-cutlass").locate_file("cutlass_library/source/include")
    command = [
        "run",
        "--device",
        "cpu",
        "-I",
        headers,
        ROOT / "tests/commands/programs/cutlass_chain.cu",
    ]
    clean = tilefuzz.json(*command)
    assert (clean.returncode, clean.findings, clean.report["launches"]) == (0, [], 3)

    (race,) = tilefuzz.json(*command, "--", "peek").findings
    assert (race["kind"], race["severity"], race["kernel"]) == ("race", "error", "peek")
    assert race["related"][0]["instruction"].startswith("cp.async.bulk.tensor")
