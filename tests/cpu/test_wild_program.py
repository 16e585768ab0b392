"""A scope changes what is reported, and never what a kernel can reach."""

from pathlib import Path

import pytest

SOURCE = Path(__file__).with_name("wild_program.cu")


@pytest.mark.parametrize(
    ("scope", "status"),
    [
        ([], 1),
        (["--checks", "race"], 0),
        (["--skip-kernel", "wild"], 0),
        (["--kernel", "tame"], 0),
        (["--launches", "1"], 0),
        (["--suppressions", "known"], 0),
    ],
)
def test_host_memory_is_out_of_reach_in_every_scope(tilefuzz, scope, status):
    (tilefuzz.folder / "known").write_text("out-of-bounds function:wild # on purpose\n")
    result = tilefuzz("run", "--device", "cpu", *scope, SOURCE)
    assert (result.returncode, result.stdout) == (status, "copy 0, secret 42\n"), result.stderr
