"""What the bundle needs to know of a module, from its text."""

from __future__ import annotations

import re

DTYPE_PREFIXES = {"pred": "bool", "bf": "bfloat", "s": "int", "u": "uint", "f": "float"}
DTYPE_PREFIXES |= {"c": "complex"}
# By the start of a type's name, coarsest first.
TOLERANCES = {"bf16|f8|f4": 3e-2, "f16": 5e-3, "f32|c64": 2e-3, "f64|c128": 1e-9}

ArrayType = tuple[str, list[int]]  # NumPy's name of the type, and the sizes.


def arrays_in(text: str) -> list[ArrayType]:
    return [
        (
            DTYPE_PREFIXES[kind] + bits + (variant and f"_{variant}"),
            [int(size) for size in sizes.split(",") if size],
        )
        for kind, bits, variant, sizes in re.findall(
            r"\b(pred|bf|[sufc])(\d*)(\w*)\[([\d,]*)\]", text
        )
    ]


def entry_layout(module: str) -> tuple[list[ArrayType], list[ArrayType]]:
    """The parameters and the results. Both are empty if the header omits them."""
    layout = re.search(r"entry_computation_layout=(.*)->(.*)", module)
    return (arrays_in(layout[1]), arrays_in(layout[2])) if layout else ([], [])


def integer_limit(module: str) -> int:
    """The signature's largest dimension, so that indices reach all of a table."""
    parameters, results = entry_layout(module)
    return max([16, *(size for _, sizes in parameters + results for size in sizes)])


def tolerance(module: str) -> float:
    """That of the coarsest float anywhere in the module."""
    for types, value in TOLERANCES.items():
        if re.search(rf"\b({types})\w*\[", module):
            return value
    return 0
