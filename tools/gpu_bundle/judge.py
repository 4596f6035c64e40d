"""Decides whether a case's outputs are right, with only Python's standard library.

docs/gpu_check.md states the rules.
"""

from __future__ import annotations

import ast
import cmath
import itertools
import json
import math
import statistics
import struct
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import signature

# Of each result of a full-size kernel, about this many elements are compared.
SAMPLES = 100_000
READ_ERRORS = (OSError, KeyError, ValueError, struct.error, zipfile.BadZipFile)

STRUCT_CODES = {
    "float16": "e",
    "float32": "f",
    "float64": "d",
    "complex64": "f",
    "complex128": "d",
}
STRUCT_CODES |= {"int8": "b", "int16": "h", "int32": "i", "int64": "q", "bool": "?"}
STRUCT_CODES |= {"uint8": "B", "uint16": "H", "uint32": "I", "uint64": "Q"}

# Exponent bits, mantissa bits, bias, and the codes of NaN unless they are IEEE's.
SMALL_FLOATS: dict[str, tuple[int, int, int, tuple[int, ...] | None]] = {
    "bfloat16": (8, 7, 127, None),
    "float8_e5m2": (5, 2, 15, None),
    "float8_e4m3": (4, 3, 7, None),
    "float8_e3m4": (3, 4, 3, None),
    "float8_e4m3fn": (4, 3, 7, (0x7F, 0xFF)),
    "float8_e4m3fnuz": (4, 3, 8, (0x80,)),
    "float8_e4m3b11fnuz": (4, 3, 11, (0x80,)),
    "float8_e5m2fnuz": (5, 2, 16, (0x80,)),
    "float4_e2m1fn": (2, 1, 1, ()),
}


@dataclass
class Array:
    shape: tuple[int, ...]
    values: Sequence[complex]  # In row-major order.


def decode_code(dtype: str, code: int) -> float:
    """The value of one element of a type that NumPy stores as raw bytes."""
    if dtype in ("int2", "int4", "uint2", "uint4"):
        count = 1 << int(dtype[-1])
        return (
            code % count
            if dtype[0] == "u"
            else (code + count // 2) % count - count // 2
        )
    if dtype == "float8_e8m0fnu":
        return math.nan if code == 0xFF else math.ldexp(1, code - 127)
    exponent_bits, mantissa_bits, bias, nans = SMALL_FLOATS[dtype]
    rest, mantissa = divmod(code, 1 << mantissa_bits)
    sign, exponent = divmod(rest, 1 << exponent_bits)
    if nans is None and exponent == (1 << exponent_bits) - 1:
        size = math.nan if mantissa else math.inf
    elif nans and code in nans:
        size = math.nan
    else:
        significand = mantissa + (1 << mantissa_bits if exponent else 0)
        size = math.ldexp(significand, max(exponent, 1) - bias - mantissa_bits)
    return -size if sign else size


def read_npy(raw: bytes, dtype: str, step: int = 1) -> Array:
    """With a step, the values are only every so many of those that are stored."""
    start = 10 if raw[6] == 1 else 12
    end = start + int.from_bytes(raw[8:start], "little")
    header = ast.literal_eval(raw[start:end].decode())
    shape: tuple[int, ...] = header["shape"]
    order = ">" if header["descr"].startswith(">") else "<"
    parts = 2 if dtype.startswith("complex") else 1
    code = STRUCT_CODES.get(dtype, "H" if dtype == "bfloat16" else "B")
    size = parts * struct.calcsize(code)
    kept = range(end, end + size * math.prod(shape), size * step)
    data = raw[end:] if step == 1 else b"".join(raw[i : i + size] for i in kept)
    numbers = struct.unpack(f"{order}{parts * len(kept)}{code}", data)
    values: Sequence[complex] = numbers
    if dtype.startswith("complex"):
        values = list(map(complex, numbers[::2], numbers[1::2]))
    elif dtype not in STRUCT_CODES:
        table = {number: decode_code(dtype, number) for number in set(numbers)}
        values = [table[number] for number in numbers]
    if header["fortran_order"]:
        steps = [
            [i * math.prod(shape[:d]) for i in range(n)] for d, n in enumerate(shape)
        ]
        values = [values[sum(offsets)] for offsets in itertools.product(*steps)]
    return Array(shape, values)


def read_npz(path: Path, dtypes: list[str], steps: Sequence[int] = ()) -> list[Array]:
    with zipfile.ZipFile(path) as archive:
        if len(archive.namelist()) != len(dtypes):
            raise ValueError(
                f"{len(archive.namelist())} arrays, expected {len(dtypes)}"
            )
        return [
            read_npy(archive.read(f"arr_{i}.npy"), dtype, steps[i] if steps else 1)
            for i, dtype in enumerate(dtypes)
        ]


def magnitude(value: complex) -> float:
    return math.hypot(value.real, value.imag)  # abs() raises on overflow.


def identical(got: complex, want: complex, signed_zeros: bool) -> bool:
    if (
        signed_zeros
        and want == 0
        and math.copysign(1, got.real) != math.copysign(1, want.real)
    ):
        return False
    return got == want or (cmath.isnan(got) and cmath.isnan(want))


def compare(
    actual: Sequence[complex], expected: Sequence[complex], rule: str, tolerance: float
) -> str | None:
    """Says how `actual` is wrong, or returns None."""
    pairs = list(enumerate(zip(actual, expected)))
    wrong = {i for i, (got, want) in pairs if not identical(got, want, rule == "bits")}
    if wrong and rule in ("each", "norm"):
        finite = [
            i
            for i, (got, want) in pairs
            if cmath.isfinite(got) and cmath.isfinite(want)
        ]
        errors = {i: magnitude(actual[i] - expected[i]) for i in finite}
        sizes = {i: magnitude(expected[i]) for i in finite}
        if rule == "norm":
            error, size = math.hypot(*errors.values()), math.hypot(*sizes.values())
            if error > tolerance * size:
                return (
                    f"the error's norm is {error:.3g}, over {tolerance:g} of {size:.3g}"
                )
            tolerance, typical = 10 * tolerance, size / math.sqrt(len(finite) or 1)
        else:
            typical = statistics.median(sizes.values()) if finite else 0
        wrong -= {i for i in finite if errors[i] <= tolerance * (sizes[i] + typical)}
    if not wrong:
        return None
    i = min(wrong)
    first = f"element {i} is {actual[i]}, not {expected[i]}"
    return f"{len(wrong)} of {len(pairs)} differ; {first}"


def judge(case: Path, outputs: Path) -> str | None:
    """Says how `outputs` is wrong for the case in a folder, or returns None."""
    spec = json.loads((case / "case.json").read_text())
    try:
        actual = read_npz(outputs, spec["dtypes"])
        expected = read_npz(case / "expected.npz", spec["dtypes"])
    except READ_ERRORS as error:
        return f"cannot read the arrays: {error}"
    for i, dtype in enumerate(spec["dtypes"]):
        if actual[i].shape != expected[i].shape:
            return (
                f"output {i}: its shape is {actual[i].shape}, not {expected[i].shape}"
            )
        rule = spec["rule"] if "float" in dtype or "complex" in dtype else "exact"
        if fault := compare(
            actual[i].values, expected[i].values, rule, spec["tolerance"]
        ):
            return f"output {i}: {fault}"
    return None


def judge_samples(module: str, outputs: Path, reference: Path) -> str | None:
    """Says how two large sets of a module's results differ, or returns None."""
    results = signature.entry_layout(module)[1]
    dtypes = [dtype for dtype, _ in results]
    # An odd step visits every column of a row whose length is a power of two.
    steps = [math.prod(sizes) // SAMPLES | 1 for _, sizes in results]
    try:
        pairs = zip(*(read_npz(path, dtypes, steps) for path in (outputs, reference)))
    except READ_ERRORS as error:
        return f"cannot read the arrays: {error}"
    tolerance = signature.tolerance(module)
    for i, (actual, expected) in enumerate(pairs):
        got, want = actual.values, expected.values
        if "float" in dtypes[i] or "complex" in dtypes[i]:
            fault = compare(got, want, "norm", tolerance)
        else:
            # A reordered sum tips a few integers that are rounded or chosen by it.
            tipped = sum(a != b for a, b in zip(got, want)) <= tolerance * len(want)
            fault = None if tipped else compare(got, want, "exact", 0)
        if fault:
            return f"output {i}, in steps of {steps[i]}: {fault}"
    return None
