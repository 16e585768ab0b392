"""A harness that ends, hangs or leaks is reported or outlived, and never passes unseen."""

import resource
import subprocess

import pytest
from harness_files import ending

LITTLE_MEMORY = {"TILEFUZZ_HOST_MEMORY_MIB": "100"}


def fuzz(tilefuzz, target, *arguments, runs, env=None):
    flags = ["--device", "cpu", "--seed", 1, "--jobs", 1, "--runs", runs]
    return tilefuzz.json("fuzz", ending(target), *flags, *arguments, env=env)


@pytest.mark.parametrize(
    ("how", "kind", "text"),
    [
        ("exit1", "program-failure", "exited with status 1"),
        ("kill", "program-failure", "SIGKILL"),
        ("hog", "program-failure", "more memory than TILEFUZZ_HOST_MEMORY_MIB allows"),
        ("close", "timeout", "did not finish in time"),
    ],
)
def test_a_case_that_ends_every_worker_is_a_finding(tilefuzz, how, kind, text):
    limit = ["--case-timeout", 1] if kind == "timeout" else []
    env = LITTLE_MEMORY | {"IN_CASE": how}
    result = fuzz(tilefuzz, "ends", "--set", "n=1..2", *limit, runs=6, env=env)
    (finding,) = result.findings
    assert (result.returncode, result.report["cases"]) == (1, 6)
    assert (finding["kind"], finding["config"]) == (kind, {"n": 2})
    assert text in finding["message"]


@pytest.mark.parametrize(
    ("how", "text"),
    [
        ("segfault", "SIGSEGV"),
        ("exit0", "exited with status 0"),
        ("exit1", "exited with status 1"),
        ("hog", "more memory"),
        ("loop", "did not finish in time"),
    ],
)
def test_a_static_constructor_that_ends_the_worker_is_an_error(tilefuzz, how, text):
    env = LITTLE_MEMORY | {"ON_LOAD": how}
    result = fuzz(tilefuzz, "ends", "--case-timeout", 1, runs=1, env=env)
    assert result.returncode == 2
    assert "endings.cu: as it was loaded, the worker" in result.stderr and text in result.stderr


def test_a_leak_of_host_memory_costs_only_workers(tilefuzz):
    result = fuzz(tilefuzz, "leaks_host_memory", runs=200, env=LITTLE_MEMORY)
    assert (result.returncode, result.report["cases"]) == (0, 200)
    assert "does the harness leak?" in result.stdout


def test_a_leak_of_device_memory_costs_only_workers(tilefuzz):
    result = fuzz(tilefuzz, "leaks_device_memory", runs=90)
    assert (result.returncode, result.report["cases"], result.report["launches"]) == (0, 90, 90)


def test_a_case_that_loses_the_device_is_shrunk_and_the_search_goes_on(tilefuzz):
    result = fuzz(tilefuzz, "loses_the_device", runs=30)
    (finding,) = result.findings
    assert (finding["kind"], finding["config"]) == ("out-of-bounds", {"n": 20})
    assert (finding["minimal"], result.report["cases"]) == (True, 30)


def test_a_leak_of_descriptors_costs_only_workers(tilefuzz):
    flags = ["--device", "cpu", "--runs", "400", "--jobs", "1"]
    done = subprocess.run(
        [tilefuzz.path, "fuzz", ending("leaks_descriptors"), *flags],
        cwd=tilefuzz.folder,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (128, 128)),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "400 cases" in done.stdout


def test_a_bad_memory_limit_is_named(tilefuzz):
    result = fuzz(tilefuzz, "ends", runs=1, env={"TILEFUZZ_HOST_MEMORY_MIB": "4G"})
    assert (result.returncode, "TILEFUZZ_HOST_MEMORY_MIB must be" in result.stderr) == (2, True)
