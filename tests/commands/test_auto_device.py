"""With a GPU, --device auto finds all that the cpu device alone would."""

import json

import pytest
from harness_files import FOLDER, VECTORS, trouble

HISTORIES = FOLDER / "histories.cu"

pytestmark = pytest.mark.parametrize("device", ["gpu"], indirect=True)


def fuzz(tilefuzz, target, *arguments):
    return tilefuzz.json("fuzz", target, "--seed", 1, "--runs", 100, *arguments)


def test_a_race_is_found_saved_replayed_and_minimized_beside_the_gpu(tilefuzz, device):
    assert fuzz(tilefuzz, f"{HISTORIES}:silent_race", "--device", device).findings == []
    result = fuzz(tilefuzz, f"{HISTORIES}:silent_race")
    (finding,) = result.findings
    assert (finding["kind"], finding["device"], finding["expected"]) == ("race", "cpu", True)
    assert finding["config"] == {"WARPS": 2, "n": 10}
    report = result.report
    assert (result.returncode, report["device"], report["cases"]) == (0, device, 100)
    assert report["cpu_cases"] > 100 and "race" in report["checks"]
    assert f"and {report['cpu_cases']} cases on the cpu" in result.stdout

    crash_file = finding["crash_file"]
    assert json.loads((tilefuzz.folder / crash_file).read_text())["finding"]["device"] == "cpu"
    for command in ("replay", "minimize"):
        assert tilefuzz(command, crash_file).stdout.count("reproduced") == 1
    assert tilefuzz("replay", crash_file, "--device", device).returncode == 3


def test_a_wrong_result_on_the_gpu_is_reported_as_the_race_behind_it(tilefuzz, device):
    target = f"{HISTORIES}:visible_race"
    (symptom,) = fuzz(tilefuzz, target, "--device", device, "--out", "alone").findings
    (cause,) = fuzz(tilefuzz, target).findings
    assert (symptom["kind"], cause["kind"], cause["config"]) == ("wrong-result", "race", {"n": 10})


def test_replaying_a_corpus_also_looks_for_races(tilefuzz, device):
    case = {
        "version": 1,
        "target": "silent_race",
        "harness": str(HISTORIES),
        "config": {"WARPS": 2, "n": 15},
    }
    (tilefuzz.folder / "case.json").write_text(json.dumps(case))
    assert tilefuzz("replay", "case.json", "--device", device).returncode == 0
    assert [finding["kind"] for finding in tilefuzz.json("replay", "case.json").findings] == [
        "race"
    ]


def test_what_the_gpu_cannot_check_is_left_to_the_cpu_device(tilefuzz, device):
    target = f"{HISTORIES}:device_heap"
    alone = fuzz(tilefuzz, target, "--device", device)
    assert (alone.returncode, alone.report["unchecked"][0]["cause"]) == (3, "left-to-cpu")
    both = fuzz(tilefuzz, target)
    assert (both.returncode, both.report["unchecked"]) == (0, [])


def test_a_fault_that_both_devices_see_is_one_finding(tilefuzz, device):
    (finding,) = fuzz(tilefuzz, VECTORS).findings
    assert (finding["kind"], finding["device"]) == ("out-of-bounds", device)


@pytest.mark.heavy
def test_a_case_that_hangs_the_gpu_is_explained_by_the_cpu(tilefuzz, device):
    result = fuzz(tilefuzz, trouble("spins"))
    (finding,) = result.findings
    assert (finding["kind"], finding["device"], finding["config"]) == (
        "deadlock",
        "cpu",
        {"stuck": 1},
    )
    assert "a case hung the gpu" in result.stdout
