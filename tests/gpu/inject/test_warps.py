"""Guards leave a warp's lanes as they were, and an endless wait is a finding. Needs sm_90."""

from pathlib import Path

import pytest

FOLDER = Path(__file__).parent
SHORT_LIMIT = {"TILEFUZZ_LAUNCH_SECONDS": "2"}

pytestmark = pytest.mark.parametrize("device", ["gpu"], indirect=True)


@pytest.fixture(params=["O3", "G"])
def build(request):
    return request.param


@pytest.fixture
def run(tilefuzz, device, build):
    def run_scenario(name):
        program = [FOLDER / "warps.cu", "--", name]
        return tilefuzz.json("run", "--device", device, "--build", build, *program, env=SHORT_LIMIT)

    return run_scenario


def line_in(kernel):
    lines = (FOLDER / "waits.cuh").read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if line.endswith(f"// in {kernel}"))


@pytest.mark.parametrize("scenario", ["ragged_loops", "slow_producer"])
def test_correct_kernel_is_silent(run, scenario):
    result = run(scenario)
    assert (result.returncode, result.stdout, result.findings) == (0, "ok\n", []), result.stderr


@pytest.mark.parametrize(
    ("scenario", "kernel", "text", "goes_on"),
    [
        ("missing_arrival", "await_phase", "expected 66 arrivals, 64 came", True),
        ("missing_bytes", "await_phase", "expected 4,096 more bytes than arrived", True),
        ("suspended", "await_phase", "expected 65 arrivals, 64 came", True),
        ("multiplying", "await_while_multiplying", "expected 1 arrival, 0 came", True),
        ("held_lock", "take_lock", "a change in memory", True),
        ("named_barrier", "meet_at_named_barrier", "64 of 96 threads have reached", False),
        ("cluster_barrier", "meet_in_cluster", "at the cluster barrier", False),
    ],
)
def test_wait_in_vain_is_a_deadlock(run, scenario, kernel, text, goes_on):
    result = run(scenario)
    assert [finding["kind"] for finding in result.findings] == ["deadlock"], result.stderr
    assert line_in(kernel) in [frame["line"] for frame in result.findings[0]["stack"]]
    assert text in result.findings[0]["message"]
    assert (result.returncode, result.stdout) == (1, "ok\n" if goes_on else "")


def test_fuzzing_shrinks_a_deadlock_and_goes_on(tilefuzz, device):
    options = ["--device", device, "--seed", 1, "--runs", 12]
    env = {"TILEFUZZ_LAUNCH_SECONDS": "0.5"}
    result = tilefuzz.json("fuzz", FOLDER / "waits_harness.cu", *options, env=env)
    [finding] = result.findings
    assert (finding["kind"], finding["config"]) == ("deadlock", {"threads": 40}), result.stderr
    assert [target["cases"] >= 12 for target in result.report["targets"]] == [True, True]
