"""The main job: the bundled targets are fuzzed, and their findings shrunk and replayed."""

import json
from pathlib import Path

import pytest
from harness_files import bug_line
from surroundings import ROOT

CORRECT = sorted(path.stem for path in (ROOT / "fuzz").glob("*.cu"))
PLANTED = sorted(path.stem for path in (ROOT / "fuzz/planted").glob("*.cu"))
CUTLASS = sorted(path.stem for path in (ROOT / "fuzz/cutlass").glob("*.cu"))
# No test host has such a GPU, so only the cpu device runs these.
BLACKWELL = sorted(
    path.stem
    for path in (*(ROOT / "fuzz").glob("*.cu"), *(ROOT / "fuzz/planted").glob("*.cu"))
    if 'TILEFUZZ_NEEDS_ARCH("sm_1' in path.read_text()
)

# What each planted bug is, and values that its smallest case must have.
FAULTS = {
    "column_plan": ("out-of-bounds", "O3", {"BN": 64, "m": 1, "n": 1}),
    "early_dependent": ("race", "O3", {"CHUNK": 128, "n": 129}),
    "early_pair_free": ("race", "O3", {"BLOCKS": 2, "m": 1, "n": 1}),
    "fragment_copy": ("misaligned", "G", {}),
    "gemv_accumulator": ("misaligned", "G", {}),
    "ldmatrix_fp8_tile": ("out-of-bounds", "O3", {"BK": 16}),
    "ldmatrix_operand_b": ("out-of-bounds", "O3", {"BM": 32, "BN": 16, "BK": 16, "WARPS": 4}),
    "missing_event": ("race", "O3", {"CHUNK": 32, "STAGES": 2, "n": 65}),
    "odd_warp_count": ("uninitialized-read", "O3", {"WARPS": 3, "rows": 1, "cols": 1}),
    "offset_vector_load": ("misaligned", "O3", {}),
    "offset_wrap": ("out-of-bounds", "O3", {}),
    "pending_tensor_load": ("race", "O3", {"ACCUMULATORS": 1, "m": 1, "n": 17}),
    "ragged_tail": ("out-of-bounds", "O3", {}),
    "scale_padding": ("uninitialized-read", "O3", {"BN": 16, "m": 1, "k": 160}),
    "short_last_copy": ("deadlock", "O3", {"TILE": 256, "n": 260}),
    "stage_refill": ("race", "O3", {"STAGES": 2, "warps": 1, "tiles": 3}),
    "tensor_map_by_value": ("bad-tensor-map", "O3", {}),
    "tile_overlap": ("out-of-bounds", "O3", {}),
    "unfenced_ticket": ("race", "O3", {"CHUNK": 128, "n": 129}),
}
BUG_IN_EARLIER_ACCESS = ("pending_tensor_load",)
HISTORY_KINDS = ("race", "uninitialized-read", "barrier-misuse", "deadlock")
SEEN_BY_GPU = [
    target
    for target in PLANTED
    if FAULTS[target][0] not in HISTORY_KINDS and target not in BLACKWELL
]
SEEN_BY = {"cpu": PLANTED, "gpu": SEEN_BY_GPU}


def errors_of(result):
    return [finding for finding in result.findings if finding["severity"] == "error"]


def skip_unless_it_runs(target, device):
    if device == "gpu" and target in BLACKWELL:
        pytest.skip("it needs a Blackwell GPU")


def check_planted_finding(finding):
    kind, build, values = FAULTS[finding["target"]]
    source = ROOT / f"fuzz/planted/{finding['target']}.cu"
    culprit = finding["related"][0] if finding["target"] in BUG_IN_EARLIER_ACCESS else finding
    places = [(Path(frame["file"]).name, frame["line"]) for frame in culprit["stack"]]
    assert (finding["kind"], finding["build"], finding["expected"]) == (kind, build, True)
    assert (source.name, bug_line(source)) in places
    assert finding["passing_builds"] == (["O3"] if build == "G" else [])
    assert finding["minimal"] and finding["config"].items() >= values.items()


def assert_no_axis_can_be_lowered(tilefuzz, finding, device):
    """Replays the cases just below the shrunk one, which checks the shrinker from outside."""
    stored = json.loads((tilefuzz.folder / finding["crash_file"]).read_text())
    folder = tilefuzz.folder / "lowered"
    folder.mkdir()
    (folder / "itself.json").write_text(json.dumps(stored))
    for axis, value in stored["config"].items():
        if isinstance(value, int) and not axis.isupper():
            for lower in {value // 2, *range(max(value - 8, 0), value)} - {value}:
                lowered = stored | {"config": stored["config"] | {axis: lower}}
                (folder / f"{axis}-{lower}.json").write_text(json.dumps(lowered))
    replayed = tilefuzz.json("replay", folder, "--device", device)
    assert replayed.returncode == 1
    # A value below its range is raised again, which gives the shrunk case itself.
    for again in errors_of(replayed):
        assert (again["config"], again["stack"]) == (finding["config"], finding["stack"])


@pytest.mark.parametrize("target", PLANTED)
def test_a_planted_bug_is_found_unaided_shrunk_and_replayed(tilefuzz, device, target):
    skip_unless_it_runs(target, device)
    assert not (ROOT / "corpus" / target).exists()
    result = tilefuzz.json("fuzz", target, "--device", device, "--seed", 1, "--runs", 1000)
    assert result.returncode == 0
    if target not in SEEN_BY[device]:
        assert (result.findings, result.report["cases"]) == ([], 1000)
        return
    (finding,) = errors_of(result)
    check_planted_finding(finding)
    assert_no_axis_can_be_lowered(tilefuzz, finding, "cpu")


@pytest.mark.parametrize("target", CORRECT)
def test_a_correct_target_is_clean(tilefuzz, device, target):
    skip_unless_it_runs(target, device)
    result = tilefuzz.json("fuzz", target, "--device", device, "--seed", 1, "--runs", 300)
    assert (result.returncode, result.findings, result.report["notes"]) == (0, [], [])
    (summary,) = result.report["targets"]
    assert summary["points_run"] == summary["points"]
    assert result.report["launches"] > 200


def test_a_target_with_an_arch_of_its_own_gets_it_unless_another_is_given(tilefuzz):
    name = "gemm_block_scaled"
    flags = ("--device", "cpu", "--runs", 5)
    assert tilefuzz.json("fuzz", name, *flags).report["arch"] == "sm_120f"
    mixed = tilefuzz.json("fuzz", "copy", name, *flags)
    assert (mixed.returncode, mixed.report["arch"]) == (0, "sm_90a")
    assert f"the cpu device stands in for sm_120f in {name}" in mixed.report["notes"]
    assert "needs --arch sm_120f" in tilefuzz("fuzz", name, "--arch", "sm_90a").stderr
    assert "warps" in tilefuzz("list", name).stdout
    replayed = tilefuzz.json("replay", ROOT / "corpus" / name)
    assert {answer["verdict"] for answer in replayed.report["replays"]} == {"passed"}


@pytest.mark.heavy
def test_a_sweep_adds_the_arch_that_a_target_needs(tilefuzz):
    result = tilefuzz.json("sweep", "gemm_block_scaled", "--build", "O3", "--runs", 20)
    assert (result.returncode, result.report["sweep"]["archs"][-1]) == (0, "sm_120f")


@pytest.mark.heavy
def test_every_seed_runs(tilefuzz, device):
    left_out = BLACKWELL if device == "gpu" else []
    folders = [path for path in (ROOT / "corpus").iterdir() if path.name not in left_out]
    result = tilefuzz.json("replay", *folders, "--device", device)
    assert {answer["verdict"] for answer in result.report["replays"]} == {"passed"}
    assert {path.name for path in (ROOT / "corpus").iterdir()} - set(CUTLASS) == set(CORRECT)


@pytest.mark.heavy
def test_the_default_run_finds_every_planted_bug_and_nothing_else(tilefuzz, device):
    result = tilefuzz.json("fuzz", "--device", device, "--seed", 1)
    assert (result.returncode, result.report["unchecked"]) == (0, [])
    assert sorted(finding["target"] for finding in errors_of(result)) == SEEN_BY[device]
    assert {finding["target"] for finding in result.findings} == set(SEEN_BY[device])
    skipped = [target["target"] for target in result.report["targets"] if "skipped" in target]
    assert sorted(skipped) == sorted(CUTLASS + (BLACKWELL if device == "gpu" else []))
    for finding in errors_of(result):
        check_planted_finding(finding)


def test_each_device_replays_the_others_crash_files(tilefuzz, device):
    """With device=cpu this replays the files that an H100 wrote, kept in from_gpu."""
    folder = Path(__file__).parent / "from_gpu"
    if device == "gpu":
        tilefuzz("fuzz", *SEEN_BY_GPU, "--device", "cpu", "--seed", 1, "--runs", 1000)
        folder = tilefuzz.folder / "tilefuzz-out"
    files = sorted(path for path in folder.glob("*/*.json") if "underaligned" not in path.name)
    assert sorted(path.parent.name for path in files) == SEEN_BY_GPU
    result = tilefuzz.json("replay", *files, "--device", device)
    assert [answer["verdict"] for answer in result.report["replays"]] == ["reproduced"] * len(files)
