"""Triton's own code for sm_100 is the oracle for tcgen05."""

from pathlib import Path

import pytest

pytestmark = [pytest.mark.heavy, pytest.mark.usefixtures("with_triton")]

KERNELS = Path(__file__).parent / "programs/blackwell_kernels.py"


def run(tilefuzz, python, *checks):
    flags = ["--device", "cpu", "--arch", "sm_100a"]
    return tilefuzz.json("run", *flags, "--", python, KERNELS, *checks)


@pytest.mark.parametrize(
    ("checks", "forms"),
    [
        (["persistent", "persistent_specialized"], ["kind::f16", "setmaxnreg"]),
        (
            ["mxfp8", "mxfp4", "nvfp4", "nvfp4_specialized", "plain_scales_on_8_warps"],
            ["kind::mxf8f6f4", "kind::mxf4.", "kind::mxf4nvf4", "tcgen05.cp"],
        ),
        (
            ["attention", "attention_of_64_rows", "attention_specialized"],
            ["16x32bx2", "setmaxnreg"],
        ),
    ],
    ids=["matmul", "scaled", "attention"],
)
def test_kernels_are_right_and_silent(tilefuzz, python, checks, forms):
    result = run(tilefuzz, python, *checks)
    assert result.returncode == 0, result.stdout + result.stderr
    assert result.report["findings"] == []
    assert all(form in result.stdout for form in forms)


def test_operands_that_cp_async_brings_get_a_warning(tilefuzz, python):
    result = run(tilefuzz, python, "f16", "bf16_of_64_rows", "tf32", "fp8_on_8_warps")
    assert result.returncode == 0, result.stdout + result.stderr
    assert result.report["findings"]
    assert all("tensor descriptors" in finding["cure"] for finding in result.report["findings"])
