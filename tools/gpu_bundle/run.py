"""Checks this bundle's cases, times its kernels beside JAX, and prints one table."""

from __future__ import annotations

import argparse
import importlib.util
import json
import os
import re
import subprocess
import sys
import tempfile
import time
import zipfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import judge

BUNDLE = Path(__file__).absolute().parent
# The shares of the budget by which the cases, our timings and JAX's must be over.
CASES_END, KERNELS_END, JAX_END = 0.45, 0.7, 0.98
# One run may not hold up the rest for longer.
SECONDS_PER_RUN = 60
PASSED, FAILED, UNSUPPORTED, OUT_OF_TIME = (
    "passed",
    "FAILED",
    "unsupported",
    "out of time",
)


@dataclass
class Outcome:
    verdict: str
    text: str = ""  # What xla_run printed if it passed, and else the cause.


class Checker:
    def __init__(self, args: argparse.Namespace, data: Path, start: float) -> None:
        self.args, self.data, self.start = args, data, start
        self.manifest = json.loads((data / "manifest.json").read_text())
        self.target = ""
        libraries = [str(BUNDLE / "lib"), os.environ.get("LD_LIBRARY_PATH", "")]
        self.environment = {
            **os.environ,
            "LD_LIBRARY_PATH": ":".join(filter(None, libraries)),
        }

    def seconds_left(self, share: float) -> float:
        return self.start + share * float(self.args.budget) - time.monotonic()

    def xla_run(self, name: str, share: float, *flags: str) -> Outcome:
        if reason := self.manifest["unsupported"][self.target].get(name):
            return Outcome(UNSUPPORTED, reason)
        seconds = min(self.seconds_left(share), SECONDS_PER_RUN)
        if seconds <= 0:
            return Outcome(OUT_OF_TIME)
        command = [
            str(BUNDLE / "bin/xla_run"),
            f"--simulate={self.args.simulate}",
            *flags,
        ]
        command.append(str(self.data / name / f"{self.target}.tgx"))
        try:
            done = subprocess.run(
                command,
                capture_output=True,
                env=self.environment,
                timeout=seconds,
                check=False,
            )
        except subprocess.TimeoutExpired:
            if seconds < SECONDS_PER_RUN:
                return Outcome(OUT_OF_TIME)
            return Outcome(FAILED, f"it did not end in {SECONDS_PER_RUN} s")
        if done.returncode == 0:
            return Outcome(PASSED, done.stdout.decode(errors="replace"))
        cause = " ".join(done.stderr.decode(errors="replace").split())
        return Outcome(FAILED, cause or f"xla_run exited with {done.returncode}")

    def choose_target(self) -> str:
        """Takes the device's own target, or else one that runs. Returns the device."""
        outcomes = {}
        for target in self.manifest["unsupported"]:
            self.target = target
            outcomes[target] = self.xla_run("probe", CASES_END)
        devices = {
            t: o.text.splitlines()[0]
            for t, o in outcomes.items()
            if o.verdict == PASSED
        }
        if not devices:
            sys.exit(
                "\n".join(f"{t}: {o.text or o.verdict}" for t, o in outcomes.items())
            )
        self.target = max(devices, key=lambda target: f"({target})" in devices[target])
        return devices[self.target]

    def check_case(self, name: str) -> Outcome:
        case = self.data / name
        outputs = case / "outputs.npz"
        outcome = self.xla_run(
            name, CASES_END, f"--inputs={case}/inputs.npz", f"--outputs={outputs}"
        )
        if outcome.verdict == PASSED and (fault := judge.judge(case, outputs)):
            return Outcome(FAILED, fault)
        return outcome

    def time_kernel(self, name: str) -> Outcome:
        limit = self.manifest["kernels"][name]
        return self.xla_run(
            name, KERNELS_END, "--benchmark", f"--integer_limit={limit}"
        )

    def time_jax(self, names: list[str]) -> dict[str, float]:
        """Microseconds by kernel. Prints why any are missing."""
        if self.args.simulate or not names:
            return {}
        if not importlib.util.find_spec("jax"):
            print("JAX is not installed")
            return {}
        modules = {
            str(self.data / name / f"{Path(name).name}.hlo"): name for name in names
        }
        command = [sys.executable, str(BUNDLE / "time_jax.py"), "gpu"]
        for module, name in modules.items():
            command += [module, str(self.manifest["kernels"][name])]
        try:
            seconds = self.seconds_left(JAX_END)
            done = subprocess.run(
                command, capture_output=True, timeout=seconds, check=False
            )
            output = done.stdout
            if done.returncode:
                print(
                    f"JAX exited with {done.returncode}:",
                    *done.stderr.decode().splitlines()[-1:],
                )
        except subprocess.TimeoutExpired as expired:
            output = expired.stdout or b""
            print(f"JAX ran {OUT_OF_TIME}")
        times = {}
        for line in map(
            json.loads, re.findall(rb'^\{"module".*\}$', output, re.MULTILINE)
        ):
            if "us" in line:
                times[modules[line["module"]]] = line["us"]
            else:
                print(f"JAX failed on {modules[line['module']]}: {line['error']}")
        return times


def case_rows(cases: dict[str, Outcome]) -> list[list[str]]:
    groups: dict[str, Counter[str]] = {}
    for name, outcome in cases.items():
        groups.setdefault(name.partition("/")[0], Counter())[outcome.verdict] += 1
    verdicts = (PASSED, FAILED, UNSUPPORTED, OUT_OF_TIME)
    return [
        [
            group,
            ", ".join(f"{counts[v]} {v}" for v in verdicts if counts[v]),
            "",
            "",
            "",
        ]
        for group, counts in groups.items()
    ]


def kernel_row(name: str, outcome: Outcome, theirs: float | None) -> list[str]:
    if outcome.verdict != PASSED:
        return [name, outcome.verdict, "", "", ""]
    figures = {
        key: float(value) for key, value in re.findall(r"(\w+)=([\d.]+)", outcome.text)
    }
    if "median_us" not in figures:
        return [
            name,
            f"simulated {figures['warp_instructions']:.0f} warp instructions",
            "",
            "",
            "",
        ]
    ours = figures["median_us"]
    spread = f"timed, {figures['min_us']:.1f} to {figures['max_us']:.1f}"
    beside = [f"{theirs:.1f}", f"{ours / theirs:.2f}"] if theirs else ["", ""]
    return [name, spread, f"{ours:.1f}", *beside]


def format_table(rows: list[list[str]]) -> str:
    rows = [["check", "result", "Tegula us", "JAX us", "ratio"], *rows]
    widths = [max(len(row[i]) for row in rows) for i in range(len(rows[0]))]
    return "\n".join(
        "  ".join(
            f"{cell:{'<' if i < 2 else '>'}{widths[i]}}" for i, cell in enumerate(row)
        ).rstrip()
        for row in rows
    )


def check(checker: Checker) -> int:
    device = checker.choose_target()
    names = [
        name for name in checker.manifest["cases"] if checker.args.only.search(name)
    ]
    with ThreadPoolExecutor(min(8, os.cpu_count() or 1)) as pool:
        cases = dict(pool.map(lambda name: (name, checker.check_case(name)), names))
    names = [
        name for name in checker.manifest["kernels"] if checker.args.only.search(name)
    ]
    kernels = {name: checker.time_kernel(name) for name in names}

    outcomes = {**cases, **kernels}
    for verdict in (UNSUPPORTED, FAILED):
        for name, outcome in outcomes.items():
            if outcome.verdict == verdict:
                print(f"{verdict} {name}: {outcome.text[:300]}", flush=True)
    theirs = checker.time_jax(
        [name for name in names if kernels[name].verdict == PASSED]
    )
    seconds = time.monotonic() - checker.start
    print(f"\n{device}, code for {checker.target}, {seconds:.0f} s")
    rows = [
        kernel_row(name, outcome, theirs.get(name)) for name, outcome in kernels.items()
    ]
    print(format_table(case_rows(cases) + rows))
    verdicts = {outcome.verdict for outcome in outcomes.values()}
    return int(PASSED not in verdicts or FAILED in verdicts or OUT_OF_TIME in verdicts)


def main() -> int:
    start = time.monotonic()
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add(
        "--budget",
        type=float,
        default=460,
        help="seconds for everything (default: 460)",
    )
    add(
        "--only",
        type=re.compile,
        default="",
        help="a regular expression over GROUP/NAME",
    )
    add(
        "--simulate",
        action="store_true",
        help="rehearse on the simulator, which times nothing",
    )
    args = parser.parse_args()
    if not os.access(
        BUNDLE / "bin/xla_run", os.X_OK
    ):  # Some ways of copying lose the mode.
        (BUNDLE / "bin/xla_run").chmod(0o755)
    with tempfile.TemporaryDirectory() as data:
        with zipfile.ZipFile(BUNDLE / "data.zip") as archive:
            archive.extractall(data)
        return check(Checker(args, Path(data), start))


if __name__ == "__main__":
    sys.exit(main())
