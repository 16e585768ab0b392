"""The gpu device follows a program through each way of using CUDA. These tests need a GPU."""

import functools
from pathlib import Path

import pytest

SOURCE = Path(__file__).with_name("scenarios.cu")
SHORT_LIMIT = {"TILEFUZZ_LAUNCH_SECONDS": "3"}

pytestmark = pytest.mark.parametrize("device", ["gpu"], indirect=True)

PAST_THE_END = ("out-of-bounds", "0 bytes past the end")
FREED = ("use-after-free", "freed")
FAULTS = {
    "plain": PAST_THE_END,
    "pitched": PAST_THE_END,
    "pinned": PAST_THE_END,
    "registered": PAST_THE_END,
    "pooled": PAST_THE_END,
    "variable": ("out-of-bounds", "0 bytes past the end of table"),
    "virtual_memory": PAST_THE_END,
    "freed": FREED,
    "freed_pinned": FREED,
    "freed_in_stream": FREED,
    "freed_in_blocking_stream": FREED,
    "freed_before_event": FREED,
    "freed_twice": ("use-after-free", "second time"),
    "many_pooled_blocks": PAST_THE_END,
    "copy": ("out-of-bounds", "the source"),
    "copy_rows": ("out-of-bounds", "the destination"),
    "copy_batch": ("out-of-bounds", "the source"),
    "copy_batch_of_boxes": ("out-of-bounds", "the destination"),
    "copy_node": ("out-of-bounds", "the source"),
    "memset_node": ("out-of-bounds", "the destination"),
    "memset_as_any_node": ("out-of-bounds", "the destination"),
    "never_waited_for": PAST_THE_END,
    "recursion": PAST_THE_END,
    "captured": PAST_THE_END,
    "captured_while_busy": PAST_THE_END,
    "graph_node": PAST_THE_END,
    "kernels_that_meet": PAST_THE_END,
    "too_much_shared": ("api-error", "50000"),
    "threads": PAST_THE_END,
    "after_reset": PAST_THE_END,
    "reset_while_busy": PAST_THE_END,
    "second_context": PAST_THE_END,
    "child_process": PAST_THE_END,
    "compiled_at_run_time": PAST_THE_END,
    "linked_at_run_time": PAST_THE_END,
}


@pytest.fixture(scope="module")
def binary(nvcc, tmp_path_factory):
    """Built as people do, with the static runtime. -arch=native embeds no PTX by itself."""

    @functools.cache
    def build(with_ptx):
        path = tmp_path_factory.mktemp("injection") / "scenarios"
        code = ["-lineinfo"] if with_ptx else ["-arch=native"]
        nvcc("-std=c++17", "-g", *code, SOURCE, "-lnvrtc", "-o", path)
        return path

    return build


@pytest.fixture
def run(tilefuzz, device, binary):
    def run_scenario(*arguments, with_ptx=True, env=None):
        return tilefuzz.json("run", "--device", device, "--", binary(with_ptx), *arguments, env=env)

    return run_scenario


def line_marked(mark):
    lines = SOURCE.read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if line.endswith(f"// in {mark}"))


@pytest.mark.parametrize("scenario", FAULTS)
def test_fault_is_the_only_finding(run, scenario):
    kind, text = FAULTS[scenario]
    result = run(scenario)
    assert [finding["kind"] for finding in result.findings] == [kind], result.stderr
    assert text in result.findings[0]["message"]
    assert (result.returncode, result.stdout) == (1, "ok\n"), result.stderr


@pytest.mark.parametrize("scenario", [*FAULTS, "most_of_the_card", "endless"])
def test_fixed_twin_is_silent(run, scenario):
    result = run(scenario, "fixed")
    assert (result.returncode, result.stdout, result.findings) == (0, "ok\n", []), result.stderr


def test_report_names_the_access_the_allocation_and_the_launch(run):
    [finding] = run("plain").findings
    assert finding["stack"][0]["line"] == line_marked("fill")
    assert finding["object"]["allocated_at"][0]["line"] == line_marked("allocate")
    assert finding["launched_at"][0]["line"] == line_marked("overrun")


def test_endless_launch_is_stopped_and_the_program_goes_on(run):
    result = run("endless", env=SHORT_LIMIT)
    [finding] = result.findings
    assert (finding["kind"], finding["kernel"]) == ("deadlock", "await")
    assert result.stdout == "ok\n"


def test_kernel_with_too_large_a_stack_is_unchecked_and_the_program_is_not_blamed(run):
    result = run("oversized_stack")
    assert (result.returncode, result.findings) == (3, []), result.stderr
    assert "KiB of stack" in result.report["unchecked"][0]["reason"]


def test_a_deprecated_launch_fails_and_is_unchecked(run):
    result = run("launch_on_several_gpus")
    assert (result.returncode, result.stdout, result.findings) == (3, "ok\n", []), result.stderr
    assert "it is deprecated" in result.report["unchecked"][0]["reason"]


def test_launch_with_no_room_for_guards_still_runs(run):
    result = run("fullest_grid")
    assert (result.stdout, result.findings) == ("ok\n", []), result.stderr


def test_kernel_without_ptx_runs_and_is_unchecked(run):
    result = run("plain", "fixed", with_ptx=False)
    assert (result.returncode, result.stdout, result.findings) == (3, "ok\n", []), result.stderr
    assert [item["what"] for item in result.report["unchecked"]] == ["kernel fill"]


@pytest.mark.parametrize(
    ("scenario", "kind", "kernel", "text"),
    [
        ("plain", "out-of-bounds", "fill", "0 bytes past the end"),
        ("pooled", "out-of-bounds", "fill", "0 bytes past the end"),
        ("null_pointer", "out-of-bounds", "fill_through", "CUDA_ERROR_ILLEGAL_ADDRESS"),
        ("null_pointer_in_queue", "out-of-bounds", "fill_through", "CUDA_ERROR_ILLEGAL_ADDRESS"),
        ("endless", "timeout", "await", "could not be stopped"),
    ],
)
def test_kernel_without_ptx_is_still_caught(run, scenario, kind, kernel, text):
    first = run(scenario, with_ptx=False, env=SHORT_LIMIT).findings[0]
    assert (first["kind"], first["kernel"]) == (kind, kernel)
    assert text in first["message"]


def test_a_failed_start_is_never_clean(tilefuzz, device, binary):
    program = ["env", "TILEFUZZ_LAUNCH_SECONDS=soon", binary(True), "plain", "fixed"]
    result = tilefuzz("run", "--device", device, "--", *program)
    assert result.returncode == 3
    assert "TILEFUZZ_LAUNCH_SECONDS must be a positive number" in result.stderr
