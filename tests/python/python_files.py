"""Where the Python harnesses and programs of the tests are."""

from pathlib import Path

HERE = Path(__file__).resolve().parent
BUNDLED = HERE.parent.parent / "fuzz/triton"
HARNESSES = HERE / "harnesses"
PROGRAMS = HERE / "programs"


def place_of(file, comment):
    """The file and line, as a report has them, of the one line that ends with this comment."""
    (line,) = [
        number
        for number, text in enumerate(file.read_text().splitlines(), start=1)
        if text.endswith(f"# {comment}")
    ]
    return str(file), line


def places_in(stack):
    return [(frame["file"], frame["line"]) for frame in stack]
