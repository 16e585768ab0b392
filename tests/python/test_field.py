"""Real kernels of other people's libraries give their results, and a clean verdict."""

import pytest
from python_files import HERE

pytestmark = pytest.mark.heavy

# Libraries of one front end share a process, since starting it takes most of the time.
GROUPS = {
    "liger_kernel": ["liger", "fla", "mamba"],
    "quack": ["quack", "flash_attention", "flashinfer"],
    "tilelang": ["tilelang"],
}


@pytest.mark.parametrize("arch", ["sm_90a", "sm_100a"])
@pytest.mark.parametrize("module", GROUPS)
def test_kernels_of_libraries_are_clean(tilefuzz, python_with, module, arch):
    python_with(module)
    flags = ["--device", "cpu", "--arch", arch, "--autotune", 1]
    names = GROUPS[module]
    result = tilefuzz.json("run", *flags, HERE / "front_ends/libraries.py", "--", ",".join(names))
    assert [line for line in result.stdout.splitlines() if line in names] == names, result.stderr
    assert result.returncode == 0, result.stderr
