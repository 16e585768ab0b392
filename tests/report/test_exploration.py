"""What a run collects for its report: lanes' bytes, a sample of cases, and the lines that ran."""

from pathlib import Path

import pytest

FOLDER = Path(__file__).resolve().parent
FUZZ = ["fuzz", FOLDER / "tiles.cu", "--runs", 400, "--seed", 1]


def marked(name, *marks):
    lines = (FOLDER / name).read_text().splitlines()
    return [number for number, line in enumerate(lines, 1) if line.endswith(marks)]


def lines_of(result, name):
    (lines,) = (lines for lines in result.report["lines"] if lines["file"] == str(FOLDER / name))
    return lines


def test_a_finding_has_each_lanes_bytes_and_the_shape(tilefuzz, device):
    (finding,) = tilefuzz.json(*FUZZ, "--device", device).findings
    assert (finding["object"]["shape"], finding["object"]["strides"]) == ([2, 6], [16, 1])
    lanes = [touch["lanes"][0] for touch in finding["touches"]]
    # A GPU records the innocent lanes only if they enter the guards' runtime together.
    assert lanes == list(range(7)) or (device == "gpu" and 6 in lanes)
    assert finding["touches"] == [
        {"lanes": [lane], "offset_bytes": 4 * lane, "size_bytes": 4, "at_fault": lane == 6}
        for lane in lanes
    ]


def test_the_sample_has_each_case_once_with_its_verdict(tilefuzz, device):
    (sample,) = tilefuzz.json(*FUZZ, "--device", device).report["samples"]
    assert sample["axes"] == ["rows", "columns", "unused"]
    columns = {verdict: {row[1] for row in rows} for verdict, rows in sample["cases"].items()}
    assert columns == {"passed": {1, 2, 3, 4, 5}, "out-of-bounds": {6, 7, 8}}
    assert sum(map(len, sample["cases"].values())) <= 2 * 8 * 2


def test_fuzzing_knows_the_lines_never_reached(tilefuzz, device):
    result = tilefuzz.json(*FUZZ, "--device", device)
    lines = lines_of(result, "tiles.cu")
    assert lines["unreached"] == marked("tiles.cu", "never reached")
    assert set(marked("tiles.cu", "BUG")) <= set(lines["reached"])
    assert len(result.report["lines"]) == 1, "the toolkit's own headers are left out"


@pytest.mark.parametrize("build", ["O3", "G"])
def test_a_program_has_lines_too(tilefuzz, device, build):
    program = FOLDER / "branches.cu"
    result = tilefuzz.json("run", program, "--device", device, "--build", build, "--html", "r.html")
    assert result.returncode == 0, result.stderr
    lines = lines_of(result, "branches.cu")
    assert set(marked("branches.cu", "never reached", "never launched")) <= set(lines["unreached"])
    assert set(marked("branches.cu", "// reached")) <= set(lines["reached"])


def test_merging_reports_joins_their_samples_and_lines(tilefuzz):
    for part, columns in enumerate(("1..5", "6..8")):
        tilefuzz(*FUZZ, "--set", f"columns={columns}", "--device", "cpu", "--json", f"{part}.json")
    result = tilefuzz.json("merge", "0.json", "1.json")
    (sample,) = result.report["samples"]
    assert sample["cases"].keys() == {"passed", "out-of-bounds"}
    assert lines_of(result, "tiles.cu")["unreached"] == marked("tiles.cu", "never reached")
