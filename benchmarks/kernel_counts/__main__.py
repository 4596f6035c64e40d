"""Counts the work that Tegula's kernels do on the simulator, against limits.

  ./bazelw build //xla/tools:all //xla/simulator:libraries
  python -m benchmarks.kernel_counts [--only REGEX] [--write]

It needs JAX and Triton 3.6, and no GPU. It prints a Markdown table, and exits
with 1 if a figure, shown in bold, misses its limit. docs/performance.md gives
the method.
"""

from __future__ import annotations

import argparse
import functools
import re
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import jax
import numpy as np

from . import BUILT, SIMULATOR, products, streaming, triton_peers  # noqa: F401
from .case import CASES, Array, Case
from .simulated_cuda import SimulatedCuda, SimulatorError
from .tegula import CORES, TARGET, Tegula, ToolError

_HEADINGS = [
    "Kernel",
    "Launches",
    "Schedule",
    "Matrix work / need",
    "/ dense",
    "Sector bytes used",
    "Replays",
    "Blocks / cores",
    "Instructions / Triton's",
]
_PAGE = Path(__file__).parents[2] / "docs" / "performance.md"


class WrongResultError(Exception):
    pass


def _check(who: str, results: Sequence[Array], expected: Sequence[Array]) -> None:
    for i, wanted in enumerate(expected):
        got = results[i].view(wanted.dtype).astype(np.float64)
        exact = wanted.astype(np.float64)
        tolerance = 0 if wanted.dtype.kind in "iu" else 0.03
        if not np.linalg.norm(got - exact) <= tolerance * np.linalg.norm(exact):
            raise WrongResultError(f"result {i} of {who} differs from JAX's")


def _judged(text: str, meets_limit: bool) -> str:
    return text if meets_limit else f"**{text}**"


@functools.cache
def _gpu() -> SimulatedCuda:
    return SimulatedCuda(SIMULATOR, TARGET)


def _fewest_of_triton(name: str, inputs: Sequence[Array], expected: Array) -> int:
    counts = []
    for peer in triton_peers.peers(name, inputs):
        count, result = peer.run(_gpu(), inputs, expected)
        _check(f"Triton's kernel with {peer}", [result], [expected])
        print(f"{name}: Triton takes {count} with {peer}", file=sys.stderr)
        counts.append(count)
    return min(counts, default=0)


def _measure(tegula: Tegula, name: str, case: Case) -> list[str]:
    problem = case(lambda mid, _: mid)
    full_size = case(lambda _, full: full).stablehlo()
    random = np.random.default_rng(0)
    inputs = [argument.draw(random) for argument in problem.arguments]
    expected = list(
        map(np.asarray, jax.tree.leaves(jax.jit(problem.function)(*inputs)))
    )
    run = tegula.run(problem.stablehlo(), full_size, inputs)
    _check("Tegula's kernel", run.results, expected)

    counts = run.counters
    work = counts["matrix_multiply_adds"]
    row = [str(counts["launches"]), "full" if run.has_full_size_schedule else "own"]
    for base, limit in ((problem.products, 1.15), (problem.dense_products, 0.65)):
        # Less work than is needed means that some of it missed the matrix unit.
        meets = problem.products <= work <= limit * base
        row.append(_judged(f"{work / base:.2f}", meets) if base else "")
    used = counts["global_bytes_requested"] / (32 * counts["global_sectors"])
    row.append(_judged(f"{used:.1%}", used >= 0.9) if problem.memory_bound else "")
    wavefronts = counts["shared_wavefronts"]
    replays = counts["shared_conflict_replays"] / max(wavefronts, 1)
    row.append(_judged(f"{replays:.1%}", replays < 0.05) if wavefronts else "")
    blocks = tegula.blocks(full_size) / CORES
    row.append(_judged(f"{blocks:.1f}", blocks >= 1))
    if peer := _fewest_of_triton(name, inputs, expected[0]):
        own = counts["warp_instructions"]
        return [
            *row,
            _judged(f"{own / peer:.2f} ({own:,} / {peer:,})", own <= 1.1 * peer),
        ]
    return [*row, ""]


def _line(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |\n"


_HEAD = _line(_HEADINGS) + "|---" * len(_HEADINGS) + "|\n"


def _write(name: str, row: str) -> None:
    """Puts one row into the page's table."""
    before, rest = _PAGE.read_text().split(_HEAD)
    table, after = f"\n{rest}".split("\n\n", 1)
    rows = {line.split()[1]: f"{line}\n" for line in table.splitlines() if line}
    rows[name] = row
    kept = "".join(rows[known] for known in sorted(CASES) if known in rows)
    _PAGE.write_text(f"{before}{_HEAD}{kept}\n{after}")


def main() -> int:
    parser = argparse.ArgumentParser(
        "python -m benchmarks.kernel_counts",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--only", default="", metavar="REGEX", help="kernels to run")
    parser.add_argument(
        "--write", action="store_true", help=f"also put the rows in docs/{_PAGE.name}"
    )
    flags = parser.parse_args()
    try:
        names = [name for name in sorted(CASES) if re.search(flags.only, name)]
    except re.error as error:
        parser.error(f"--only: {error}")
    if not names:
        parser.error(f"--only matches none of {', '.join(sorted(CASES))}")
    if not SIMULATOR.exists():
        parser.error(
            "first run ./bazelw build //xla/tools:all //xla/simulator:libraries"
        )
    jax.config.update("jax_platforms", "cpu")

    print(_HEAD, end="")
    missed = False
    with tempfile.TemporaryDirectory() as scratch:
        tegula = Tegula(BUILT / "tools", Path(scratch))
        for name in names:
            try:
                row = _measure(tegula, name, CASES[name])
            except (SimulatorError, ToolError, WrongResultError) as error:
                print(f"{name}: {error}", file=sys.stderr)
                row = ["**failed**"] + [""] * (len(_HEADINGS) - 2)
            missed |= any(cell.startswith("**") for cell in row)
            print(_line([name, *row]), end="", flush=True)
            if flags.write:
                _write(name, _line([name, *row]))
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
