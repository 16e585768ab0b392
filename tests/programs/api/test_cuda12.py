"""The cpu device serves programs of CUDA 12, and tilefuzz compiles with its nvcc."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

SOURCES = Path(__file__).resolve().parent / "binaries"
REVISED_CALLS = SOURCES / "revised_calls.cu"
ON_CPU = ("--device", "cpu")


@pytest.fixture
def nvcc12():
    if not os.environ.get("CUDA12_HOME"):
        pytest.skip("CUDA12_HOME names no toolkit of CUDA 12")
    return str(Path(os.environ["CUDA12_HOME"], "bin/nvcc"))


@pytest.fixture
def build(nvcc12, tmp_path):
    def build_program(*arguments):
        subprocess.run([nvcc12, "-arch=sm_80", *arguments, "-o", tmp_path / "built"], check=True)
        return tmp_path / "built"

    return build_program


def assert_ok(result):
    assert (result.returncode, result.stdout) == (0, "ok\n"), result.stderr


def kinds(result):
    return [finding["kind"] for finding in result.findings]


@pytest.mark.heavy
@pytest.mark.parametrize("cudart", ["static", "shared"])
@pytest.mark.parametrize("stream", ["legacy", "per-thread"])
def test_calls_that_13_revised(tilefuzz, build, cudart, stream):
    program = build("-w", "-cudart", cudart, "--default-stream", stream, REVISED_CALLS)
    assert_ok(tilefuzz("run", *ON_CPU, "--", program))


@pytest.mark.heavy
def test_program_whose_rpath_loads_the_real_runtime(tilefuzz, build, nvcc12):
    folder = next(Path(nvcc12).parent.parent.rglob("libcudart.so.12")).parent
    rpath = f"-Xlinker=--disable-new-dtags,-rpath,{folder}"
    program = build("-w", "-cudart", "shared", rpath, REVISED_CALLS)
    assert_ok(tilefuzz("run", *ON_CPU, "--", program))


@pytest.mark.heavy
def test_overrun_is_found_or_else_unchecked(tilefuzz, build):
    sources = (SOURCES / "calls.cpp", SOURCES / "overrun.cu")
    assert kinds(tilefuzz.json("run", *ON_CPU, "--", build(*sources))) == ["out-of-bounds"]
    stripped = tilefuzz("run", *ON_CPU, "--", build("-Xlinker", "--strip-all", *sources))
    assert stripped.returncode == 3, stripped.stderr


@pytest.mark.heavy
@pytest.mark.parametrize("variant", ["O3", "O0", "G", "clang-O3"])
def test_source_is_compiled_by_it(tilefuzz, nvcc12, variant):
    if variant.startswith("clang") and not shutil.which("clang++-22"):
        pytest.skip("no clang 22")
    if variant.startswith("clang") and b"release 12.0" in subprocess.check_output([nvcc12, "-V"]):
        pytest.skip("clang 22 cannot read the headers of CUDA 12.0")
    assert_ok(tilefuzz("run", *ON_CPU, "--build", variant, REVISED_CALLS, env={"CUDACXX": nvcc12}))


@pytest.mark.heavy
@pytest.mark.parametrize("arch", ["sm_80", "sm_90a"])
def test_planted_bug_is_found_by_fuzzing(tilefuzz, nvcc12, arch):
    flags = (*ON_CPU, "--arch", arch, "--seed", 1, "--runs", 300)
    result = tilefuzz.json("fuzz", "ldmatrix_operand_b", *flags, env={"CUDACXX": nvcc12})
    assert (result.returncode, kinds(result)) == (0, ["out-of-bounds"]), result.stderr


def test_library_that_is_opened_by_name_has_its_own_version(tilefuzz):
    script = """
import ctypes
for major in 12, 13:
    version = ctypes.c_int()
    ctypes.CDLL(f"libcudart.so.{major}").cudaRuntimeGetVersion(ctypes.byref(version))
    print(version.value // 1000)
"""
    assert tilefuzz("run", *ON_CPU, "--", sys.executable, "-c", script).stdout == "12\n13\n"


def test_static_runtime_before_12_is_left_to_fail_as_unchecked(tilefuzz, tmp_path):
    program = tmp_path / "cuda11"
    subprocess.run(["g++", SOURCES / "old_runtime.cpp", "-ldl", "-o", program], check=True)
    result = tilefuzz("run", *ON_CPU, "--", program)
    assert result.returncode == 3, result.stderr
    assert "a version other than 12 or 13" in result.stderr
