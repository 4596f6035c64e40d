"""Triton kernels for three of the cases, each in a few configurations.

Every size is a constant and a multiple of its tile, so nothing is masked.
"""

import ctypes
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource

from .case import Array
from .simulated_cuda import SimulatedCuda


@triton.jit
def _tile(
    x: tl.tensor,
    row: tl.tensor,
    column: tl.tensor,
    pitch: tl.constexpr,
    rows: tl.constexpr,
    columns: tl.constexpr,
) -> tl.tensor:
    return (
        x
        + (row + tl.arange(0, rows))[:, None] * pitch
        + (column + tl.arange(0, columns))[None, :]
    )


@triton.jit
def _matmul(
    a: tl.tensor,
    b: tl.tensor,
    c: tl.tensor,
    n: tl.constexpr,
    k: tl.constexpr,
    rows: tl.constexpr,
    columns: tl.constexpr,
    tma: tl.constexpr,
) -> None:
    row, column = tl.program_id(0) * rows, tl.program_id(1) * columns
    total = tl.zeros((rows, columns), tl.float32)
    if tma:
        for i in range(0, k, 64):
            total = tl.dot(a.load([row, i]), b.load([i, column]), total)
        c.store([row, column], total.to(tl.bfloat16))
    else:
        left, right = _tile(a, row, 0, k, rows, 64), _tile(b, 0, column, n, 64, columns)
        for _ in range(0, k, 64):
            total = tl.dot(tl.load(left), tl.load(right), total)
            left += 64
            right += 64 * n
        tl.store(_tile(c, row, column, n, rows, columns), total.to(tl.bfloat16))


@triton.jit
def _softmax(x: tl.tensor, y: tl.tensor, n: tl.constexpr) -> None:
    offsets = tl.program_id(0) * n + tl.arange(0, n)
    row = tl.load(x + offsets).to(tl.float32)
    weights = tl.exp(row - tl.max(row, 0))
    tl.store(y + offsets, (weights / tl.sum(weights, 0)).to(tl.bfloat16))


@triton.jit
def _load(
    x: tl.tensor,
    row: tl.tensor,
    column: tl.tensor,
    pitch: tl.constexpr,
    rows: tl.constexpr,
    tma: tl.constexpr,
) -> tl.tensor:
    return (
        x.load([row, column])
        if tma
        else tl.load(_tile(x, row, column, pitch, rows, 128))
    )


@triton.jit
def _attention(
    q: tl.tensor,
    k: tl.tensor,
    v: tl.tensor,
    out: tl.tensor,
    length: tl.constexpr,
    heads: tl.constexpr,
    keys: tl.constexpr,
    tma: tl.constexpr,
) -> None:
    """128 queries of one head, with a mask only on the diagonal."""
    first = tl.program_id(0) * 128
    base, column = tl.program_id(1) // heads * length, tl.program_id(1) % heads * 128
    queries = _load(q, base + first, column, heads * 128, 128, tma)
    scale = 128**-0.5 * 1.44269504
    top = tl.full((128,), -float("inf"), tl.float32)
    total = tl.zeros((128,), tl.float32)
    result = tl.zeros((128, 128), tl.float32)
    for diagonal in tl.static_range(2):
        for j in range(diagonal * first, first + diagonal * 128, keys):
            scores = tl.dot(
                queries, _load(k, base + j, column, heads * 128, keys, tma).T
            )
            if diagonal:
                allowed = first + tl.arange(0, 128)[:, None] >= j + tl.arange(0, keys)
                scores = tl.where(allowed, scores, -float("inf"))
            higher = tl.maximum(top, tl.max(scores, 1) * scale)
            weights, decay = (
                tl.exp2(scores * scale - higher[:, None]),
                tl.exp2(top - higher),
            )
            top, total = higher, total * decay + tl.sum(weights, 1)
            values = _load(v, base + j, column, heads * 128, keys, tma)
            result = tl.dot(weights.to(tl.bfloat16), values, result * decay[:, None])
    result = (result / total[:, None]).to(tl.bfloat16)
    if tma:
        out.store([base + first, column], result)
    else:
        tl.store(_tile(out, base + first, column, heads * 128, 128, 128), result)


@dataclass(frozen=True)
class Peer:
    kernel: Any
    grid: tuple[int, int]
    constants: dict[str, int]
    warps: int
    stages: int = 3
    # The tile of each array, if TMA moves them.
    boxes: Sequence[tuple[int, int]] = field(default=())

    def __str__(self) -> str:
        settings = {**self.constants, "warps": self.warps, "stages": self.stages}
        return ", ".join(f"{name}={value}" for name, value in settings.items())

    def run(
        self, gpu: SimulatedCuda, inputs: Sequence[Array], like: Array
    ) -> tuple[int, Array]:
        """Gives the warp instructions, and a result of the shape of `like`."""
        addresses = [*map(gpu.upload, inputs), gpu.allocate(like.nbytes)]
        types = ["*bf16"] * len(addresses)
        arguments: list[Any] = [] if self.boxes else addresses
        for i, (rows, columns) in enumerate(self.boxes):
            array = [*inputs, like][i]
            # Attention's [batch, length, heads, 128] is a matrix too.
            shape = (
                array.reshape(-1, array[0, 0].size).shape
                if array.ndim == 4
                else array.shape
            )
            types[i] = f"tensordesc<bf16[{rows},{columns}]>"
            arguments.append(gpu.tensor_map(addresses[i], shape, rows))
            arguments += [
                *map(ctypes.c_int32, shape),
                *map(ctypes.c_int64, (shape[1], 1)),
            ]
        types += ["constexpr"] * len(self.constants)
        aligned = {
            (i,): [["tt.divisibility", 16]] for i, t in enumerate(types) if t[0] == "*"
        }
        compiled = triton.compile(
            ASTSource(
                self.kernel,
                dict(zip(self.kernel.arg_names, types)),
                self.constants,
                aligned,
            ),
            target=GPUTarget("cuda", 90, 32),
            options={"num_warps": self.warps, "num_stages": self.stages},
        )
        instructions = gpu.count_instructions(compiled, self.grid, arguments)
        return instructions, gpu.download(addresses[-1], like)


def peers(name: str, inputs: Sequence[Array]) -> Iterator[Peer]:
    if name == "gemm_bf16":
        (m, k), n = inputs[0].shape, inputs[1].shape[1]
        for tma in (False, True):
            for columns, warps in ((256, 8), (128, 4)):
                constants = {
                    "n": n,
                    "k": k,
                    "rows": 128,
                    "columns": columns,
                    "tma": tma,
                }
                boxes = [(128, 64), (64, columns), (128, columns)] if tma else []
                yield Peer(
                    _matmul, (m // 128, n // columns), constants, warps, boxes=boxes
                )
    elif name == "softmax":
        rows, n = inputs[0].shape
        for warps in (2, 4, 8):
            yield Peer(_softmax, (rows, 1), {"n": n}, warps)
    elif name == "attention_causal":
        batch, length, heads, _ = inputs[0].shape
        for tma in (False, True):
            for keys, stages in ((64, 3), (128, 2)):
                constants = {"length": length, "heads": heads, "keys": keys, "tma": tma}
                boxes = [(rows, 128) for rows in (128, keys, keys, 128)] if tma else []
                yield Peer(
                    _attention,
                    (length // 128, batch * heads),
                    constants,
                    8,
                    stages,
                    boxes,
                )
