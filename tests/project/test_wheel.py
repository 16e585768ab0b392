"""`pip install git+URL` into a clean virtual environment, and its use away from the checkout."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from surroundings import ROOT

pytestmark = pytest.mark.heavy

USES_LIBCUDACXX = """
#include <cuda/atomic>
__device__ int count;
__global__ void add() { ++cuda::atomic_ref<int>(count); }
int main() { add<<<1, 32>>>(); return cudaDeviceSynchronize(); }
"""


def test_an_installed_package_fuzzes_cpp_and_python_harnesses(git_url, tmp_path):
    def run(program, *arguments, status=0, env=None):
        command = [venv / "bin" / program, *map(str, arguments)]
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout

    venv = tmp_path / "clean venv"
    subprocess.run([sys.executable, "-m", "venv", venv], check=True)
    # Unoptimized, tilefuzz builds several times sooner.
    run("pip", "install", "--config-settings", "cmake.build-type=None", f"git+{git_url}", "pytest")

    package = Path(run("python", "-c", "import tilefuzz; print(*tilefuzz.__path__)").strip())
    assert package.is_relative_to(venv)
    assert (package / "py.typed").is_file()
    assert (package / "_tree/include/tilefuzz/tilefuzz.cuh").is_file()

    # The compiler that came with the package, as on a machine without a toolkit.
    (nvcc,) = venv.glob("lib/*/site-packages/nvidia/cu13/bin/nvcc")
    bare = {"PATH": os.defpath, "HOME": str(tmp_path), "CUDACXX": str(nvcc)}
    budget = ["--device", "cpu", "--runs", 300, "--seed", 1]
    run("tilefuzz", "fuzz", "ragged_tail", *budget, "--json", "report.json", env=bare)
    (finding,) = json.loads((tmp_path / "report.json").read_text())["findings"]
    assert Path(finding["stack"][0]["file"]).is_relative_to(package)

    source = tmp_path / "atomic.cu"  # libcu++ refuses a compiler and headers of different releases
    source.write_text(USES_LIBCUDACXX)
    run("tilefuzz", "run", source, "--device", "cpu", env=bare)

    harness = tmp_path / "test_driver.py"
    harness.write_text((ROOT / "tests/python/harnesses/driver_api.py").read_text())
    output = run(
        "pytest", f"{harness}::test_rounds_up", "--tilefuzz-device=cpu", status=1, env=bare
    )
    assert "smallest: TILE=16 mode=EXACT n=20" in output
