"""Prints the totals of a CI run, from arguments of the form STEP=EXIT_STATUS.

The step `tests` counts as the cases in Bazel's XML, and any other as one.
"""

from __future__ import annotations

import subprocess
import sys
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from xml.etree import ElementTree


def count_cases(reports: Iterable[Path]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for report in reports:
        try:
            cases = list(ElementTree.parse(report).iter("testcase"))
        except ElementTree.ParseError:
            cases = []
        if not cases:  # The test died, or ran nothing.
            print(f"{report} reports no test case")
            counts["failed"] += 1
        for case in cases:
            tags = {child.tag for child in case}
            if tags & {"failure", "error"}:
                counts["failed"] += 1
            elif "skipped" in tags or case.get("status") == "notrun":
                counts["skipped"] += 1
            else:
                counts["passed"] += 1
    return counts


def add_steps(cases: Counter[str], statuses: dict[str, int]) -> Counter[str]:
    counts = cases.copy()
    for step, status in statuses.items():
        if step != "tests":
            counts["failed" if status else "passed"] += 1
        elif not cases["failed"] and (status or not cases["passed"]):
            counts["failed"] += 1  # The build broke, or a test failed as it ended.
    return counts


def _reports() -> list[Path]:
    """Those of today's tests: bazel-testlogs also keeps those of deleted ones."""
    query = ["./bazelw", "query", "tests(//...)"]
    labels = subprocess.run(query, capture_output=True, text=True, check=False).stdout
    folders = [
        Path("bazel-testlogs", *label[2:].split(":")) for label in labels.split()
    ]
    return [
        report
        for folder in folders
        for pattern in ("test.xml", "shard_*/test.xml")
        for report in folder.glob(pattern)
    ]


def main() -> int:
    steps = (argument.split("=") for argument in sys.argv[1:])
    statuses = {step: int(status) for step, status in steps}
    counts = add_steps(count_cases(_reports()), statuses)
    skipped = f", {counts['skipped']} skipped" if counts["skipped"] else ""
    print(f"{counts['passed']} passed, {counts['failed']} failed{skipped}")
    return 1 if counts["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
