"""--sarif, checked against the schema and against what GitHub needs to annotate a line."""

import json
from pathlib import Path

import jsonschema
import pytest
from report_inputs import HOSTILE, finding, frame, write_crash_file

FOLDER = Path(__file__).resolve().parent
SCHEMA = jsonschema.Draft4Validator(json.loads((FOLDER / "sarif-schema-2.1.0.json").read_text()))


def sarif_run(tilefuzz, command, *arguments):
    result = tilefuzz(command, "--sarif", "r.sarif", *arguments)
    assert result.returncode != 2, result.stderr
    log = json.loads((tilefuzz.folder / "r.sarif").read_text())
    SCHEMA.validate(log)
    (run,) = log["runs"]
    return run


def results_for(tilefuzz, *findings):
    names = [write_crash_file(tilefuzz.folder / f"{i}.json", one) for i, one in enumerate(findings)]
    return sarif_run(tilefuzz, "show", *names)["results"]


def place_of(location):
    physical = location["physicalLocation"]
    return physical["artifactLocation"]["uri"], physical.get("region", {}).get("startLine")


@pytest.fixture
def repository(tilefuzz):
    """The command runs in a folder within it."""
    root = tilefuzz.folder / "repo"
    for folder in (".git", "build", "third_party/lib/.git"):
        (root / folder).mkdir(parents=True)
    tilefuzz.folder = root / "build"
    return root


def test_fuzzing_points_at_the_line_and_says_how_to_replay(tilefuzz):
    run = sarif_run(tilefuzz, "fuzz", FOLDER / "tiles.cu", "--runs", 400, "--seed", 1)
    (result,) = run["results"]
    assert run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == result["ruleId"]
    assert (result["ruleId"], result["level"]) == ("out-of-bounds", "error")
    uri, line = place_of(result["locations"][0])
    assert uri.endswith("tests/report/tiles.cu")
    assert (FOLDER / "tiles.cu").read_text().splitlines()[line - 1].endswith("// BUG")
    assert "smallest: columns=6\n" in result["message"]["text"]
    assert "replay: tilefuzz replay tilefuzz-out/rows/" in result["message"]["text"]


def test_a_clean_run_has_no_results(tilefuzz):
    assert sarif_run(tilefuzz, "run", FOLDER / "branches.cu")["results"] == []


def test_a_failed_program_has_a_location_and_an_unchecked_one_a_warning(tilefuzz):
    (result,) = sarif_run(tilefuzz, "run", "--", "false")["results"]
    assert (result["ruleId"], place_of(result["locations"][0])) == (
        "program-failure",
        ("false", None),
    )
    (invocation,) = sarif_run(tilefuzz, "run", "--", "true")["invocations"]
    (notification,) = invocation["toolExecutionNotifications"]
    assert "launched no kernel" in notification["message"]["text"]


def test_the_location_is_the_users_own_innermost_line(tilefuzz, repository):
    stack = [
        frame("/elsewhere/vector.h", 1),
        frame(repository / "third_party/lib/copy.h", 2),
        frame(repository / "build/../my kernels/é#1.cuh", 3),
        frame(repository / "main.cu", 4),
    ]
    (result,) = results_for(tilefuzz, finding("", 0, stack=stack))
    assert place_of(result["locations"][0]) == ("my%20kernels/%C3%A9%231.cuh", 3)
    frames = result["stacks"][0]["frames"]
    assert place_of(frames[0]["location"]) == ("file:///elsewhere/vector.h", 1)
    assert len(frames) == 4


def test_the_other_access_and_the_allocation_are_related_locations(tilefuzz, repository):
    source = repository / "a.cu"
    race = finding(
        source,
        9,
        kind="race",
        related=[{"label": "the earlier write", "stack": [frame(source, 5)]}],
        object={
            "name": "a",
            "size_bytes": 4,
            "offset_bytes": 0,
            "allocated_at": [frame(source, 30)],
        },
    )
    (result,) = results_for(tilefuzz, race)
    related = [(one["message"]["text"], place_of(one)) for one in result["relatedLocations"]]
    assert related == [("the earlier write", ("a.cu", 5)), ("allocated", ("a.cu", 30))]
    assert "the earlier write at [line 5](1)" in result["message"]["text"]


def test_a_fingerprint_outlasts_moved_lines_and_tells_faults_apart(tilefuzz):
    def fingerprints(*findings):
        return [
            one["partialFingerprints"]["tilefuzz/v1"] for one in results_for(tilefuzz, *findings)
        ]

    before = fingerprints(finding("/old/a.cu", 9))
    assert (
        fingerprints(finding("/new/a.cu", 40, kernel="copy<8>", source_lines=["out[i]=in[i];"]))
        == before
    )
    assert fingerprints(finding("/old/a.cu", 9, source_lines=["in[i] = 0;"])) != before
    assert len(set(fingerprints(finding("/a.cu", 9), finding("/a.cu", 12)))) == 2


def test_names_stay_text(tilefuzz):
    (result,) = results_for(tilefuzz, finding(HOSTILE, 1, kernel=HOSTILE, message="a[1](2)"))
    assert "</script><img" in result["message"]["text"]
    assert "](" not in result["message"]["text"], "that would be a link"
    assert not set(place_of(result["locations"][0])[0]) & set(' <>"\x01')
