"""Im2col copies leave what they left on a GPU.

im2col_copies.txt is the program's output on an H200 (driver 580, CUDA 13.0).
"""

from pathlib import Path

import pytest

SOURCE = Path(__file__).with_name("im2col_copies.cu")


@pytest.mark.heavy
def test_seeded_copies_match_the_recorded_ones(tilefuzz):
    result = tilefuzz.json("run", "--device", "cpu", SOURCE, "-lcuda")
    assert (result.findings, result.report["unchecked"]) == ([], []), result.stderr
    assert result.stdout == SOURCE.with_suffix(".txt").read_text()
