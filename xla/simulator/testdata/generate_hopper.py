"""Compiles Triton kernels that use Hopper's instructions into triton/hopper_*.ptx.

With Triton 3.6 installed, run `python -m xla.simulator.testdata.generate_hopper`.
No GPU is needed.
"""

import os

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource
from triton.experimental import gluon
from triton.experimental.gluon import language as gl
from triton.experimental.gluon._runtime import GluonASTSource
from triton.experimental.gluon.language.nvidia import hopper
from triton.experimental.gluon.language.nvidia.hopper import mbarrier, tma

from xla.simulator.testdata.generate_triton import _aligned, _write

_HOPPER = GPUTarget("cuda", 90, 32)


@triton.jit
def matmul(
    a: tl.tensor,
    b: tl.tensor,
    c: tl.tensor,
    k: tl.tensor,
    n: tl.constexpr,
    step: tl.constexpr,
    a_is_transposed: tl.constexpr,
    b_is_transposed: tl.constexpr,
) -> None:
    """c[64, n] = a[64, k] x b[k, n]; k may be ragged."""
    rows, columns = tl.arange(0, 64)[:, None], tl.arange(0, n)[None, :]
    total = tl.zeros((64, n), c.dtype.element_ty)
    for start in range(0, k, step):
        across = start + tl.arange(0, step)[None, :]
        down = start + tl.arange(0, step)[:, None]
        at = across * 64 + rows if a_is_transposed else rows * k + across
        left = tl.load(a + at, across < k, 0.0)
        at = columns * k + down if b_is_transposed else down * n + columns
        right = tl.load(b + at, down < k, 0.0)
        total = tl.dot(left, right, total, out_dtype=c.dtype.element_ty)
    tl.store(c + rows * n + columns, total)


@triton.jit
def chain(a: tl.tensor, b: tl.tensor, c: tl.tensor, y: tl.tensor) -> None:
    """y = (a[64, 32] x b[32, 32]') x c[32, 32]'; the middle stays in registers."""
    rows, side = tl.arange(0, 64)[:, None], tl.arange(0, 32)
    tall, turned = rows * 32 + side[None, :], side[None, :] * 32 + side[:, None]
    kind = y.dtype.element_ty
    middle = tl.dot(tl.load(a + tall), tl.load(b + turned), out_dtype=kind)
    middle = middle.to(a.dtype.element_ty)
    tl.store(y + tall, tl.dot(middle, tl.load(c + turned), out_dtype=kind))


@triton.jit
def boxes(
    a: tl.tensor_descriptor,
    b: tl.tensor_descriptor,
    c: tl.tensor_descriptor,
    k: tl.tensor,
) -> None:
    """A 64 x 16 tile of c[m, n] = a[1, m, k] x b[k, n], all through TMA."""
    row = tl.program_id(0) * 64
    total = tl.zeros((64, 16), tl.float32)
    for start in range(0, k, 64):
        left = a.load([0, row, start]).reshape(64, 64)
        total = tl.dot(left, b.load([start, 0]), total)
    c.store([row, 0], total.to(tl.float16))


@triton.jit
def inner_box(x: tl.tensor_descriptor, y: tl.tensor) -> None:
    """y = x[1, 2, 8:16, :] or x[1, 0, 2, 8:16, :], of 16 columns."""
    if len(x.block_shape) == 4:
        box = x.load([1, 2, 8, 0]).reshape(128)
    else:
        box = x.load([1, 0, 2, 8, 0]).reshape(128)
    tl.store(y + tl.arange(0, 128), box)


@gluon.jit
def _produce(
    x: tma.tensor_descriptor,
    ring: gl.shared_memory_descriptor,
    full: gl.shared_memory_descriptor,
    empty: gl.shared_memory_descriptor,
    trips: gl.tensor,
) -> None:
    for trip in range(trips):
        slot = trip % 2
        mbarrier.wait(empty.index(slot), (trip // 2 & 1) ^ 1)
        mbarrier.expect(full.index(slot), x.block_type.nbytes)
        tma.async_copy_global_to_shared(
            x, [trip * 64, 0], full.index(slot), ring.index(slot)
        )


@gluon.jit
def _consume(
    y: gl.tensor,
    ring: gl.shared_memory_descriptor,
    full: gl.shared_memory_descriptor,
    empty: gl.shared_memory_descriptor,
    trips: gl.tensor,
) -> None:
    layout: gl.constexpr = gl.NVMMADistributedLayout([3, 0], [4, 1], [16, 64, 16])
    total = gl.zeros((64, 64), gl.float32, layout)
    for trip in range(trips):
        slot = trip % 2
        mbarrier.wait(full.index(slot), trip // 2 & 1)
        tile = ring.index(slot)
        total = hopper.warpgroup_mma(tile, tile.permute((1, 0)), total)
        gl.thread_barrier()
        mbarrier.arrive(empty.index(slot))
    rows = gl.arange(0, 64, gl.SliceLayout(1, layout))[:, None]
    gl.store(
        y + rows * 64 + gl.arange(0, 64, gl.SliceLayout(0, layout))[None, :], total
    )


@gluon.jit
def specialized(x: tma.tensor_descriptor, y: gl.tensor, trips: gl.tensor) -> None:
    """y = the sum of t x t' over the 64 x 32 tiles t of x, which one warp loads."""
    ring = gl.allocate_shared_memory(gl.float16, [2, 64, 32], x.layout)
    full = gl.allocate_shared_memory(gl.int64, [2, 1], mbarrier.MBarrierLayout())
    empty = gl.allocate_shared_memory(gl.int64, [2, 1], mbarrier.MBarrierLayout())
    for slot in gl.static_range(2):
        mbarrier.init(full.index(slot), count=1)
        mbarrier.init(empty.index(slot), count=1)
    gl.warp_specialize(
        [
            (_consume, (y, ring, full, empty, trips)),
            (_produce, (x, ring, full, empty, trips)),
        ],
        [1],
        [24],
    )


def _result(element: str) -> str:
    return "*i32" if element == "i8" else "*fp32"


def _matmul(a: str, b: str, n: int, step: int, transposed: str) -> ASTSource:
    constants = {
        "n": n,
        "step": step,
        "a_is_transposed": "a" in transposed,
        "b_is_transposed": "b" in transposed,
    }
    signature = {"a": f"*{a}", "b": f"*{b}", "c": _result(a), "k": "i32"}
    signature |= dict.fromkeys(constants, "constexpr")
    return ASTSource(matmul, signature, constants, _aligned(4))


def _chain(element: str) -> ASTSource:
    signature = {**dict.fromkeys("abc", f"*{element}"), "y": _result(element)}
    return ASTSource(chain, signature, {}, _aligned(4))


def main() -> None:
    os.environ["TRITON_DISABLE_LINE_INFO"] = "1"
    box_types = {
        "a": "tensordesc<fp16[1,64,64]>",
        "b": "tensordesc<fp16[64,16]>",
        "c": "tensordesc<fp16[64,16]>",
        "k": "i32",
    }
    tile_type = "tensordesc<fp16[64,32],NVMMASharedLayout(64,16,2)>"
    for name, source in {
        "f16": _matmul("fp16", "fp16", 128, 16, ""),
        "bf16": _matmul("bf16", "bf16", 32, 32, "a"),
        "tf32": _matmul("fp32", "fp32", 16, 32, "b"),
        "s8": _matmul("i8", "i8", 16, 64, "b"),
        "e4m3_e5m2": _matmul("fp8e4nv", "fp8e5", 16, 32, "b"),
        "e4m3_e4m3": _matmul("fp8e4nv", "fp8e4nv", 16, 32, "b"),
        "e5m2_e4m3": _matmul("fp8e5", "fp8e4nv", 16, 32, "b"),
        "e5m2_e5m2": _matmul("fp8e5", "fp8e5", 16, 32, "b"),
        "rank_4": ASTSource(
            inner_box, {"x": "tensordesc<fp16[1,1,8,16]>", "y": "*fp16"}
        ),
        "rank_5": ASTSource(
            inner_box, {"x": "tensordesc<fp16[1,1,1,8,16]>", "y": "*fp16"}
        ),
        "chain_f16": _chain("fp16"),
        "chain_s8": _chain("i8"),
        "chain_tf32": _chain("fp32"),
        "boxes": ASTSource(boxes, box_types),
        "specialized": GluonASTSource(
            specialized,
            {"x": tile_type, "y": "*fp32", "trips": "i32"},
            {},
            {(1,): _aligned(1)[0,]},
        ),
    }.items():
        _write(f"hopper_{name}", source, _HOPPER, num_warps=4, num_stages=3)


if __name__ == "__main__":
    main()
