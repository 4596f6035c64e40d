"""Checks this bundle's cases, times its kernels beside rivals, and prints one table."""

from __future__ import annotations

import argparse
import importlib.util
import json
import lzma
import os
import re
import subprocess
import sys
import tempfile
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import judge
import signature
import table
from table import FAILED, OUT_OF_TIME, PASSED, UNSUPPORTED, Outcome

BUNDLE = Path(__file__).absolute().parent
# The shares of the budget by which the cases, our timings, and then JAX or tuning
# must be over.
CASES_END, KERNELS_END, END = 0.45, 0.7, 0.98
# One run may not hold up the rest for longer.
SECONDS_PER_RUN = 120
TUNING_LEVEL = 2


def library_path() -> str:
    """Ours, the user's, and last where pip puts cuBLASLt."""
    folders = [str(BUNDLE / "lib"), os.environ.get("LD_LIBRARY_PATH", "")]
    for packages in sys.path:
        found = Path(packages).glob("nvidia/*/lib/libcublasLt.so.*")
        folders += [str(library.parent) for library in found]
    return ":".join(filter(None, folders))


def print_fault(name: str, outcome: Outcome) -> None:
    if outcome.verdict in (UNSUPPORTED, FAILED):
        print(f"{outcome.verdict} {name}: {outcome.text[:300]}", flush=True)


class Checker:
    def __init__(self, args: argparse.Namespace, data: Path, start: float) -> None:
        self.args, self.data, self.start = args, data, start
        self.manifest = json.loads((data / "manifest.json").read_text())
        self.target = ""
        self.launcher = ["env", f"LD_LIBRARY_PATH={library_path()}"]
        self.library_is_missing = False

    def seconds_left(self, share: float) -> float:
        return self.start + share * float(self.args.budget) - time.monotonic()

    def module(self, name: str) -> Path:
        return self.data / name / f"{Path(name).name}.hlo"

    def run(self, command: list[str], share: float) -> Outcome:
        seconds = min(self.seconds_left(share), SECONDS_PER_RUN)
        if seconds <= 0:
            return Outcome(OUT_OF_TIME)
        try:
            done = subprocess.run(
                command, capture_output=True, timeout=seconds, check=False
            )
        except subprocess.TimeoutExpired:
            if seconds < SECONDS_PER_RUN:
                return Outcome(OUT_OF_TIME)
            return Outcome(FAILED, f"it did not end in {SECONDS_PER_RUN} s")
        if done.returncode == 0:
            return Outcome(PASSED, (done.stdout + done.stderr).decode(errors="replace"))
        cause = " ".join(done.stderr.decode(errors="replace").split())
        return Outcome(FAILED, cause or f"it exited with {done.returncode}")

    def xla_run_command(self, name: str, file: str = "") -> list[str]:
        """It runs Tegula's own kernels, unless a later flag says otherwise."""
        return [
            *self.launcher,
            str(BUNDLE / "bin/xla_run"),
            f"--simulate={self.args.simulate}",
            "--vendor_libraries=false",
            str(self.data / name / (file or f"{self.target}.tgx")),
        ]

    def xla_run(self, name: str, share: float, *flags: str, file: str = "") -> Outcome:
        if reason := self.manifest["unsupported"][self.target].get(name):
            return Outcome(UNSUPPORTED, reason)
        return self.run([*self.xla_run_command(name, file), *flags], share)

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

    def benchmark(
        self, name: str, share: float, *flags: str, file: str = ""
    ) -> Outcome:
        limit = signature.integer_limit(self.module(name).read_text())
        flags += ("--benchmark", f"--integer_limit={limit}")
        return self.xla_run(name, share, *flags, file=file)

    def time_kernel(self, name: str) -> Outcome:
        """Where cuBLASLt can replace a kernel, also times that and compares."""
        if (
            self.library_is_missing
            or name not in self.manifest["with_library"][self.target]
        ):
            return self.benchmark(name, KERNELS_END)
        ours, theirs = self.data / "ours.npz", self.data / "theirs.npz"
        outcome = self.benchmark(name, KERNELS_END, f"--outputs={ours}")
        if outcome.verdict != PASSED:
            return outcome
        rival = self.benchmark(
            name, KERNELS_END, f"--outputs={theirs}", "--vendor_libraries=true"
        )
        if "cannot load cuBLASLt" in rival.text:
            print("cuBLASLt is not installed")
            self.library_is_missing = True
            return outcome
        if rival.verdict != PASSED:
            return rival
        if microseconds := rival.figures().get("median_us"):
            outcome.microseconds["cuBLASLt"] = microseconds
        module = self.module(name).read_text()
        if signature.entry_layout(module)[1]:
            if fault := judge.judge_samples(module, ours, theirs):
                return Outcome(FAILED, f"against cuBLASLt, {fault}")
            outcome.agrees_with.append("cuBLASLt")
        return outcome

    def xla_compile(self, name: str, file: str, *flags: str) -> Outcome:
        compiler = self.data / "bin/xla_compile"
        if not compiler.exists():
            compiler.parent.mkdir()
            packed = BUNDLE / "bin/xla_compile.xz"
            compiler.write_bytes(lzma.decompress(packed.read_bytes()))
            compiler.chmod(0o755)
            (self.data / "lib").symlink_to(BUNDLE / "lib")  # For the simulator.
        command = [*self.launcher, str(compiler), f"--target={self.target}", *flags]
        command += ["-o", str(self.data / name / file), str(self.module(name))]
        return self.run(command, END)

    def tune(self, name: str, outcome: Outcome) -> Outcome:
        """Also requires that the stored choices give the same executable again."""
        choices = self.args.autotune.absolute()
        tuned = self.xla_compile(
            name,
            "tuned.tgx",
            f"--simulate={self.args.simulate}",
            f"--xla_gpu_autotune_level={TUNING_LEVEL}",
            f"--xla_gpu_dump_autotune_results_to={choices}",
        )
        if tuned.verdict != PASSED:
            return tuned
        if wrong := re.search(r"warning: (.* is not used, since .*)", tuned.text):
            return Outcome(FAILED, wrong[1])
        if not self.args.simulate and tuned.text:
            print(f"tuning {name}: {tuned.text}", end="")
        loaded = self.xla_compile(
            name, "loaded.tgx", f"--xla_gpu_load_autotune_results_from={choices}"
        )
        if loaded.verdict != PASSED:
            return loaded
        folder = self.data / name
        if (folder / "tuned.tgx").read_bytes() != (folder / "loaded.tgx").read_bytes():
            return Outcome(FAILED, f"{choices} gives another executable than tuning")
        timed = self.benchmark(name, END, file="tuned.tgx")
        if timed.verdict != PASSED:
            return timed
        if microseconds := timed.figures().get("median_us"):
            outcome.microseconds["tuned"] = microseconds
        outcome.agrees_with.append("other schedules")
        return outcome

    def run_jax(self, names: list[str]) -> bytes:
        """Returns what time_jax.py printed, and prints why if that is not all."""
        if not importlib.util.find_spec("jax"):
            print("JAX is not installed")
            return b""
        jobs = [
            {
                "name": name,
                "module": str(self.module(name)),
                "cudnn_mask": self.manifest["kernels"][name],
                "xla_run": self.xla_run_command(name),
            }
            for name in names
        ]
        (self.data / "jobs.json").write_text(json.dumps(jobs))
        platform = "cpu" if self.args.simulate else "gpu"
        # JAX must leave memory for xla_run.
        command = ["env", "XLA_PYTHON_CLIENT_MEM_FRACTION=0.6", f"TMPDIR={self.data}"]
        command += [sys.executable, str(BUNDLE / "time_jax.py"), platform]
        command.append(str(self.data / "jobs.json"))
        try:
            done = subprocess.run(
                command,
                capture_output=True,
                timeout=self.seconds_left(END),
                check=False,
            )
        except subprocess.TimeoutExpired as expired:
            print(f"JAX ran {OUT_OF_TIME}")
            return expired.stdout or b""
        if done.returncode:
            cause = done.stderr.decode(errors="replace").splitlines()[-1:]
            print(f"JAX exited with {done.returncode}:", *cause)
        return done.stdout


def add_findings(output: bytes, kernels: dict[str, Outcome]) -> None:
    """Adds those that time_jax.py printed."""
    for line in map(json.loads, re.findall(rb'^\{"name".*\}$', output, re.MULTILINE)):
        name, rival = line["name"], line["rival"]
        if "error" in line:
            print(f"{rival} failed on {name}: {line['error']}")
        elif "us" in line:
            kernels[name].microseconds[rival] = line["us"]
        elif line["fault"]:
            kernels[name] = Outcome(FAILED, f"against {rival}, {line['fault']}")
            print_fault(name, kernels[name])
        else:
            kernels[name].agrees_with.append(rival)


def check(checker: Checker) -> int:
    device = checker.choose_target()
    wanted = checker.args.only.search
    names = list(filter(wanted, checker.manifest["cases"]))
    with ThreadPoolExecutor(min(8, os.cpu_count() or 1)) as pool:
        cases = dict(zip(names, pool.map(checker.check_case, names)))
    names = list(filter(wanted, checker.manifest["kernels"]))
    kernels = {name: checker.time_kernel(name) for name in names}
    for name, outcome in {**cases, **kernels}.items():
        print_fault(name, outcome)

    names = [name for name in names if kernels[name].verdict == PASSED]
    if checker.args.autotune:
        for name in names:
            kernels[name] = checker.tune(name, kernels[name])
            print_fault(name, kernels[name])
    elif names:
        add_findings(checker.run_jax(names), kernels)

    seconds = time.monotonic() - checker.start
    print(f"\n{device}, code for {checker.target}, {seconds:.0f} s")
    rows = [table.kernel_row(name, outcome) for name, outcome in kernels.items()]
    print(table.format_table(table.case_rows(cases) + rows))
    verdicts = {outcome.verdict for outcome in {**cases, **kernels}.values()}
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
    add(
        "--autotune",
        type=Path,
        metavar="FILE",
        help="tune the kernels in place of running JAX, and write the choices here",
    )
    args = parser.parse_args()
    if args.autotune and not (BUNDLE / "bin/xla_compile.xz").exists():
        parser.error("--autotune needs a bundle that was packed --with_compiler")
    if args.autotune and args.autotune.exists():
        parser.error(f"{args.autotune} exists")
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
