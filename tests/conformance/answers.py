"""Condenses what run_forms.py wrote on a GPU into answers.txt, and judges other results by it.

    python3 answers.py FOLDER "NAME OF THE GPU"

A line holds a hash of a form's code and then its answer: a digest of all its results where PTX is
exact, or a sample of them where PTX only bounds the error.
"""

import argparse
import array
import hashlib
import json
import math
from collections.abc import Iterator
from pathlib import Path

from families import FAMILIES
from form import Form, Results, Tolerance
from operands import KINDS, FloatFormat, Kind, values

ANSWERS = Path(__file__).with_name("answers.txt")
SAMPLE_STEP = 7  # shorter than a list of edge cases and prime to its length, so it meets them all


def key_of(form: Form) -> str:
    return hashlib.sha256(form.code.encode()).hexdigest()[:10]


def _floats(kind: Kind, bits: int) -> Iterator[tuple[FloatFormat, int]]:
    if kind.format:
        for shift in range(0, kind.bits, kind.format.bits):
            yield kind.format, (bits >> shift) % (1 << kind.format.bits)


def _with_one_nan(kind: Kind, row: list[int]) -> list[int]:
    """PTX does not say which NaN an instruction gives."""
    if not kind.format:
        return row
    magnitude, infinity = kind.format.sign - 1, kind.format.infinity
    for shift in range(0, kind.bits, kind.format.bits):
        ones = (2 * magnitude + 1) << shift
        row = [bits | ones if bits >> shift & magnitude > infinity else bits for bits in row]
    return row


def answer_of(form: Form, results: Results) -> str:
    if form.tolerance:
        return ",".join(f"{bits:x}" for bits in results[0][::SAMPLE_STEP])
    digest = hashlib.sha256()
    for kind, row in zip(form.outputs, results, strict=True):
        digest.update(array.array("Q", _with_one_nan(KINDS[kind], row)).tobytes())
    return digest.hexdigest()[:12]


def _is_close(number: FloatFormat, found_bits: int, recorded_bits: int, bound: Tolerance) -> bool:
    found, recorded = number.decode(found_bits), number.decode(recorded_bits)
    if not math.isfinite(recorded):
        return found == recorded or (math.isnan(found) and math.isnan(recorded))
    # The bound is on the GPU's distance from the true value, which the executor has to round.
    allowed = bound.relative * abs(recorded) + bound.absolute + number.last_place(recorded_bits)
    return abs(found - recorded) <= allowed


def disagreement(form: Form, results: Results, answer: str) -> str | None:
    if not form.tolerance:
        return None if answer_of(form, results) == answer else "its digest differs"
    kind = KINDS[form.outputs[0]]
    for thread, text in zip(range(0, form.threads, SAMPLE_STEP), answer.split(","), strict=True):
        found, recorded = results[0][thread], int(text, 16)
        pairs = zip(_floats(kind, found), _floats(kind, recorded), strict=True)
        if not all(_is_close(number, a, b, form.tolerance) for (number, a), (_, b) in pairs):
            operands = [hex(values(k, i, form.threads)[thread]) for i, k in enumerate(form.inputs)]
            return f"{', '.join(operands)} gives {found:#x} and not about {recorded:#x}"
    return None


def read_answers() -> dict[str, str]:
    rows = (line.split() for line in ANSWERS.read_text().splitlines() if not line.startswith("#"))
    return {key: answer for key, answer in rows}


def read_results(folder: Path, family: str) -> dict[str, Results]:
    return json.loads((folder / f"{family}.json").read_text())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("gpu")
    arguments = parser.parse_args()
    lines = [f"# Written by answers.py from results on: {arguments.gpu}"]
    for family, forms in FAMILIES.items():
        results = read_results(arguments.folder, family)
        lines.append(f"# {family}")
        lines += [f"{key_of(form)} {answer_of(form, results[form.code])}" for form in forms()]
    ANSWERS.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
