"""Paths with spaces, accents, shell syntax and bytes that are not UTF-8."""

import json
import os
import re
import shutil
import subprocess
from urllib.parse import unquote_to_bytes
from xml.etree import ElementTree

import pytest
from harness_files import FOLDER

NAMES = {
    "accents": "Zoë's café 例",
    "latin1": os.fsdecode(b"caf\xe9 \xff"),
    "shell": "a$(touch ran)`touch ran`;#%[1]*&",
}
HEADER = "__device__ inline void put(int* out, int n) {\n  out[n] = 1;  // déjà vu\n}\n"
HARNESS = """#include <tilefuzz/tilefuzz.cuh>
#include "put ü.cuh"
__global__ void k(int* out, int n) { put(out, n); }
TILEFUZZ_TARGET(far)(tilefuzz::Case& c) {
  k<<<1, 1>>>(c.scratch<int>("out", 4).data(), c.size("n", 0, 9));
}
"""
PROGRAM = """#include "put ü.cuh"
__global__ void k(int* out) { put(out, 4); }
int main() {
  int* out;
  cudaMalloc(&out, 16);
  k<<<1, 1>>>(out);
  return cudaDeviceSynchronize();
}
"""
REPORTS = ["--sarif", "--junit", "--html"]


def spelled(name):
    """For bytes that are not UTF-8, nvcc writes '?' and JSON a replacement character."""
    return os.fsencode(name).decode(errors="replace").replace("\ufffd", "?")


def odd_project(tilefuzz, name):
    """Every folder has this name in it: of the tree, the source, the cache, and so on."""
    folders = {
        use: tilefuzz.folder / f"{use} {name}"
        for use in ("tree", "source", "headers", "out", "cache", "tmp")
    }
    for use in ("cache", "tree"):  # refused with such letters, which nvcc and the loader would read
        folders[use] = tilefuzz.folder / f"{use} {name.replace(NAMES['shell'], '')}"
    for folder in folders.values():
        folder.mkdir()
    built = tilefuzz.path.parent.parent
    for part in ("bin", "lib", "include", "share/tilefuzz/templates", "share/tilefuzz/fuzz"):
        shutil.copytree(built / part, folders["tree"] / part)
    tilefuzz.path = folders["tree"] / "bin/tilefuzz"
    (folders["headers"] / "put ü.cuh").write_text(HEADER)
    env = {"TILEFUZZ_CACHE_DIR": str(folders["cache"]), "TMPDIR": str(folders["tmp"])}
    return folders, env


def assert_names_the_header(finding, header):
    frame = finding["stack"][0]
    assert finding["kind"] == "out-of-bounds"
    assert (spelled(frame["file"]), frame["line"]) == (spelled(header), 2)
    assert finding["source_lines"][0] == "out[n] = 1;  // déjà vu"


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(NAMES["accents"] + NAMES["latin1"] + NAMES["shell"], id="all"),
        *(pytest.param(name, id=key, marks=pytest.mark.heavy) for key, name in NAMES.items()),
    ],
)
def test_a_harness_is_fuzzed_replayed_merged_and_exported(tilefuzz, name):
    folders, env = odd_project(tilefuzz, name)
    harness = folders["source"] / f"{name}.cu"
    harness.write_text(HARNESS)
    header = folders["headers"] / "put ü.cuh"
    flags = ["--device", "cpu", "-I", folders["headers"]]
    reports = [word for flag in REPORTS for word in (flag, folders["out"] / f"{name}.{flag[2:]}")]

    budget = ["--seed", 1, "--runs", 30, "--out", folders["out"]]
    result = tilefuzz.json("fuzz", harness, *flags, *budget, *reports, env=env)
    assert result.returncode == 1, result.stderr
    assert_names_the_header(result.findings[0], header)
    files = {spelled(row["file"]) for row in result.report["lines"] if row["digest"]}
    assert files == {spelled(header), spelled(harness)}

    sarif = json.loads((folders["out"] / f"{name}.sarif").read_text())
    place = sarif["runs"][0]["results"][0]["locations"][0]["physicalLocation"]
    uri = unquote_to_bytes(place["artifactLocation"]["uri"])
    assert uri == os.fsencode(header.relative_to(tilefuzz.folder))
    failure = ElementTree.parse(folders["out"] / f"{name}.junit").find(".//failure")
    assert "put ü.cuh:2" in failure.text
    assert "__device__ inline void put" in (folders["out"] / f"{name}.html").read_text()

    # The printed command, through a shell, byte for byte.
    (crash,) = (folders["out"] / "far").glob("*.json")
    printed = subprocess.run(
        [tilefuzz.path, "fuzz", harness, *map(str, flags + budget)],
        env=os.environ | env,
        capture_output=True,
    ).stdout
    command = re.search(rb"replay: tilefuzz (.*)", printed)[1]
    replayed = subprocess.run(
        ["sh", "-c", b'"$0" ' + command, tilefuzz.path],
        cwd=tilefuzz.folder,
        env=os.environ | env,
        capture_output=True,
    )
    assert b"reproduced: " in replayed.stdout, replayed.stderr

    merged = folders["tmp"] / "merged"
    assert tilefuzz("merge", folders["out"], "--out", merged, env=env).returncode == 1
    exported = tilefuzz("export", merged / "far" / crash.name, *flags, "-o", merged, env=env)
    assert exported.returncode == 0, exported.stderr
    assert "déjà vu".encode() in (merged / f"{crash.stem}.cu").read_bytes()
    assert not list(tilefuzz.folder.rglob("ran"))


@pytest.mark.heavy
@pytest.mark.parametrize("name", NAMES.values(), ids=NAMES)
@pytest.mark.parametrize("variant", ["O3 sm_80", "G sm_90a", "clang-O3 sm_90a"])
def test_a_program_is_run_and_suppressed(tilefuzz, name, variant):
    build, arch = variant.split()
    if build.startswith("clang") and not shutil.which("clang++-22"):
        pytest.skip("no clang")
    folders, env = odd_project(tilefuzz, name)
    program = folders["source"] / f"{name}.cu"
    program.write_text(PROGRAM)
    flags = [program, "--device", "cpu", "--build", build, "--arch", arch, "-I", folders["headers"]]
    result = tilefuzz.json("run", *flags, env=env)
    assert result.returncode == 1, result.stderr
    assert_names_the_header(result.findings[0], folders["headers"] / "put ü.cuh")
    assert spelled(result.findings[0]["launched_at"][0]["file"]) == spelled(program)

    known = folders["out"] / name
    known.write_text("* file:put ü.cuh:2 # connu\r\n", encoding="utf-16")
    assert tilefuzz("run", *flags, "--suppressions", known, env=env).returncode == 0


def test_a_tree_that_the_loader_cannot_name_is_refused(tilefuzz):
    (tilefuzz.folder / "a:b/bin").mkdir(parents=True)
    tilefuzz.path = shutil.copy(tilefuzz.path, tilefuzz.folder / "a:b/bin")
    result = tilefuzz("doctor")
    assert result.returncode == 2 and "cannot run from a folder with ':' or ';'" in result.stderr


def test_a_file_that_looks_like_a_flag_is_not_printed_as_one(tilefuzz):
    shutil.copy(FOLDER.parents[1] / "formats/v1/crash_race.json", tilefuzz.folder / "race.json")
    assert tilefuzz("merge", "race.json", "--out=-x").stdout.count("replay ./-x/silent_race/") == 1
