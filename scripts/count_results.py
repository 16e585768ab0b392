"""Print one line that adds up the JUnit files named on the command line."""

import sys
from collections import Counter
from xml.etree import ElementTree


def verdict(case: ElementTree.Element) -> str:
    if case.find("failure") is not None or case.find("error") is not None:
        return "failed"
    skipped = case.find("skipped")
    if skipped is None:
        return "passed"
    # CTest also files a test under "skipped" when it could not start it.
    could_not_start = case.get("status") == "notrun" and "SKIP_" not in skipped.get("message", "")
    return "failed" if could_not_start else "skipped"


def main(files: list[str]) -> None:
    counts = Counter(
        verdict(case) for file in files for case in ElementTree.parse(file).iter("testcase")
    )
    print(f"{counts['passed']} passed, {counts['failed']} failed, {counts['skipped']} skipped")


if __name__ == "__main__":
    main(sys.argv[1:])
