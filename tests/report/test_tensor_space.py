"""A finding in tensor memory, through each format and each way to set it aside."""

import json
from pathlib import Path
from xml.etree import ElementTree

HARNESS = Path(__file__).resolve().parent / "columns.cu"
FLAGS = ["--device", "cpu", "--arch", "sm_100a", "--runs", 30, "--seed", 1]


def fuzz(tilefuzz, target, *flags):
    return tilefuzz.json("fuzz", f"{HARNESS}:{target}", *FLAGS, *flags)


def test_every_format_names_the_space_and_lists_the_check(tilefuzz):
    result = fuzz(tilefuzz, "frees_too_few", "--sarif", "r.sarif", "--junit", "r.xml")
    (leak,) = result.findings
    assert (result.returncode, leak["kind"], leak["space"]) == (1, "leak", "tensor")
    assert leak["tensor_memory"]["at_fault"] == [
        {"first_lane": 0, "lanes": 128, "first_column": 32, "columns": 32}
    ]
    assert result.report["checks"][-1] == "leak tensor"

    (run,) = json.loads((tilefuzz.folder / "r.sarif").read_text())["runs"]
    (sarif,) = run["results"]
    rule = run["tool"]["driver"]["rules"][sarif["ruleIndex"]]
    assert rule["id"] == "leak" and "tensor memory" in rule["shortDescription"]["text"]
    assert sarif["message"]["text"].startswith("leak tensor")
    failure = ElementTree.parse(tilefuzz.folder / "r.xml").find(".//failure")
    assert failure.get("type") == "leak" and "error: leak tensor" in failure.text


def test_a_crash_file_and_a_merge_keep_the_picture(tilefuzz):
    (leak,) = fuzz(tilefuzz, "frees_too_few").findings
    replayed = tilefuzz.json("replay", leak["crash_file"])
    assert [answer["verdict"] for answer in replayed.report["replays"]] == ["reproduced"]
    merged = tilefuzz.json("merge", "tilefuzz-out", "--out", "merged")
    assert merged.report["checks"][-1] == "leak tensor"
    for result in (tilefuzz.json("show", leak["crash_file"]), merged):
        (again,) = result.findings
        assert (again["space"], again["tensor_memory"]) == ("tensor", leak["tensor_memory"])


def test_its_suppression_sets_it_aside(tilefuzz):
    (leak,) = fuzz(tilefuzz, "frees_too_few").findings
    (tilefuzz.folder / "known").write_text(leak["suppression"])
    result = fuzz(tilefuzz, "frees_too_few", "--suppressions", "known")
    assert (result.returncode, result.findings) == (0, [])


def test_it_is_left_out_with_the_bounds_check(tilefuzz):
    result = fuzz(tilefuzz, "frees_too_few", "--checks", "race")
    assert result.findings == []
    assert "leak tensor" not in result.report["checks"]


def test_a_target_can_expect_it(tilefuzz):
    result = fuzz(tilefuzz, "expects_that")
    assert (result.returncode, [one["expected"] for one in result.findings]) == (0, [True])
