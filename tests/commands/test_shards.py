"""One campaign on several workers and in shards, and tilefuzz merge."""

import json
import signal

import pytest
from harness_files import VECTORS, trouble
from running import Running

SMALLEST = {"WIDTH": 4, "threads": 32, "count": 1, "in.offset": 0}


def fuzz(tilefuzz, target, out, *arguments, runs=200, **options):
    return tilefuzz.json(
        "fuzz",
        target,
        "--device",
        "cpu",
        "--seed",
        1,
        "--runs",
        runs,
        "--out",
        out,
        *arguments,
        **options,
    )


def files_in(folder):
    return {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("*.json")}


def test_a_seed_gives_the_same_files_with_any_number_of_jobs(tilefuzz):
    one = fuzz(tilefuzz, VECTORS, "one", "--jobs", 1, runs=4000)
    four = fuzz(tilefuzz, VECTORS, "four", "--jobs", 4, runs=4000)
    assert one.report["cases"] == four.report["cases"] == 4000
    assert [finding["config"] for finding in four.findings] == [SMALLEST]
    assert four.stdout.count("error: out-of-bounds") == 1
    assert files_in(tilefuzz.folder / "one") == files_in(tilefuzz.folder / "four")


def test_one_target_has_a_worker_for_each_job(tilefuzz):
    with Running(tilefuzz, "fuzz", trouble("correct"), "--jobs", 3) as run:
        run.reach(lambda: len(run.processes("tilefuzz-worker")) == 3)
        run.process.send_signal(signal.SIGINT)
        assert run.end() == 3


@pytest.mark.parametrize("indices", [(1, 2), (0, 1)])
def test_shards_divide_the_points_and_cases_and_merge_joins_them(tilefuzz, indices):
    shards = [
        fuzz(tilefuzz, VECTORS, f"s{i}", "-DFIXED", "--shard", f"{i}/2", runs=201) for i in indices
    ]
    assert sorted(shard.report["targets"][0]["points_run"] for shard in shards) == [1, 2]
    merged = tilefuzz.json("merge", *(f"s{i}" for i in indices), "--out", "all")
    (target,) = merged.report["targets"]
    assert (merged.returncode, merged.report["cases"], merged.report["seed"]) == (0, 201, 1)
    assert (target["points_run"], target["points_unsupported"]) == (3, 1)
    corpora = [files_in(tilefuzz.folder / f"s{i}") for i in indices]
    assert files_in(tilefuzz.folder / "all") == corpora[0] | corpora[1]
    assert target["corpus"] == len(corpora[0]) + len(corpora[1])
    assert tilefuzz.json("merge", "all", "--out", "again").report["cases"] == 201


def test_a_shard_with_no_supported_point_is_incomplete_but_the_campaign_is_not(tilefuzz):
    statuses = [
        fuzz(tilefuzz, VECTORS, "out", "-DFIXED", "--shard", f"{i}/5").returncode for i in range(5)
    ]
    assert sorted(statuses) == [0, 0, 0, 0, 3]
    merged = tilefuzz.json("merge", "out", "--out", "out")
    assert (merged.returncode, merged.report["targets"][0]["points_run"]) == (0, 3)


def test_merge_folds_a_finding_and_keeps_its_smallest_case(tilefuzz):
    for out, counts in (("a", "50..60"), ("b", "9..20"), ("c", "101..110")):
        fuzz(tilefuzz, VECTORS, out, "--set", f"count={counts}")
    merged = tilefuzz.json("merge", "a", "b", "c", "--out", "deep/er")
    (finding,) = merged.findings
    assert (merged.returncode, finding["config"]["count"], merged.report["cases"]) == (1, 9, 600)
    assert finding["crash_file"].startswith("deep/er/vectors/")
    crash_file = tilefuzz.folder / finding["crash_file"]
    stored = json.loads(crash_file.read_text())
    assert (
        stored["config"]["count"],
        (crash_file.parent / stored["harness_relative"]).resolve(),
    ) == (9, VECTORS)


def test_merge_takes_reports_too_and_counts_a_run_once(tilefuzz):
    for i in (1, 2):
        fuzz(tilefuzz, VECTORS, f"s{i}", "--shard", f"{i}/2")
    merged = tilefuzz.json("merge", "report-0.json", "report-1.json", "s1", "s1", "--out", "all")
    assert (merged.report["cases"], merged.report["unchecked"]) == (200, [])
    assert [finding["config"] for finding in merged.findings] == [SMALLEST]


def test_a_missing_shard_is_never_clean(tilefuzz):
    fuzz(tilefuzz, trouble("correct"), "s2", "--shard", "2/3")
    fuzz(tilefuzz, trouble("correct"), "other", "--shard", "1/3", "--set", "n=1..9")
    merged = tilefuzz.json("merge", "s2", "other", "s3")
    assert merged.returncode == 3
    assert "shards 1/3, 3/3 of troubles.cu:correct: not among the inputs" in merged.stdout
    assert "cannot read s3" in merged.stdout
    assert tilefuzz("merge", "nowhere").returncode == 2


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
def test_what_a_killed_shard_had_saved_is_kept(tilefuzz, how):
    target, out = trouble("two_faults"), tilefuzz.folder / "killed"
    with Running(tilefuzz, "fuzz", target, "--out", out, "--shard", "2/2", "--jobs", 1) as run:
        run.reach(lambda: len([*out.glob("*/*.json")]) == 2 and any(out.glob("*/corpus/*.json")))
        run.process.send_signal(how)
        run.end()
    merged = tilefuzz.json("merge", "killed", "--out", "all")
    assert sorted(finding["kind"] for finding in merged.findings) == [
        "out-of-bounds",
        "wrong-result",
    ]
    assert "shard 2/2 of troubles.cu:two_faults: did not finish" in merged.stdout
    assert files_in(out) == files_in(tilefuzz.folder / "all")

    for i in (1, 2):
        fuzz(tilefuzz, target, "again", "--shard", f"{i}/2")
    assert tilefuzz.json("merge", "killed", "again", "--out", "all").report["unchecked"] == []


def test_merge_does_not_report_a_crash_file_that_a_later_run_found_fixed(tilefuzz):
    assert fuzz(tilefuzz, VECTORS, "out").returncode == 1
    assert fuzz(tilefuzz, VECTORS, "out", "-DFIXED").returncode == 0
    assert tilefuzz("merge", "out", "--out", "all").returncode == 0
    (crash,) = (tilefuzz.folder / "all/vectors").glob("out-of-bounds-*.json")
    again = tilefuzz.json("merge", "all", "--out", "again")
    assert (again.returncode, again.report["fixed"]) == (0, [f"vectors/{crash.name}"])


@pytest.mark.parametrize("narrowing", [["WIDTH=1"], ["WIDTH=4", "--set", "count=8"]])
def test_a_crash_file_that_a_later_run_skipped_is_not_fixed(tilefuzz, narrowing):
    assert fuzz(tilefuzz, VECTORS, "out").returncode == 1
    assert fuzz(tilefuzz, VECTORS, "out", "--set", *narrowing).returncode == 0
    merged = tilefuzz.json("merge", "out", "--out", "all")
    assert (merged.returncode, [finding["config"] for finding in merged.findings]) == (
        1,
        [SMALLEST],
    )


def test_a_budget_that_ends_before_a_crash_file_does_not_hide_it(tilefuzz):
    assert fuzz(tilefuzz, VECTORS, "out").returncode == 1
    short = fuzz(tilefuzz, VECTORS, "out", runs=1)
    assert (short.returncode, short.report["cases"], short.report["fixed"]) == (1, 1, [])


def test_merge_writes_nothing_outside_its_output_folder(tilefuzz):
    fuzz(tilefuzz, trouble("correct"), "in")
    (tilefuzz.folder / "in/odd.json").write_text(
        '{"version": 1, "target": "../escaped", "config": {}}'
    )
    merged = tilefuzz("merge", "in", "--out", "all")
    assert (merged.returncode, "is not the name of a target" in merged.stdout) == (3, True)
    assert not (tilefuzz.folder / "escaped").exists()


def test_a_slurm_array_gives_the_shard_unless_the_flag_does(tilefuzz):
    def shard(task, *arguments):
        numbers = {"ID": task, "MIN": 10, "MAX": 30, "COUNT": 3}
        env = {f"SLURM_ARRAY_TASK_{name}": str(number) for name, number in numbers.items()}
        return fuzz(tilefuzz, trouble("correct"), "out", *arguments, runs=30, env=env)

    report = shard(20).report
    assert (report["shard"]["index"], report["shard"]["count"], report["cases"]) == (2, 3, 10)
    assert shard(20, "--shard", "1/1").report["cases"] == 30
    uneven = shard(15)
    assert (uneven.returncode, "give --shard I/N" in uneven.stderr) == (2, True)


def test_two_runs_share_an_output_folder(tilefuzz):
    arguments = ["fuzz", trouble("two_faults"), "--out", "out", "--runs", 2000, "--seed"]
    with Running(tilefuzz, *arguments, 1) as first, Running(tilefuzz, *arguments, 2) as second:
        assert (first.end(), second.end()) == (1, 1)
    replays = tilefuzz.json("replay", "--device", "cpu", "out").report["replays"]
    verdicts = [replay["verdict"] for replay in replays]
    assert (verdicts.count("reproduced"), set(verdicts)) == (2, {"reproduced", "passed"})
    assert not any((tilefuzz.folder / "out").rglob("*partial"))
