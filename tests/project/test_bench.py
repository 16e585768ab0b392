"""Nothing else builds the harnesses that bench/ measures."""

import pytest
from surroundings import ROOT


@pytest.mark.heavy
@pytest.mark.parametrize("harness", ["gpu/small_harness.cu", "cpu_rows/cold_harness.cu"])
def test_a_measured_harness_is_clean(tilefuzz, harness):
    budget = ("--device", "cpu", "--points", 1, "--runs", 20, "--seed", 1)
    result = tilefuzz.json("fuzz", ROOT / "bench" / harness, *budget)
    assert (result.returncode, result.report["cases"]) == (0, 20), result.stdout + result.stderr
