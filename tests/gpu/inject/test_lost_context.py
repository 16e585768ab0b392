"""A kernel without guards can kill the GPU's context. The campaign goes on in a new worker."""

from pathlib import Path

import pytest

SOURCE = Path(__file__).with_name("unguarded_harness.cu")

pytestmark = pytest.mark.parametrize("device", ["gpu"], indirect=True)


def test_the_case_is_shrunk_and_the_search_goes_on(tilefuzz, device, nvcc):
    module = tilefuzz.folder / "unguarded.so"
    headers = tilefuzz.path.parent.parent / "include"
    nvcc("-std=c++17", "-arch=native", "-cudart=shared", "-shared", "-Xcompiler", "-fPIC",
         "-I", headers, SOURCE, "-o", module)  # fmt: skip
    result = tilefuzz.json("fuzz", module, "--device", device, "--seed", 1, "--runs", 20)
    (finding,) = result.findings
    assert (result.returncode, result.report["cases"]) == (1, 20)
    assert (finding["kernel"], finding["config"]) == ("fill", {"threads": 20})
    assert "CUDA_ERROR_ILLEGAL_ADDRESS" in finding["message"]
    assert "kernel fill" in [item["what"] for item in result.report["unchecked"]]
