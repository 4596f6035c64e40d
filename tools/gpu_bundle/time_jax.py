"""Times HLO modules under JAX, and then compares its results with Tegula's.

Usage: time_jax.py PLATFORM JOBS.json
The inputs and batches are those of `xla_run --benchmark`. On the platform `cpu`
nothing is timed. Prints one line of JSON for each finding, as soon as it is known.
"""

from __future__ import annotations

import json
import math
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import judge
import numpy
import signature
from jax._src import compiler
from jax._src.interpreters import mlir
from jaxlib import _hlo, _jax
from jaxlib.mlir import ir

BATCHES = 9
SECONDS_PER_BATCH = 0.02
MAX_RUNS_PER_BATCH = 1000
ROTATED_BYTES = 512 << 20
MAX_COPIES = 32

Function = Callable[[list[Any]], list[Any]]


def compile_hlo(text: str, device: Any) -> Any:
    module = _hlo.hlo_module_from_text(text)
    stablehlo = _jax.mlir.hlo_to_stablehlo(module.as_serialized_hlo_module_proto())
    with mlir.make_ir_context():
        return device.client.compile_and_load(
            ir.Module.parse(stablehlo),
            _jax.DeviceList((device,)),
            compiler.get_compile_options(1, 1),
        )


def random_inputs(text: str) -> list[Any]:
    integer_limit = signature.integer_limit(text)
    # Printing adds the signature, if the text has none.
    printed = _hlo.hlo_module_from_text(text).to_string()
    arrays: list[Any] = []
    for name, shape in signature.entry_layout(printed)[0]:
        dtype = jax.numpy.dtype(name)
        key = jax.random.key(len(arrays))
        if "int" in name or name == "bool":
            most = 1 if name == "bool" else jax.numpy.iinfo(dtype).max
            values = jax.random.randint(
                key, shape, 0, min(integer_limit, most + 1), "int32"
            )
        else:
            values = jax.random.uniform(key, shape, "float32", -1, 1)
        arrays.append(values.astype(dtype))
    return arrays


def run_once(function: Function, arguments: list[Any]) -> list[Any]:
    """Runs, and replaces each donated argument with a result of its type."""
    results = function(arguments)
    spare = list(results)
    for i, argument in enumerate(arguments):
        if argument.is_deleted():
            types = [(result.shape, result.dtype) for result in spare]
            arguments[i] = spare.pop(types.index((argument.shape, argument.dtype)))
    return results


def median_microseconds(function: Function, inputs: list[Any]) -> float:
    copies = [inputs]
    size = sum(array.nbytes for array in copies[0]) + 1
    while len(copies) < min(math.ceil(ROTATED_BYTES / size), MAX_COPIES):
        copies.append([array.copy() for array in copies[0]])

    def batch(runs: int) -> float:
        jax.block_until_ready(copies)
        start = time.perf_counter()
        for _ in range(runs):
            copies.append(copies.pop(0))
            results = run_once(function, copies[0])
        jax.block_until_ready(results)
        return (time.perf_counter() - start) / runs

    batch(1)
    runs = max(1, min(int(SECONDS_PER_BATCH / batch(1)), MAX_RUNS_PER_BATCH))
    return 1e6 * statistics.median(batch(runs) for _ in range(BATCHES))


def save(path: Path, arrays: list[Any]) -> None:
    """Types that NumPy lacks are saved as raw bytes."""
    numpy.savez(
        path,
        *(
            a if a.dtype.name in judge.STRUCT_CODES else a.view(f"V{a.itemsize}")
            for a in map(numpy.asarray, arrays)
        ),
    )


class Job:
    def __init__(self, spec: dict[str, Any], device: Any) -> None:
        self.spec, self.device = spec, device
        self.text = Path(spec["module"]).read_text()
        self.executable: Any = None

    def run_xla(self, arguments: list[Any]) -> list[Any]:
        if self.executable is None:
            self.executable = compile_hlo(self.text, self.device)
        return list(self.executable.execute(arguments))

    def time_xla(self) -> dict[str, object]:
        return {"us": median_microseconds(self.run_xla, random_inputs(self.text))}

    def time_cudnn(self) -> dict[str, object]:
        def attend(arguments: list[Any]) -> list[Any]:
            causal = self.spec["cudnn_mask"] == "causal"
            return [
                jax.nn.dot_product_attention(
                    *arguments, is_causal=causal, implementation="cudnn"
                )
            ]

        return {"us": median_microseconds(jax.jit(attend), random_inputs(self.text))}

    def compare(self) -> dict[str, object]:
        with tempfile.TemporaryDirectory() as folder:
            inputs, ours, theirs = (Path(folder, f"{name}.npz") for name in "iot")
            arguments = random_inputs(self.text)
            save(inputs, arguments)
            save(theirs, self.run_xla(arguments))
            command = [*self.spec["xla_run"], f"--inputs={inputs}", f"--outputs={ours}"]
            done = subprocess.run(command, capture_output=True, text=True, check=False)
            if done.returncode:
                return {"fault": done.stderr or f"xla_run gave {done.returncode}"}
            return {"fault": judge.judge_samples(self.text, ours, theirs)}


def report(job: Job, rival: str, step: Callable[[], dict[str, object]]) -> None:
    line: dict[str, object] = {"name": job.spec["name"], "rival": rival}
    try:
        line |= step()
    except (RuntimeError, ValueError, TypeError, KeyError) as error:
        line["error"] = str(error).partition("\n")[0]
    print(json.dumps(line), flush=True)


def main() -> None:
    platform, path = sys.argv[1:]
    jax.config.update("jax_enable_x64", True)
    device = jax.devices(platform)[0]
    jax.config.update("jax_default_device", device)
    jobs = [Job(spec, device) for spec in json.loads(Path(path).read_text())]
    for job in jobs if platform != "cpu" else []:
        report(job, "JAX", job.time_xla)
        if job.spec["cudnn_mask"]:
            report(job, "cuDNN", job.time_cudnn)
    for job in jobs:
        if signature.entry_layout(job.text)[1]:
            report(job, "JAX", job.compare)


if __name__ == "__main__":
    main()
