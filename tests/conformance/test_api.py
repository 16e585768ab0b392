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
    assert result.report["unchecked"] == [], result.stderr
    assert result.returncode == 0, result.stderr
