"""Times HLO modules under JAX, with the inputs and batches of `xla_run --benchmark`.

Usage: time_jax.py PLATFORM [MODULE INTEGER_LIMIT]...
Prints one line of JSON for each module as soon as it is timed.
"""

from __future__ import annotations

import json
import math
import re
import statistics
import sys
import time
from pathlib import Path
from typing import Any

import jax
from jax._src import compiler
from jax._src.interpreters import mlir
from jaxlib import _hlo, _jax
from jaxlib.mlir import ir

BATCHES = 9
SECONDS_PER_BATCH = 0.02
MAX_RUNS_PER_BATCH = 1000
ROTATED_BYTES = 512 << 20
MAX_COPIES = 32
DTYPE_PREFIXES = {"pred": "bool", "bf": "bfloat", "s": "int", "u": "uint", "f": "float"}
DTYPE_PREFIXES |= {"c": "complex"}


def compile_hlo(module: Any, device: Any) -> Any:
    stablehlo = _jax.mlir.hlo_to_stablehlo(module.as_serialized_hlo_module_proto())
    with mlir.make_ir_context():
        return device.client.compile_and_load(
            ir.Module.parse(stablehlo),
            _jax.DeviceList((device,)),
            compiler.get_compile_options(1, 1),
        )


def random_inputs(module: Any, integer_limit: int) -> list[Any]:
    signature = (
        module.to_string().partition("entry_computation_layout=")[2].partition("->")[0]
    )
    arrays: list[Any] = []
    for kind, bits, variant, sizes in re.findall(
        r"([a-z]+)(\d*)(\w*)\[([\d,]*)\]", signature
    ):
        dtype = jax.numpy.dtype(
            DTYPE_PREFIXES[kind] + bits + (variant and f"_{variant}")
        )
        shape = [int(size) for size in sizes.split(",") if size]
        key = jax.random.key(len(arrays))
        if kind in ("s", "u", "pred"):
            most = 1 if kind == "pred" else jax.numpy.iinfo(dtype).max
            values = jax.random.randint(
                key, shape, 0, min(integer_limit, most + 1), "int32"
            )
        else:
            values = jax.random.uniform(key, shape, "float32", -1, 1)
        arrays.append(values.astype(dtype))
    return arrays


def run_once(executable: Any, arguments: list[Any]) -> list[Any]:
    """Runs, and replaces each donated argument with a result of its type."""
    results: list[Any] = executable.execute(arguments)
    spare = list(results)
    for i, argument in enumerate(arguments):
        if argument.is_deleted():
            types = [(result.shape, result.dtype) for result in spare]
            arguments[i] = spare.pop(types.index((argument.shape, argument.dtype)))
    return results


def median_microseconds(path: Path, integer_limit: int, device: Any) -> float:
    module = _hlo.hlo_module_from_text(path.read_text())
    executable = compile_hlo(module, device)
    copies = [random_inputs(module, integer_limit)]
    size = sum(array.nbytes for array in copies[0]) + 1
    while len(copies) < min(math.ceil(ROTATED_BYTES / size), MAX_COPIES):
        copies.append([array.copy() for array in copies[0]])

    def batch(runs: int) -> float:
        jax.block_until_ready(copies)
        start = time.perf_counter()
        for _ in range(runs):
            copies.append(copies.pop(0))
            results = run_once(executable, copies[0])
        jax.block_until_ready(results)
        return (time.perf_counter() - start) / runs

    batch(1)
    runs = max(1, min(int(SECONDS_PER_BATCH / batch(1)), MAX_RUNS_PER_BATCH))
    return 1e6 * statistics.median(batch(runs) for _ in range(BATCHES))


def main() -> None:
    platform, *words = sys.argv[1:]
    jax.config.update("jax_enable_x64", True)
    device = jax.devices(platform)[0]
    jax.config.update("jax_default_device", device)
    for i in range(0, len(words), 2):
        line: dict[str, object] = {"module": words[i]}
        try:
            line["us"] = median_microseconds(Path(words[i]), int(words[i + 1]), device)
        except (RuntimeError, ValueError, TypeError, KeyError) as error:
            line["error"] = str(error).partition("\n")[0]
        print(json.dumps(line), flush=True)


if __name__ == "__main__":
    main()
