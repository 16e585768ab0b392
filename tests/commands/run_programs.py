"""The programs that the tests of `run` share."""

from pathlib import Path

LAUNCHER = Path(__file__).parent / "programs/launcher.cu"
POOL = Path(__file__).parent / "programs/pool.cu"


def line_of(source, mark):
    """The number of the line whose comment is `mark`."""
    lines = source.read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if line.endswith(f"// {mark}"))


def kinds_of(result):
    return [finding["kind"] for finding in result.findings]


def lines_of(result):
    return [finding["stack"][0]["line"] for finding in result.findings]
