"""A pool allocator that names its pieces gets exact bounds."""

import subprocess
from pathlib import Path

import pytest
from run_programs import POOL, kinds_of, line_of

HEADERS = Path(__file__).resolve().parents[2] / "include"


@pytest.mark.parametrize("build", ["O3", "G"])
def test_correct_use_is_silent_while_kernels_lag_behind_the_host(tilefuzz, device, build):
    result = tilefuzz.json("run", "--device", device, "--build", build, POOL, "--", "correct")
    assert (result.returncode, result.stdout, result.findings) == (0, "ok\n", []), result.stderr


@pytest.mark.parametrize(
    ("use", "build", "kind", "text"),
    [
        ("overrun", "O3", "out-of-bounds", "starts 0 bytes past the end of keys (256 bytes)"),
        ("overrun", "G", "out-of-bounds", "starts 0 bytes past the end of keys (256 bytes)"),
        ("jump", "O3", "out-of-bounds", "it lands at offset 0 of values"),
        ("memset", "O3", "out-of-bounds", "runs 4 bytes past the end of keys"),
        ("stale", "O3", "use-after-free", "at offset 0 of keys"),
        ("free-twice", "O3", "use-after-free", "keys (256 bytes) is freed for the second time"),
    ],
)
def test_a_fault_names_the_piece(tilefuzz, device, use, build, kind, text):
    result = tilefuzz.json("run", "--device", device, "--build", build, POOL, "--", use)
    assert kinds_of(result) == [kind], result.stderr
    assert text in result.stderr
    assert result.findings[0]["object"]["allocated_at"][0]["line"] == line_of(POOL, "naming")


def test_a_piece_must_fit_its_pool(tilefuzz, device):
    result = tilefuzz.json("run", "--device", device, POOL, "--", "too-large")
    assert kinds_of(result) == ["out-of-bounds"]
    assert "tilefuzz_pool_allocate" in result.stderr


def test_the_header_is_plain_c_and_does_nothing_outside_tilefuzz(tmp_path):
    (tmp_path / "main.c").write_text("""
        #include <tilefuzz/pool.h>
        int main(void) {
          char piece[8] = {0};
          tilefuzz_pool_allocate(piece, sizeof piece, "piece");
          tilefuzz_pool_free(piece);
          return (int)tilefuzz_pool_gap_bytes() != 0;
        }""")
    flags = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", f"-I{HEADERS}"]
    subprocess.run(["gcc", *flags, "main.c"], cwd=tmp_path, check=True)
    assert subprocess.run([tmp_path / "a.out"]).returncode == 0
