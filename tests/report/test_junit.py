"""--junit, whose failures and errors must agree with the exit status."""

import os
from pathlib import Path
from xml.etree import ElementTree

import pytest
from report_inputs import HOSTILE, finding, write_crash_file

FOLDER = Path(__file__).resolve().parent
FUZZ = ["fuzz", FOLDER / "tiles.cu", "--runs", 400, "--seed", 1]


def junit(tilefuzz, command, *arguments):
    """The exit status, and the element that says what came of each test."""
    result = tilefuzz(command, "--junit", "r.xml", *arguments)
    suite = ElementTree.parse(tilefuzz.folder / "r.xml").find("testsuite")
    tests = suite.findall("testcase")
    assert int(suite.get("tests")) == len(tests)
    for tag, total in (("failure", "failures"), ("error", "errors"), ("skipped", "skipped")):
        assert int(suite.get(total)) == len(suite.findall(f"testcase/{tag}"))
    return result.returncode, tests


def outcomes(tests):
    return [[child.tag for child in test if child.tag != "system-out"] for test in tests]


def test_a_target_fails_with_its_report_and_so_does_its_replay(tilefuzz):
    status, (test,) = junit(tilefuzz, *FUZZ)
    assert (status, test.get("classname"), test.get("name")) == (1, "rows", "O3")
    assert test.find("failure").get("type") == "out-of-bounds"
    assert "smallest: columns=6\n" in test.find("failure").text

    status, tests = junit(tilefuzz, "replay", "tilefuzz-out/rows")
    assert status == 1
    assert sorted(outcomes(tests))[-2:] == [[], ["failure"]]


@pytest.mark.parametrize(
    ("arguments", "status", "expected"),
    [
        ([*FUZZ, "--set", "columns=1..5"], 0, [[]]),
        (["run", FOLDER / "branches.cu"], 0, [[]]),
        (["run", "--", "false"], 1, [["failure"]]),
        (["run", "--", "true"], 3, [["error"]]),
    ],
)
def test_outcomes_follow_the_exit_status(tilefuzz, arguments, status, expected):
    returned, tests = junit(tilefuzz, *arguments)
    assert (returned, outcomes(tests)) == (status, expected)


def test_a_warning_does_not_fail(tilefuzz):
    name = write_crash_file(tilefuzz.folder / "c.json", finding("a.cu", 1, kind="underaligned"))
    _, (test,) = junit(tilefuzz, "show", name)
    assert outcomes([test]) == [[]]
    assert test.find("system-out").text.startswith("warning: underaligned")


def test_any_name_gives_well_formed_xml(tilefuzz):
    file = tilefuzz.folder / os.fsdecode(b"not \xff utf-8.json")
    _, (test,) = junit(tilefuzz, "show", write_crash_file(file, finding("a.cu", 1, kernel=HOSTILE)))
    assert "</script><img" in test.find("failure").get("message")
    assert "]]> \\x01\\x1b \ufffd" in test.find("failure").text
    assert "not \ufffd utf-8.json" in test.find("failure").text


@pytest.mark.parametrize("flag", ["--sarif", "--junit", "--html"])
def test_a_file_that_cannot_be_written_is_refused_before_the_run(tilefuzz, flag):
    result = tilefuzz("run", flag, ".", "--", "touch", "ran")
    assert (result.returncode, result.stderr) == (2, f"tilefuzz: {flag} .: that is a folder\n")
    result = tilefuzz("run", "--json", "r", flag, "./r", "--", "touch", "ran")
    assert f"--json and {flag} both name" in result.stderr
    assert not (tilefuzz.folder / "ran").exists()
