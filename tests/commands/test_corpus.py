"""A project's own corpus, and compiling ahead."""

import json
import shutil

from harness_files import VECTORS, trouble


def fuzz(tilefuzz, target, *arguments, runs=300):
    return tilefuzz.json("fuzz", target, "--device", "cpu", "--seed", 1, "--runs", runs, *arguments)


def write_entry(file, target, **config):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps({"version": 1, "target": target, "config": config}))


def test_new_cases_go_to_the_corpus_and_name_no_folder_of_this_machine(tilefuzz):
    corpus = tilefuzz.folder / "my corpus"
    fuzz(tilefuzz, trouble("correct"), "--corpus", corpus)
    before = {
        file: (file.read_text(), file.stat().st_mtime_ns) for file in corpus.glob("correct/*")
    }
    assert len(before) > 3
    assert not (tilefuzz.folder / "tilefuzz-out/correct/corpus").exists()
    assert not any('"/' in text for text, _ in before.values())
    assert tilefuzz("replay", "--device", "cpu", corpus).returncode == 0

    # Once nothing new is left to reach, a run leaves the repository as it is.
    fuzz(tilefuzz, trouble("correct"), "--corpus", corpus, runs=3000)
    files = sorted(corpus.glob("correct/*"))
    fuzz(tilefuzz, trouble("correct"), "--corpus", corpus, runs=2000)
    assert sorted(corpus.glob("correct/*")) == files
    assert before == {file: (file.read_text(), file.stat().st_mtime_ns) for file in before}


def test_the_whole_corpus_is_replayed_first_whatever_the_budget(tilefuzz):
    corpus = tilefuzz.folder / "corpus"
    for n in (2, 3, 4, 90):
        write_entry(corpus / f"two_faults/{n}.json", "two_faults", n=n)
    write_entry(corpus / "correct/5.json", "correct", n=5)
    result = fuzz(tilefuzz, trouble("two_faults"), "--corpus", corpus, runs=1)
    assert [finding["kind"] for finding in result.findings] == ["out-of-bounds"]
    assert result.report["cases"] == 5  # the smallest case, and those four


def test_a_crash_file_in_the_corpus_is_a_regression_test_beyond_the_points(tilefuzz):
    (found,) = fuzz(tilefuzz, VECTORS, "--out", "earlier").findings
    write_entry(tilefuzz.folder / "corpus/wide.json", "vectors", WIDTH=8, count=8)
    shutil.copy(tilefuzz.folder / found["crash_file"], tilefuzz.folder / "corpus")
    result = fuzz(tilefuzz, VECTORS, "--corpus", "corpus", "--points", 1, runs=1)
    assert [finding["config"] for finding in result.findings] == [found["config"]]
    assert "left out 1 case of --corpus" in result.stdout


def test_a_damaged_corpus_is_not_clean(tilefuzz):
    (tilefuzz.folder / "corpus").mkdir()
    (tilefuzz.folder / "corpus/case.json").write_text("<<<<<<< HEAD")
    result = fuzz(tilefuzz, trouble("correct"), "--corpus", "corpus")
    assert (result.returncode, "case.json: it is not valid JSON" in result.stdout) == (3, True)
    assert fuzz(tilefuzz, trouble("correct"), "--corpus", "corpus/case.json").returncode == 2


def test_build_only_compiles_the_planned_points_and_runs_nothing(tilefuzz):
    result = fuzz(tilefuzz, VECTORS, "--build-only")
    (target,) = result.report["targets"]
    assert (result.returncode, result.report["cases"], result.findings) == (0, 0, [])
    assert (target["points_built"], target["points_unsupported"]) == (3, 1)
    assert "built 1 of 4 points" in fuzz(tilefuzz, VECTORS, "--build-only", "--points", 1).stdout
    assert not (tilefuzz.folder / "tilefuzz-out").exists()


def test_a_fault_that_fails_many_entries_is_printed_once(tilefuzz):
    for count in (1, 2, 3):
        entry = {"version": 1, "target": "vectors", "config": {"WIDTH": 4, "count": count}}
        (tilefuzz.folder / f"{count}.json").write_text(json.dumps(entry))
    result = tilefuzz("replay", ".", "--harness", VECTORS, "--device", "cpu")
    assert (result.stdout.count("error: out-of-bounds"), result.stdout.count("failed: ")) == (1, 3)
