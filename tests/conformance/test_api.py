"""Each device answers calls as a real GPU did.

Each api/NAME.txt is the output of api/NAME.cu on a bare H200 (driver 580, CUDA 13.0).
"""

from pathlib import Path

import pytest

FOLDER = Path(__file__).with_name("api")


@pytest.mark.parametrize("name", sorted(path.stem for path in FOLDER.glob("*.cu")))
def test_the_answers_are_the_recorded_ones(tilefuzz, device, name):
    env = {"NVCC_APPEND_FLAGS": "--extended-lambda"}
    result = tilefuzz.json("run", "--device", device, FOLDER / f"{name}.cu", env=env)
    assert result.stdout.splitlines() == (FOLDER / f"{name}.txt").read_text().splitlines()
    # The gpu device cannot see whether a kernel uses such a map.
    gaps = ["the map is interleaved"] if (device, name) == ("gpu", "driver") else []
    assert [item["reason"] for item in result.report["unchecked"]] == gaps, result.stderr
    assert result.returncode == (3 if gaps else 0), result.stderr
