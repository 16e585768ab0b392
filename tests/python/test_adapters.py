"""What tilefuzz changes in PyTorch and Triton breaks no program, and what it cannot check shows."""

import subprocess

import pytest
from python_files import HARNESSES, PROGRAMS

FRESH = HARNESSES / "fresh_memory.py"
OVERRUN = "0 bytes past the end of an allocation (400 bytes)"


def needs_triton(test):
    return pytest.mark.heavy(pytest.mark.usefixtures("with_triton")(test))


def unchecked_in(result):
    return " ".join(f"{item['what']}: {item['reason']}" for item in result.report["unchecked"])


@pytest.fixture
def trouble(tilefuzz, python):
    def run(name, device, *flags, env=None):
        program = [python, PROGRAMS / "troubles.py", name]
        return tilefuzz.json("run", "--device", device, *flags, "--", *program, env=env)

    return run


@pytest.fixture
def own_cache(tilefuzz):
    return {"TILEFUZZ_CACHE_DIR": str(tilefuzz.folder / "cache")}


def test_a_release_without_our_hooks_runs_and_is_incomplete(tilefuzz, python):
    (tilefuzz.folder / "triton.py").write_text("__version__ = '99.0'\n")
    (tilefuzz.folder / "program.py").write_text("import triton\nprint('imported')\n")
    result = tilefuzz.json("run", "--device", "cpu", "--", python, "program.py")
    assert (result.returncode, result.stdout) == (3, "imported\n"), result.stderr
    assert "tiles: tilefuzz could not adapt to triton 99.0" in unchecked_in(result)


@needs_triton
def test_kernels_from_compile_workers_are_checked_as_any(tilefuzz, python, device, own_cache):
    program = [python, PROGRAMS / "compile_in_workers.py"]
    for _cold_then_cached in range(2):
        result = tilefuzz.json("run", "--device", device, "--", *program, env=own_cache)
        assert (result.stdout, unchecked_in(result)) == ("compiled\n", ""), result.stderr
        (finding,) = result.findings
        assert OVERRUN in finding["message"]
        place = finding["stack"][0]
        with open(place["file"]) as source:
            assert "tl.store(out + offsets" in source.readlines()[place["line"] - 1]
    loaded = [file.read_text() for file in tilefuzz.folder.rglob("tile-bounds-*")]
    assert any("square_kernel" in ptx and "tilefuzz_bounded" in ptx for ptx in loaded)


@needs_triton
def test_tensors_that_are_made_in_a_graph_have_exact_bounds(tilefuzz, python, device):
    command = ["run", "--device", device, "--", python, PROGRAMS / "capture.py"]
    correct = tilefuzz.json(*command, 0)
    assert (correct.returncode, correct.stdout) == (0, "replayed\n"), correct.stderr
    (finding,) = tilefuzz.json(*command, 1).findings
    assert OVERRUN in finding["message"]


@needs_triton
def test_tiles_that_share_their_bounds_are_counted_each_time(trouble, device, own_cache):
    names = ["tiles", "tiles_beside_a_call", "tiles_beside_a_call"]
    results = [trouble(name, device, env=own_cache) for name in names]
    assert [result.returncode for result in results] == [0, 0, 0], results[0].stderr
    bounded, cold, cached = (result.report["fallback_sites"] for result in results)
    assert bounded == 0
    assert cold == cached > 2  # the call alone accounts for one


@needs_triton
def test_a_failure_to_bound_tiles_is_unchecked_each_time(trouble, device, own_cache):
    for _cold_then_cached in range(2):
        result = trouble("tiles_in_a_changed_compiler", device, env=own_cache)
        assert (result.returncode, result.report["launches"]) == (3, 2), result.stderr
        assert "the bounds of the tiles of kernel square_kernel" in unchecked_in(result)
    flags = ["--skip-kernel", "square_kernel"]
    assert trouble("tiles_in_a_changed_compiler", device, *flags, env=own_cache).returncode == 0


@needs_triton
def test_what_we_replace_can_be_pickled(trouble):
    result = trouble("pickles", "cpu")
    assert result.returncode == 0, result.stderr


@needs_triton
def test_a_meaningless_result_is_unchecked_whichever_kernels_are_named(trouble):
    result = trouble("fused_operator", "cpu", "--kernel", "increment_kernel")
    assert result.returncode == 3, result.stderr
    assert "_thnn_fused_lstm_cell has no CPU version" in unchecked_in(result)


@needs_triton
def test_the_pool_never_costs_the_bounds_silently(trouble, device):
    kept = trouble("plain", device, env={"PYTORCH_NO_CUDA_MEMORY_CACHING": "0"})
    assert kept.returncode == 3, kept.stderr
    assert "PYTORCH_NO_CUDA_MEMORY_CACHING=0" in unchecked_in(kept)
    (finding,) = trouble("pool_turned_on", device).findings
    assert OVERRUN in finding["message"]


@needs_triton
def test_a_python_without_the_adapters_is_incomplete(tilefuzz, python, device):
    program = [python, "-E", PROGRAMS / "troubles.py", "plain"]
    result = tilefuzz.json("run", "--device", device, "--", *program)
    assert result.returncode == 3, result.stderr
    assert "PYTHONPATH" in unchecked_in(result)


@needs_triton
def test_stored_timings_hide_no_config(trouble, device, own_cache):
    for _cold_then_cached in range(2):
        (finding,) = trouble("stored_timings", device, env=own_cache).findings
        assert finding["kind"] == "out-of-bounds"


def fuzz(tilefuzz, target, device, runs, *flags):
    budget = ["--seed", 1, "--runs", runs, "--jobs", 1]
    return tilefuzz.json("fuzz", f"{FRESH}:{target}", "--device", device, *budget, *flags)


@needs_triton
@pytest.mark.parametrize("way", ["large", "resized", "compiled"])
def test_every_empty_tensor_is_poisoned(tilefuzz, device, way):
    (finding,) = fuzz(tilefuzz, "test_unwritten_tail", device, 1, "--set", f"way={way}").findings
    assert "result[7] still holds its poison" in finding["message"]


@needs_triton
def test_a_tensor_that_is_too_large_to_poison_is_unchecked(tilefuzz, device):
    result = fuzz(tilefuzz, "test_beyond_the_poison", device, 1)
    assert result.returncode == {"cpu": 3, "gpu": 1}[device], result.stdout + result.stderr
    assert ("past the first GiB" in unchecked_in(result)) == (device == "cpu")


@needs_triton
@pytest.mark.parametrize("library", ["torch", "triton"])
def test_kept_properties_still_draw_the_number_of_sms(tilefuzz, device, library):
    result = fuzz(tilefuzz, "test_kept_properties", device, 60, "--set", f"library={library}")
    (finding,) = result.findings
    assert finding["config"]["sm_count"] == 3


@needs_triton
def test_the_number_of_sms_is_an_axis_only_if_the_harness_can_know_it(tilefuzz, device):
    (finding,) = fuzz(tilefuzz, "test_unwritten_tail", device, 1, "--set", "way=resized").findings
    assert finding["config"] == {"way": "resized"}

    # As in a library that calls this function, the name is among its bytes.
    source = tilefuzz.folder / "reader.c"
    source.write_text('const char* name = "_ZN2at4cuda26getCurrentDevicePropertiesEv";\n')
    subprocess.run(["gcc", "-shared", "-fPIC", source, "-o", source.with_suffix(".so")], check=True)
    harness = tilefuzz.folder / "with_extension.py"
    harness.write_text(f"{FRESH.read_text()}\nimport ctypes\nctypes.CDLL('./reader.so')\n")
    flags = ["--device", device, "--runs", 1, "--jobs", 1, "--set", "sm_count=3"]
    (finding,) = tilefuzz.json("fuzz", f"{harness}:test_unwritten_tail", *flags).findings
    assert finding["config"]["sm_count"] == 3
