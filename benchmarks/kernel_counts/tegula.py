"""Drives Tegula's command lines."""

from __future__ import annotations

import re
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .case import Array

TARGET, CORES = "sm_90a", 132
_SCHEDULE = re.compile(r'backend_config=(\{"tiles":\[(.*?)\].*\})')


class ToolError(Exception):
    pass


@dataclass(frozen=True)
class Run:
    counters: dict[str, int]
    results: list[Array]
    has_full_size_schedule: bool


class Tegula:
    def __init__(self, tools: Path, scratch: Path) -> None:
        self._tools, self._scratch = tools, scratch

    def _call(self, tool: str, module: str, *flags: str) -> str:
        command = [str(self._tools / tool), f"--target={TARGET}", *flags, "-"]
        done = subprocess.run(command, input=module, capture_output=True, text=True)
        if done.returncode != 0:
            raise ToolError(
                done.stderr.strip() or f"{tool} exited with {done.returncode}"
            )
        return done.stdout

    def optimize(self, module: str) -> str:
        return self._call("hlo-opt", module, "--stage=hlo")

    def blocks(self, module: str) -> int:
        """The blocks of the kernel that the cost model expects to take longest."""
        tiles = self._call("hlo-opt", module, "--stage=tiles")
        kernels = re.findall(
            r"(\d+) blocks of .*?^estimate: ([\d.]+)", tiles, re.S | re.M
        )
        return int(max(kernels, key=lambda kernel: float(kernel[1]))[0])

    def run(self, module: str, full_size: str, inputs: Sequence[Array]) -> Run:
        """Simulates `module`, if it can under the schedules that `full_size` gets."""
        model = self.optimize(full_size)
        alike = _outline(model) == _outline(self.optimize(module))
        schedules = [found[1] for found in _SCHEDULE.finditer(model) if alike]
        arguments, results = self._scratch / "inputs.npz", self._scratch / "outputs.npz"
        np.savez(arguments, *inputs)
        printed = self._call(
            "run_hlo_module",
            module,
            "--counters",
            f"--schedules={';'.join(schedules)}",
            "--reference_platform=",
            f"--inputs={arguments}",
            f"--outputs={results}",
        )
        counters = {
            k: int(v) for k, v in re.findall(r"^  (\w+): (\d+)$", printed, re.M)
        }
        with np.load(results) as arrays:
            return Run(counters, list(arrays.values()), alike)


def _outline(optimized: str) -> list[object]:
    """Equal for modules that have the same kernels, over as many axes."""
    work = re.findall(r" (fusion|dot|convolution|reduce|sort|scatter)\(", optimized)
    return [work, [found[2].count(",") for found in _SCHEDULE.finditer(optimized)]]
