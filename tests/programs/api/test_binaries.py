"""Binaries work as people build them: linked statically or not, loaded late, run by a child."""

import functools
import itertools
from pathlib import Path

import pytest

SOURCES = Path(__file__).resolve().parent / "binaries"
OVERRUN = SOURCES / "overrun.cu"
CALLS = SOURCES / "calls.cpp"
POSITION_INDEPENDENT = ("-Xcompiler", "-fPIC")


@pytest.fixture(scope="session")
def built(nvcc, tmp_path_factory):
    folder = tmp_path_factory.mktemp("binaries")
    numbers = itertools.count()

    @functools.cache
    def build(*arguments, suffix=""):
        output = folder / f"built{next(numbers)}{suffix}"
        nvcc("-lineinfo", "-Xcompiler", "-g1", *arguments, "-o", output)
        return output

    return build


@pytest.fixture
def overrun_object(built):
    return built("-c", *POSITION_INDEPENDENT, OVERRUN, suffix=".o")


@pytest.fixture
def run(tilefuzz, device):
    return lambda *command: tilefuzz.json("run", "--device", device, "--", *command)


def place(marker):
    lines = OVERRUN.read_text().splitlines()
    return OVERRUN.name, 1 + next(i for i, line in enumerate(lines) if line.endswith(marker))


def top(stack):
    return Path(stack[0]["file"]).name, stack[0]["line"]


def assert_finds_overrun(result, count=1):
    [finding] = result.findings
    assert (finding["kind"], finding["count"]) == ("out-of-bounds", count), result.stderr
    assert top(finding["stack"]) == place("// at fault")
    assert top(finding["object"]["allocated_at"]) == place("// allocated")
    assert top(finding["launched_at"]) == place("// launched")
    assert (result.returncode, result.report["unchecked"]) == (1, [])


@pytest.mark.parametrize("cudart", ["static", "shared"])
def test_program(run, built, overrun_object, cudart):
    assert_finds_overrun(run(built("-cudart", cudart, CALLS, overrun_object)))


def test_library_with_a_runtime_of_its_own(run, built, overrun_object):
    library = built("-shared", overrun_object, suffix=".so")
    assert_finds_overrun(run(built("-cudart", "none", CALLS, "-Xlinker", library)))
    assert_finds_overrun(run(built("-cudart", "none", SOURCES / "loads.cpp"), library))


def test_relocatable_code_with_per_thread_streams(run, built):
    assert_finds_overrun(run(built("-rdc=true", "--default-stream=per-thread", CALLS, OVERRUN)))


def test_null_stream_is_captured_only_if_it_is_per_thread(run, built):
    source = SOURCES / "captures_null_stream.cu"
    per_thread = run(built("--default-stream=per-thread", source))
    assert (per_thread.returncode, per_thread.findings) == (0, []), per_thread.stderr
    assert run(built(source)).returncode == 1


def test_children_are_merged(run, built, overrun_object):
    program = built("-cudart", "static", CALLS, overrun_object)
    assert_finds_overrun(run("sh", "-c", '"$0"; "$0"; true', program), count=2)


@pytest.mark.parametrize("arguments", [[], ["cubin"]], ids=["ptx", "cubin"])
def test_kernel_compiled_at_run_time(run, built, arguments):
    result = run(built("-cudart", "none", SOURCES / "compiles.cpp", "-lnvrtc"), *arguments)
    [finding] = result.findings
    assert (finding["kind"], top(finding["stack"])) == ("out-of-bounds", ("made.cu", 2))
    assert result.report["unchecked"] == []


def test_managed_memory(tilefuzz, built):
    result = tilefuzz.json("run", "--device", "cpu", "--", built(SOURCES / "managed.cu"))
    assert (result.returncode, result.findings) == (0, []), result.stderr


def test_stripped_static_runtime_is_unchecked_on_the_cpu(tilefuzz, built, overrun_object):
    program = built("-Xlinker", "--strip-all", CALLS, overrun_object)
    result = tilefuzz.json("run", "--device", "cpu", "--", program)
    assert (result.returncode, result.findings) == (3, []), result.stderr
    assert "-cudart shared" in result.stderr
