"""Past each limit comes a refusal, under a cap on memory and processor time."""

import json
import os
import resource
import subprocess

import pytest
from harness_files import FOLDER

EXCESS = FOLDER / "excess.cu"
CAP_MIB = 512
CASE = '{"version": 1, "target": "t", "config": {}, "extra": %s}'


def capped(tilefuzz, *arguments, caps_addresses=True, seconds=20):
    """The cpu device reserves more addresses than a cap allows, so only its peak is checked."""

    def cap():
        resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
        if caps_addresses:
            resource.setrlimit(resource.RLIMIT_AS, (CAP_MIB << 20, CAP_MIB << 20))
            resource.setrlimit(resource.RLIMIT_STACK, (1 << 20, 1 << 20))  # each core has a thread

    process = subprocess.Popen(
        [tilefuzz.path, *map(str, arguments)],
        cwd=tilefuzz.folder,
        env=os.environ | {"MALLOC_ARENA_MAX": "1"},
        preexec_fn=cap,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    with process.stdout:
        text = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    assert usage.ru_maxrss < CAP_MIB << 10
    return process.returncode, text


def an_object(fields):
    return json.dumps(dict.fromkeys(map(str, range(fields)), 0), separators=",:")


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["show", "huge"], "huge: a crash file is at most 16 MiB"),
        (["show", "/dev/zero"], "/dev/zero: a crash file is at most 16 MiB"),
        (["merge", "huge"], "huge: a report is at most 1024 MiB"),
        (["run", "--suppressions", "huge", "--", "true"], "a suppression file is at most 16 MiB"),
    ],
)
def test_a_file_that_is_too_large_is_not_read(tilefuzz, arguments, complaint):
    with open(tilefuzz.folder / "huge", "w") as sparse:
        sparse.truncate((1 << 30) + 1)
    status, text = capped(tilefuzz, *arguments)
    assert status == 2 and complaint in text


@pytest.mark.parametrize(
    ("extra", "status", "text"),
    [
        (lambda: "[" * 31 + "]" * 31, 0, "a case of target t"),
        (lambda: "[" * 32 + "]" * 32, 2, "nested more than 32 deep"),
        (lambda: "[" * 16_000_000, 2, "nested more than 32 deep"),
        (lambda: an_object(16385), 2, "more than 16384 fields"),
        (lambda: "[" + ",".join([an_object(16384)] * 60) + "]", 0, "a case of target t"),
        (lambda: "[" + "{}," * 1_000_000 + "{}]", 0, "a case of target t"),
    ],
    ids=["deepest", "too deep", "bottomless", "too wide", "widest", "long"],
)
def test_json_of_any_shape_is_read_or_refused(tilefuzz, extra, status, text):
    (tilefuzz.folder / "case.json").write_text(CASE % extra())
    result = capped(tilefuzz, "show", "case.json")
    assert result[0] == status and text in result[1]


def replay_excess(tilefuzz, target, config, **options):
    case = {"version": 1, "target": target, "harness": str(EXCESS), "config": {}}
    (tilefuzz.folder / "case.json").write_text(json.dumps(case))
    tilefuzz("replay", "case.json", "--device", "cpu")  # the compiler needs more than the cap
    (tilefuzz.folder / "case.json").write_text(json.dumps(case | {"config": config}))
    arguments = ["replay", "case.json", "--device", "cpu"]
    return capped(tilefuzz, *arguments, caps_addresses=False, **options)


@pytest.mark.parametrize(
    ("target", "config", "status", "complaint"),
    [
        ("buffer", {"bytes": 2**30 + 1}, 3, '"in" holds more than 1 GiB'),
        ("buffer", {"bytes": 2**63 - 1}, 3, "a buffer's size overflows"),
        ("sparse_buffer", {"pitch": 2**36}, 3, '"rows" spans more than 64 GiB'),
        ("sparse_buffer", {"pitch": 2**35}, 0, "no errors"),
        ("buffers", {"count": 10**6}, 2, "at most 64 buffers"),
        ("grid", {"x": 1, "y": 65536}, 1, "the grid must be at most (2147483647,65535,65535)"),
    ],
)
def test_a_case_that_asks_for_too_much_is_refused(tilefuzz, target, config, status, complaint):
    result = replay_excess(tilefuzz, target, config)
    assert result[0] == status and complaint in result[1], result[1]


@pytest.mark.heavy
def test_the_largest_grid_runs_out_of_time_and_not_of_memory(tilefuzz):
    status, text = replay_excess(tilefuzz, "grid", {"x": 2**31 - 1, "y": 65535}, seconds=120)
    assert status == 1 and "error: timeout" in text, text


@pytest.mark.heavy
def test_sixty_megabytes_of_ptx_are_within_the_limits(tilefuzz):
    result = tilefuzz.json("run", FOLDER.parent / "programs/large_module.cu", "--device", "cpu")
    assert [finding["kind"] for finding in result.findings] == ["out-of-bounds"], result.stderr
