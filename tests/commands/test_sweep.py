"""tilefuzz sweep, on whole programs and on targets."""

import shutil
from pathlib import Path

import pytest
from harness_files import FOLDER
from run_programs import line_of
from surroundings import has_gpu

PROGRAM = Path(__file__).parent / "programs/by_cell.cu"
HARNESS = FOLDER / "by_cell.cu"

needs_gpu = pytest.mark.skipif(not has_gpu(), reason="no GPU")
needs_clang = pytest.mark.skipif(not shutil.which("clang++-22"), reason="no clang 22")


def sweep(tilefuzz, *arguments, device="cpu"):
    return tilefuzz.json("sweep", "--device", device, *arguments)


def sweep_target(tilefuzz, name, *arguments, device="cpu", runs=40):
    target = f"{HARNESS}:{name}"
    return sweep(tilefuzz, target, "--seed", 1, "--runs", runs, *arguments, device=device)


def verdicts(result):
    assert result.report is not None, result.stderr
    return {(c["build"], c["arch"]): c["verdict"] for c in result.report["sweep"]["cells"]}


def cells_of_findings(result):
    return [(finding["build"], finding["arch"]) for finding in result.findings]


def test_a_fault_is_one_finding_in_each_cell_and_is_printed_once(tilefuzz):
    arguments = [PROGRAM, "-DOVERRUNS_IN_G", "--build", "O3,G", "--arch", "sm_80,sm_90a"]
    result = sweep(tilefuzz, *arguments)
    assert result.returncode == 1
    assert cells_of_findings(result) == [("G", "sm_80"), ("G", "sm_90a")]
    assert {f["stack"][0]["line"] for f in result.findings} == {line_of(PROGRAM, "overrun")}
    assert list(verdicts(result).values()) == ["passed", "passed", "failed", "failed"]
    assert result.stdout.count("error: out-of-bounds") == 1
    assert "in 2 cells: only unoptimized builds (G)" in result.stdout
    assert "own output" not in result.stdout
    assert "builds: 0 compiled, 4 from the cache" in sweep(tilefuzz, *arguments).stdout


def test_each_arch_has_its_own_shared_memory(tilefuzz):
    result = sweep(tilefuzz, PROGRAM, "--arch", "sm_75,sm_80,sm_86,sm_90a", "--", 120)
    assert cells_of_findings(result) == [("O3", "sm_75"), ("O3", "sm_86")]
    for finding, limit_kib in zip(result.findings, (64, 99), strict=True):
        assert finding["kind"] == "api-error"
        assert f"can have {limit_kib * 1024} bytes" in finding["message"]
    assert "only sm_75 and sm_86" in result.stdout


@pytest.mark.heavy
def test_only_sm_90a_has_large_static_shared_memory(tilefuzz):
    result = sweep(tilefuzz, PROGRAM, "-DHAS_LARGE_TILE", "--arch", "sm_80,sm_90a")
    assert cells_of_findings(result) == [("O3", "sm_80")]
    assert "49152 bytes of static shared memory" in result.findings[0]["message"]


@pytest.mark.parametrize(
    ("macro", "build", "reason"),
    [
        ("REFUSES_SM_75", "O3", "this kernel needs Ampere"),
        pytest.param("USES_CP_ASYNC", "O3", "requires .target sm_80", marks=pytest.mark.heavy),
        pytest.param("USES_REDUX", "O3", "__reduce_add_sync", marks=pytest.mark.heavy),
        *(
            pytest.param(macro, "clang-O3", reason, marks=[pytest.mark.heavy, needs_clang])
            for macro, reason in [
                ("REFUSES_SM_75", "needs Ampere"),
                ("USES_CP_ASYNC", "sm_80"),
                ("USES_REDUX", "__reduce_add_sync"),
            ]
        ),
    ],
)
def test_an_arch_that_the_source_does_not_support_is_no_error(tilefuzz, macro, build, reason):
    arguments = [PROGRAM, f"-D{macro}", "--build", build, "--arch", "sm_75,sm_80"]
    result = sweep(tilefuzz, *arguments)
    assert (result.returncode, list(verdicts(result).values())) == (0, ["unsupported", "passed"])
    assert reason in result.report["sweep"]["cells"][0]["reason"]
    assert "builds: 0 compiled" in sweep(tilefuzz, *arguments).stdout


def test_a_program_that_declines_an_arch_is_unsupported_there(tilefuzz):
    result = sweep(tilefuzz, PROGRAM, "--arch", "sm_75,sm_80", "--", 0, 8)
    assert (result.returncode, list(verdicts(result).values())) == (0, ["unsupported", "passed"])
    assert sweep(tilefuzz, PROGRAM, "--arch", "sm_75,sm_80", "--", 0, 9).returncode == 3


def test_what_no_arch_compiles_is_an_error(tilefuzz):
    result = sweep(tilefuzz, PROGRAM, "-DREFUSES_SM_75", "--arch", "sm_75")
    assert result.returncode == 2
    assert "this kernel needs Ampere" in result.stderr


def test_another_compile_error_is_shown_after_the_other_cells(tilefuzz):
    result = sweep(tilefuzz, PROGRAM, "-DHAS_TYPO", "--arch", "sm_75,sm_80")
    assert (result.returncode, list(verdicts(result).values())) == (2, ["incomplete", "passed"])
    assert "does not compile (build O3, sm_75)" in result.stderr
    assert "misspelt_fallback" in result.stderr


@pytest.mark.heavy
def test_editing_a_header_rebuilds_only_the_cells_that_read_it(tilefuzz):
    header = tilefuzz.folder / "debug only.h"
    header.write_text("")
    (tilefuzz.folder / "main.cu").write_text(
        f'#ifdef __CUDACC_DEBUG__\n#include "{header.name}"\n#endif\n#include "{PROGRAM}"\n'
    )
    assert sweep(tilefuzz, "main.cu", "--build", "O3,G").returncode == 0
    header.write_text("#define OVERRUNS_IN_G\n")
    result = sweep(tilefuzz, "main.cu", "--build", "O3,G")
    assert cells_of_findings(result) == [("G", "sm_90a")]
    # O3 is also compiled as a harness, to learn that the file is none.
    assert "builds: 1 compiled, 2 from the cache" in result.stdout


@pytest.mark.heavy
@needs_clang
def test_with_no_lists_it_is_the_whole_matrix(tilefuzz):
    result = sweep(tilefuzz, PROGRAM)
    builds = ["O3", "O0", "G", "clang-O3", "clang-O0"]
    archs = ["sm_75", "sm_80", "sm_86", "sm_89", "sm_90a"]
    assert verdicts(result) == {(build, arch): "passed" for build in builds for arch in archs}


@pytest.mark.heavy
@needs_clang
def test_clang_builds_for_a_family_target(tilefuzz):
    (tilefuzz.folder / "main.cu").write_text(
        '__global__ void fence() { asm volatile("tcgen05.fence::before_thread_sync;"); }\n'
        "int main() { fence<<<1, 32>>>(); }\n"
    )
    result = sweep(tilefuzz, "main.cu", "--build", "clang-O3", "--arch", "sm_100f")
    assert verdicts(result) == {("clang-O3", "sm_100f"): "passed"}


@pytest.mark.heavy
@needs_clang
def test_clang_has_what_nvcc_gives_every_source(tilefuzz):
    (tilefuzz.folder / "main.cu").write_text(
        "static_assert(__CUDACC_VER_MAJOR__ >= 12);\n"
        "__global__ void nothing() {}\n"
        "int main() { nothing<<<1, 1>>>(); return min(-1, 2U) != 2 || max(1.5F, 1.0) != 1.5; }\n"
    )
    assert sweep(tilefuzz, "main.cu", "--build", "O3,clang-O3").returncode == 0


@pytest.mark.heavy
@needs_clang
def test_what_clang_cannot_compile_is_explained(tilefuzz):
    managed = Path(__file__).parent.parent / "programs/api/binaries/managed.cu"
    result = sweep(tilefuzz, managed, "--build", "clang-O3")
    assert result.returncode == 2
    assert "clang cannot compile __managed__ variables" in result.stderr


@pytest.mark.heavy
def test_a_target_is_swept_over_its_points(tilefuzz):
    arguments = ["overruns", "--build", "O3,G", "--arch", "sm_75,sm_90a"]
    result = sweep_target(tilefuzz, *arguments)
    assert cells_of_findings(result) == [("G", "sm_75"), ("G", "sm_90a")]
    assert [f["config"] for f in result.findings] == [{"TILE": 2, "n": 3}] * 2
    assert "only unoptimized builds (G); only at TILE=2" in result.stdout
    points = [[p["verdict"] for p in cell["points"]] for cell in result.report["sweep"]["cells"]]
    assert points == [
        ["passed", "passed", "unsupported"],
        ["passed", "passed", "passed"],
        ["passed", "failed", "unsupported"],
        ["passed", "failed", "passed"],
    ]
    assert tilefuzz("replay", "--device", "cpu", result.findings[0]["crash_file"]).returncode == 1
    assert "builds: 0 compiled" in sweep_target(tilefuzz, *arguments).stdout


@pytest.mark.heavy
def test_a_case_that_one_cell_knows_meets_the_others(tilefuzz):
    sweep_target(tilefuzz, "overruns", "--build", "G", "--arch", "sm_90a")
    shutil.rmtree(tilefuzz.folder / "tilefuzz-out/overruns/corpus")
    # One case is too few for a cell's own search to come to the crash file.
    result = sweep_target(tilefuzz, "overruns", "--build", "G", "--arch", "sm_75,sm_90a", runs=1)
    assert cells_of_findings(result) == [("G", "sm_75"), ("G", "sm_90a")]


def test_results_that_differ_between_builds_are_shrunk_and_replayed(tilefuzz, device):
    result = sweep_target(tilefuzz, "differs", "--build", "O3,G", device=device)
    (finding,) = result.findings
    assert (result.returncode, finding["kind"], finding["build"]) == (1, "wrong-result", "G")
    assert (finding["config"], finding["differs_from"]) == ({"n": 5}, "O3")
    assert "out[4] is 1.01, but 1 in build O3" in finding["message"]
    replayed = tilefuzz.json("replay", "--device", device, finding["crash_file"])
    assert [replay["verdict"] for replay in replayed.report["replays"]] == ["reproduced"]


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("target", "status"),
    [("differs_within_tolerance", 0), ("differs_beyond_tolerance", 1), ("judges_for_itself", 0)],
)
def test_the_harness_says_how_far_builds_may_differ(tilefuzz, target, status):
    assert sweep_target(tilefuzz, target, "--build", "O3,G").returncode == status


@pytest.mark.heavy
def test_a_target_that_names_its_arch_is_unsupported_on_others(tilefuzz):
    result = sweep_target(tilefuzz, "needs_hopper", "--arch", "sm_75,sm_90a")
    assert (result.returncode, list(verdicts(result).values())) == (0, ["unsupported", "passed"])
    assert sweep_target(tilefuzz, "needs_hopper", "--arch", "sm_75").returncode == 3


@pytest.mark.parametrize(
    ("arguments", "text"),
    [
        ([], "sweep needs TARGET"),
        (["absent.cu"], "absent.cu"),
        ([PROGRAM, "--build", "O3,O9"], "unknown build 'O9'"),
        ([PROGRAM, "--arch", "sm_80,hopper"], "unknown arch 'hopper'"),
        ([PROGRAM, "--set", "n=1"], "has no axes"),
        ([HARNESS, "--build", "O3", "--kernel", "ones"], "a target takes no"),
        ([f"{HARNESS}:overruns", "--build", "O3", "--set", "TILE=3"], "3 is not a value of TILE"),
    ],
)
def test_bad_input_is_named(tilefuzz, arguments, text):
    result = sweep(tilefuzz, *arguments)
    assert result.returncode == 2
    assert text in result.stderr


@needs_gpu
def test_only_the_gpus_own_arch_runs_on_it(tilefuzz):
    own = tilefuzz.json("run", PROGRAM).report["arch"]
    other = "sm_80" if own == "sm_75" else "sm_75"
    result = sweep(tilefuzz, PROGRAM, "--arch", f"{other},{own}", device="auto")
    assert result.returncode == 0
    assert [cell["device"] for cell in result.report["sweep"]["cells"]] == ["cpu", "gpu"]


@needs_gpu
@pytest.mark.parametrize(
    ("target", "text"),
    [("wrong_uninstrumented", "out[4] is 2, but 1"), ("crashes_uninstrumented", "illegal")],
)
def test_a_case_that_fails_only_uninstrumented_is_reported_as_that(tilefuzz, target, text):
    (finding,) = sweep_target(tilefuzz, target, "--build", "O3", device="gpu").findings
    assert (finding["device"], finding["config"]) == ("gpu-uninstrumented", {"n": 5})
    assert finding["message"].startswith("it checks clean, but fails without instrumentation")
    assert text in finding["message"]
    assert tilefuzz("replay", finding["crash_file"]).returncode == 1
    assert tilefuzz("replay", "--device", "cpu", finding["crash_file"]).returncode == 3


@needs_gpu
def test_a_program_also_runs_uninstrumented(tilefuzz):
    result = sweep(tilefuzz, PROGRAM, "-DFAILS_UNINSTRUMENTED", "--build", "O3", device="gpu")
    (finding,) = result.findings
    assert (finding["kind"], finding["device"]) == ("program-failure", "gpu-uninstrumented")
