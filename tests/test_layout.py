"""Includes point down the layout table. The linker cannot see those of header-only code."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
# Lowest first, as the build has them. The public headers, "tilefuzz/...", lie below them all.
LISTED = re.search(r"set\(TILEFUZZ_FOLDERS (.+)\)", (ROOT / "CMakeLists.txt").read_text())
FOLDERS = ["tilefuzz", *LISTED[1].split()]
DEVICES = {"cpu", "gpu"}


def includes_in(folder):
    """Pairs of a file and the first part of a path that it includes."""
    top = ROOT / ("include" if folder == "tilefuzz" else "src") / folder
    for file in top.rglob("*"):
        if file.is_file():
            for part in re.findall(r'^\s*#\s*include ["<]([^/">]+)/', file.read_text(), re.M):
                yield str(file.relative_to(ROOT)), part


def test_every_folder_has_a_place_in_the_table():
    assert {path.name for path in (ROOT / "src").iterdir() if path.is_dir()} <= set(FOLDERS)


@pytest.mark.parametrize("folder", FOLDERS)
def test_includes_point_down(folder):
    forbidden = {"..", *FOLDERS[FOLDERS.index(folder) + 1 :]}
    if folder in DEVICES:
        forbidden |= DEVICES - {folder}
    includes = list(includes_in(folder))
    assert includes
    assert [(file, part) for file, part in includes if part in forbidden] == []
