"""CUB is correct, and leans on padding, look-back and warp tricks: it must be silent."""

from pathlib import Path

import pytest

HERE = Path(__file__).parent


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("source", "build"),
    [("sorting.cu", "O3"), ("scanning.cu", "O3"), ("blocks.cu", "O3"), ("blocks.cu", "G")],
)
def test_ragged_sizes_raise_no_alarm(tilefuzz, source, build):
    result = tilefuzz.json("run", "--device", "cpu", "--build", build, HERE / source)
    assert result.findings == [], result.stderr
    assert (result.returncode, result.stdout) == (0, "ok\n"), result.stderr
