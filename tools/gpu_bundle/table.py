"""What became of each case and kernel, and the table that shows it."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass, field

PASSED, FAILED, UNSUPPORTED, OUT_OF_TIME = (
    "passed",
    "FAILED",
    "unsupported",
    "out of time",
)
RIVALS = ("cuBLASLt", "cuDNN", "JAX", "tuned")


@dataclass
class Outcome:
    verdict: str
    text: str = ""  # What the tool printed if it passed, and else the cause.
    # For a kernel, by rival.
    microseconds: dict[str, float] = field(default_factory=dict)
    agrees_with: list[str] = field(default_factory=list)

    def figures(self) -> dict[str, float]:
        return {k: float(v) for k, v in re.findall(r"(\w+)=([\d.]+)", self.text)}


def case_rows(cases: dict[str, Outcome]) -> list[dict[str, str]]:
    groups: dict[str, Counter[str]] = {}
    for name, outcome in cases.items():
        groups.setdefault(name.partition("/")[0], Counter())[outcome.verdict] += 1
    verdicts = (PASSED, FAILED, UNSUPPORTED, OUT_OF_TIME)
    return [
        {
            "check": group,
            "result": ", ".join(f"{counts[v]} {v}" for v in verdicts if counts[v]),
        }
        for group, counts in groups.items()
    ]


def kernel_row(name: str, outcome: Outcome) -> dict[str, str]:
    row = {"check": name, "agrees with": ", ".join(outcome.agrees_with)}
    if outcome.verdict != PASSED:
        return row | {"result": outcome.verdict}
    figures = outcome.figures()
    if "median_us" not in figures:
        count = figures["warp_instructions"]
        return row | {"result": f"simulated {count:.0f} warp instructions"}
    ours = figures["median_us"]
    row["result"] = f"timed, {figures['min_us']:.1f} to {figures['max_us']:.1f}"
    row["Tegula us"] = f"{ours:.1f}"
    for rival, theirs in outcome.microseconds.items():
        row[f"{rival} us (ratio)"] = f"{theirs:.1f} ({ours / theirs:.2f})"
    return row


def format_table(rows: list[dict[str, str]]) -> str:
    """Leaves out the columns that are empty."""
    words = ["check", "result", "agrees with"]
    numbers = ["Tegula us", *(f"{rival} us (ratio)" for rival in RIVALS)]
    titles = [t for t in words + numbers if any(row.get(t) for row in rows)]
    rows = [{title: title for title in titles}, *rows]
    widths = {t: max(len(row.get(t, "")) for row in rows) for t in titles}
    return "\n".join(
        "  ".join(
            f"{row.get(t, ''):{'<' if t in words else '>'}{widths[t]}}" for t in titles
        ).rstrip()
        for row in rows
    )
