"""A full disk is an error that names the file. What was found is still told, and is never clean."""

import json
import os
import shutil
import subprocess

import pytest
from harness_files import trouble
from run_programs import LAUNCHER

FULL = "No space left on device"
FILL = "cat /dev/zero > disk/filler 2> /dev/null;"
FUZZ = f"fuzz '{trouble('two_faults')}' --device cpu --seed 1 --runs 200"
RUN = f"run --device cpu '{LAUNCHER}'"


def shell(tilefuzz, script, *prefix):
    """In the script, $0 is tilefuzz."""
    command = [*prefix, "sh", "-c", script, tilefuzz.path]
    return subprocess.run(command, cwd=tilefuzz.folder, capture_output=True, text=True)


@pytest.fixture
def on_disk(tilefuzz):
    """Runs a script for which `disk` is a small file system. `kept` is a copy of what it left."""
    (tilefuzz.folder / "disk").mkdir()

    def run(size, script):
        shutil.rmtree(tilefuzz.folder / "kept", ignore_errors=True)
        mount = f"mount -t tmpfs -o size={size} none disk || exit 99"
        whole = f"{mount}; {script}; status=$?; cp -r disk kept; exit $status"
        return shell(tilefuzz, whole, "unshare", "--map-root-user", "--mount")

    if not shutil.which("unshare") or run("4k", "true").returncode != 0:
        pytest.skip("this machine allows no mount namespace")
    return run


@pytest.mark.parametrize("pages", [1, 2, 4, 8])
def test_a_full_output_folder_still_reports_and_leaves_whole_files(tilefuzz, on_disk, pages):
    done = on_disk(f"{4 * pages}k", f'"$0" {FUZZ} --out disk --json r.json')
    assert (done.returncode, FULL in done.stderr) == (2, True)
    report = json.loads((tilefuzz.folder / "r.json").read_text())
    assert FULL in report["unchecked"][-1]["reason"]
    assert done.stdout.count("\nerror: ") == len(report["findings"])
    for file in (tilefuzz.folder / "kept").rglob("*"):
        assert file.is_dir() or json.loads(file.read_text())["version"] == 1


def test_a_finding_that_cannot_be_saved_is_printed_with_its_case(tilefuzz, on_disk):
    done = on_disk("4k", f'"$0" {FUZZ} --set n=90 --out disk --json r.json')
    assert (done.returncode, "n=90" in done.stdout, "replay:" in done.stdout) == (2, True, False)
    (finding,) = json.loads((tilefuzz.folder / "r.json").read_text())["findings"]
    assert (finding["kind"], "crash_file" in finding) == ("out-of-bounds", False)


@pytest.mark.parametrize("flag", ["--json", "--sarif", "--junit", "--html"])
def test_a_report_that_does_not_fit_spares_the_others(tilefuzz, on_disk, flag):
    other = "--sarif" if flag == "--json" else "--json"
    done = on_disk("4k", f'{FILL} "$0" {RUN} {flag} disk/report {other} other -- overrun')
    assert (done.returncode, f"cannot write disk/report: {FULL}" in done.stderr) == (2, True)
    assert "error: out-of-bounds" in done.stderr
    assert "out-of-bounds" in (tilefuzz.folder / "other").read_text()
    assert os.listdir(tilefuzz.folder / "kept") == ["filler"]


@pytest.mark.parametrize(
    "room", ["2000k", *(pytest.param(f"{k}k", marks=pytest.mark.heavy) for k in (8, 3000))]
)
def test_a_full_cache_is_named_and_works_once_it_has_room(on_disk, room):
    run = f'TILEFUZZ_CACHE_DIR=disk "$0" {RUN} -- fill'
    done = on_disk(room, f"{run}; echo $?; mount -o remount,size=64m disk; {run}")
    assert (done.stdout, done.returncode) == ("2\n7\n", 0)
    assert FULL in done.stderr and "does not compile" not in done.stderr


def test_a_process_that_cannot_start_its_journal_is_not_clean(on_disk):
    """The first process has room, and the second has none."""
    second = f"?{FILL} /proc/$PPID/exe overrun"
    done = on_disk("64k", f"TMPDIR=$PWD/disk \"$0\" {RUN} -- fill '{second}'")
    assert (done.returncode, "results that were not recorded" in done.stderr) == (3, True)


def test_a_finding_that_the_journal_cannot_hold_is_not_clean(on_disk):
    done = on_disk("64k", f"TMPDIR=$PWD/disk \"$0\" {RUN} -- fill '?{FILL}' overrun")
    assert (done.returncode, "results that were not recorded" in done.stderr) == (3, True)


def test_a_full_temporary_folder_is_named(on_disk):
    done = on_disk("4k", f'{FILL} TMPDIR=$PWD/disk "$0" {RUN} -- overrun')
    assert (done.returncode, FULL in done.stderr) == (2, True)


def test_a_full_stdout_is_an_error_and_the_files_are_written(tilefuzz):
    done = shell(tilefuzz, f'"$0" {FUZZ} --set n=1 --json r.json > /dev/full')
    assert (done.returncode, f"cannot print the results: {FULL}" in done.stderr) == (2, True)
    assert json.loads((tilefuzz.folder / "r.json").read_text())["cases"] == 200


def test_a_limit_on_file_size_is_an_error_that_names_the_file(tilefuzz):
    done = shell(tilefuzz, 'ulimit -f 1; "$0" run --device cpu --html page -- true')
    assert (done.returncode, "cannot write page: File too large" in done.stderr) == (2, True)
    assert list(tilefuzz.folder.iterdir()) == []
