"""The harnesses that these tests share. They are used in place, so that each compiles once."""

from pathlib import Path

FOLDER = Path(__file__).resolve().parent / "harnesses"
VECTORS = FOLDER / "vectors.cu"


def trouble(target):
    return f"{FOLDER / 'troubles.cu'}:{target}"


def bug_line(source):
    lines = Path(source).read_text().splitlines()
    (number,) = (n for n, line in enumerate(lines, 1) if "// BUG" in line)
    return number


def ending(target):
    return f"{FOLDER / 'endings.cu'}:{target}"
