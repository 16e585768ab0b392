"""replay, minimize and show."""

import json
import shutil

import pytest
from harness_files import VECTORS, trouble


@pytest.fixture
def crash(tilefuzz):
    result = tilefuzz.json("fuzz", VECTORS, "--device", "cpu", "--seed", 1, "--runs", 100)
    (finding,) = result.findings
    return tilefuzz.folder / finding["crash_file"]


def edit(file, config=None, **fields):
    stored = json.loads(file.read_text()) | fields
    stored["config"] |= config or {}
    file.write_text(json.dumps(stored))


def replay(tilefuzz, *arguments, device="cpu"):
    result = tilefuzz.json("replay", "--device", device, *arguments)
    return result.returncode, [answer["verdict"] for answer in result.report["replays"]]


def test_replay_reproduces_on_either_device(tilefuzz, crash, device):
    result = tilefuzz.json("replay", crash, "--device", device)
    assert (result.returncode, result.report["replays"][0]["verdict"]) == (1, "reproduced")
    stored = json.loads(crash.read_text())["finding"]
    for field in ("kind", "space", "stack", "message"):
        assert result.findings[0][field] == stored[field]


def test_replay_says_fixed_different_or_stale(tilefuzz, crash):
    assert replay(tilefuzz, crash, "-DFIXED") == (0, ["fixed"])

    stored = json.loads(crash.read_text())
    edit(crash, finding=stored["finding"] | {"kind": "misaligned"})
    assert replay(tilefuzz, crash) == (1, ["different"])

    for change in ({"config": {"WIDTH": 16}}, {"config": {"count": 400}}, {"target": "gone"}):
        crash.write_text(json.dumps(stored))
        edit(crash, **change)
        assert replay(tilefuzz, crash) == (3, ["stale"]), change


def test_a_renamed_axis_is_stale_not_fixed(tilefuzz, crash):
    crash.write_text(crash.read_text().replace('"threads": 32', '"block_size": 32'))
    assert replay(tilefuzz, crash, "-DFIXED") == (3, ["stale"])


def test_a_kind_that_the_device_cannot_see_is_stale_not_fixed(tilefuzz, crash, device):
    edit(crash, finding=json.loads(crash.read_text())["finding"] | {"kind": "race"})
    result = tilefuzz.json("replay", crash, "-DFIXED", "--device", device)
    answer = (result.returncode, result.report["replays"][0]["verdict"])
    assert answer == {"gpu": (3, "stale"), "cpu": (0, "fixed")}[device]


def test_stored_flags_are_asked_for_and_never_used(tilefuzz, crash):
    edit(crash, flags=["-DFIXED", "--run"])
    assert replay(tilefuzz, crash) == (1, ["reproduced"])
    edit(crash, {"count": 4})
    assert replay(tilefuzz, crash) == (3, ["stale"])
    assert "--run" not in tilefuzz("show", crash).stdout


def test_replay_survives_a_moved_and_edited_harness(tilefuzz, crash):
    edit(crash, harness="/gone/vectors.cu", harness_relative="gone/vectors.cu")
    result = tilefuzz("replay", crash, "--device", "cpu")
    assert result.returncode == 2 and "--harness FILE" in result.stderr

    moved = tilefuzz.folder / "née copy.cu"
    new_axis = '  c.flag("added");\n  const int threads'
    moved.write_text("\n\n" + VECTORS.read_text().replace("  const int threads", new_axis))
    assert replay(tilefuzz, crash, "--harness", moved) == (1, ["reproduced"])


def test_replay_runs_a_whole_corpus(tilefuzz):
    tilefuzz("fuzz", trouble("two_faults"), "--device", "cpu", "--seed", 1, "--runs", 300)
    folder = tilefuzz.folder / "tilefuzz-out/two_faults"
    entries = len(list((folder / "corpus").iterdir()))
    assert replay(tilefuzz, folder / "corpus") == (0, ["passed"] * entries)
    assert replay(tilefuzz, folder) == (1, ["passed"] * entries + ["reproduced"] * 2)


def test_minimize_shrinks_a_copy_and_leaves_the_original(tilefuzz, crash, device):
    given = shutil.move(crash, tilefuzz.folder / "given.json")
    edit(given, {"WIDTH": 8, "threads": 64, "count": 203, "in.offset": 9})
    before = given.read_text()
    result = tilefuzz.json("minimize", given, "--device", device)
    assert result.returncode == 1
    assert result.findings[0]["config"] == {"WIDTH": 4, "threads": 32, "count": 1, "in.offset": 0}
    assert json.loads(crash.read_text())["config"] == result.findings[0]["config"]
    assert given.read_text() == before


@pytest.mark.parametrize("command", ["replay", "minimize"])
def test_a_reproduced_warning_hides_no_error(tilefuzz, command):
    found = tilefuzz.json("fuzz", trouble("warns_and_fails"), "--device", "cpu", "--runs", 1)
    result = tilefuzz.json(command, found.findings[0]["crash_file"], "--device", "cpu")
    assert [finding["kind"] for finding in result.findings] == ["underaligned", "wrong-result"]
    assert (result.returncode, result.report["replays"][0]["verdict"]) == (1, "reproduced")


@pytest.mark.heavy
def test_a_hang_is_not_shrunk_to_a_case_that_is_merely_slow(tilefuzz):
    harness, target = trouble("slows_down_and_hangs").rsplit(":", 1)
    case = {"version": 1, "target": target, "harness": harness, "config": {"stage": 2}}
    (tilefuzz.folder / "case.json").write_text(json.dumps(case))
    result = tilefuzz.json("minimize", "case.json", "--device", "cpu", "--case-timeout", 10)
    assert [finding["config"] for finding in result.findings] == [{"stage": 2}]


def test_show_needs_no_harness_or_compiler(tilefuzz, crash):
    edit(crash, harness="/gone/vectors.cu", harness_relative="gone/vectors.cu")
    result = tilefuzz("show", crash, env={"CUDACXX": "/gone/nvcc", "PATH": ""})
    assert result.returncode == 0
    for text in (
        "error: out-of-bounds global read, 4 bytes",
        "// BUG",
        "smallest: WIDTH=4 count=1",
    ):
        assert text in result.stdout
