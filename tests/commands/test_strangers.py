"""A crash file or a report from someone else is data."""

import json
import shlex

import pytest
from harness_files import FOLDER, VECTORS

SAMPLES = FOLDER.parents[1] / "formats/v1"
PAYLOAD = "$(touch ran)`touch ran`;touch ran '\"\x1b[2J\u009b\n#error planted"
COMMANDS = {
    "replay": ["replay", "in/case.json", "--device", "cpu"],
    "minimize": ["minimize", "in/case.json", "--device", "cpu", "--out", "out"],
    "export": ["export", "in/case.json", "--device", "cpu", "-o", "out"],
    "merge": ["merge", "in", "--out", "out"],
    "show": ["show", "in"],
    "corpus": ["fuzz", VECTORS, "--device", "cpu", "--corpus", "in", "--out", "out", "--runs", 1],
}


def receive(tilefuzz, finding=None, **fields):
    stored = json.loads((SAMPLES / "crash_out_of_bounds.json").read_text())
    stored |= {"harness": str(VECTORS), "flags": []} | fields
    stored["finding"] |= finding or {}
    (tilefuzz.folder / "in").mkdir(exist_ok=True)
    (tilefuzz.folder / "in/case.json").write_text(json.dumps(stored))
    return stored


def run_harmlessly(tilefuzz, arguments):
    result = tilefuzz(*arguments)
    assert {path.name for path in tilefuzz.folder.iterdir()} <= {"in", "out"}
    assert not list(tilefuzz.folder.rglob("ran"))
    text = result.stdout + result.stderr
    assert "\x1b" not in text and "\u009b" not in text and "\n#error" not in text
    return result, text


def replay_words(text):
    (line,) = (line for line in text.splitlines() if line.startswith("  replay: "))
    return shlex.split(line)[3:]


@pytest.mark.parametrize("command", COMMANDS)
def test_free_text_is_only_ever_shown(tilefuzz, command):
    config = {"WIDTH": 4, "count": 1, "threads": PAYLOAD, PAYLOAD: PAYLOAD}
    texts = dict.fromkeys(["message", "kernel", "cure", "device"], PAYLOAD)
    explanation = {"irrelevant": [PAYLOAD], "passing_builds": [PAYLOAD], "passes": [config]}
    flags = ["-DFIXED", "-include" + PAYLOAD, "--json=ran"]
    receive(tilefuzz, texts | explanation, config=config, flags=flags, harness_relative=PAYLOAD)
    result, text = run_harmlessly(tilefuzz, COMMANDS[command])
    assert result.returncode == (0 if command in ("export", "show") else 1), text
    assert "--json=ran" not in text
    if command == "export":
        program = (tilefuzz.folder / "out/case.cu").read_text()
        assert all(line.startswith("//") for line in program.splitlines() if "planted" in line)
        assert "#define FIXED" not in program


@pytest.mark.parametrize("command", ["replay", "minimize", "export"])
@pytest.mark.parametrize(
    ("fields", "complaint"),
    [
        ({"build": "O3 " + PAYLOAD}, "unknown build"),
        ({"arch": "sm_90a " + PAYLOAD}, "unknown arch"),
        ({"finding": {"differs_from": PAYLOAD}}, "unknown build"),
        ({"harness": PAYLOAD}, "cannot find the harness"),
        ({"harness": "x" * 100_000}, "cannot find the harness"),
    ],
    ids=["build", "arch", "differs_from", "harness", "long"],
)
def test_what_would_reach_a_compiler_must_be_known(tilefuzz, command, fields, complaint):
    receive(tilefuzz, **fields)
    result, text = run_harmlessly(tilefuzz, COMMANDS[command])
    assert result.returncode == 2 and "case.json: " in text and complaint in text


@pytest.mark.parametrize("command", COMMANDS)
def test_a_target_names_no_other_folder(tilefuzz, command):
    receive(tilefuzz, target="../escaped")
    result, text = run_harmlessly(tilefuzz, COMMANDS[command])
    assert result.returncode != 0 and "is not the name of a target" in text


def test_a_script_that_is_no_harness_is_not_run(tilefuzz):
    receive(tilefuzz, harness="setup.py", harness_relative="setup.py")
    (tilefuzz.folder / "in/setup.py").write_text("open('ran', 'w')\n")
    result, text = run_harmlessly(tilefuzz, COMMANDS["replay"])
    assert result.returncode == 2 and "cannot find the harness" in text


def test_a_crash_file_is_not_its_own_harness(tilefuzz):
    case = {"version": 1, "target": "t", "config": {}, "harness": "case.py"}
    (tilefuzz.folder / "in").mkdir()
    text = json.dumps(case) + " // open('ran', 'w'); import tilefuzz"
    (tilefuzz.folder / "in/case.py").write_text(text)
    result, text = run_harmlessly(tilefuzz, ["replay", "in/case.py", "--device", "cpu"])
    assert result.returncode == 2 and "cannot find the harness" in text


def test_a_flag_that_is_suggested_is_quoted(tilefuzz):
    flag = "-DX=$(touch ran) '; touch ran"
    receive(tilefuzz, flags=[flag], config={"WIDTH": 4, "count": 4})
    assert replay_words(tilefuzz(*COMMANDS["show"]).stdout) == [flag, "in/case.json"]
    advice = tilefuzz(*COMMANDS["replay"]).stdout.split("it was found with ")[1]
    assert shlex.split(advice.split("; give that again")[0]) == [flag]


def test_a_report_chooses_no_flags_and_no_folders(tilefuzz):
    report = json.loads((SAMPLES / "shard-1-of-2.report").read_text())
    (finding,) = report["findings"]
    finding |= {"crash_file": "--json=ran", "replay_arguments": ["-DA", "--harness", "x.py"]}
    report["targets"][0]["skipped"] = PAYLOAD
    (tilefuzz.folder / "in").mkdir()
    file = tilefuzz.folder / "in/report.json"
    file.write_text(json.dumps(report))
    _, text = run_harmlessly(tilefuzz, COMMANDS["merge"])
    assert replay_words(text) == ["-DA", "./--json=ran"]

    report["targets"][0]["target"] = "/"
    file.write_text(json.dumps(report))
    result, text = run_harmlessly(tilefuzz, COMMANDS["merge"])
    assert result.returncode == 2 and "is not the name of a target" in text
