"""Matrix products, convolution and attention."""

from __future__ import annotations

from typing import Any

import jax
import jax.numpy as jnp

from .case import (
    Argument,
    Array,
    Problem,
    Sizes,
    bf16,
    case,
    contract,
    f32,
    indices,
    narrow,
    wide,
)

# A mid-size product with a longer sum would be split to fill the device.
_DEPTH = 1536


def _product(function: Any, arguments: list[Argument], products: int) -> Problem:
    return Problem(function, arguments, products, memory_bound=False)


@case
def gemm_bf16(size: Sizes) -> Problem:
    n, k = size(512, 8192), size(_DEPTH, 8192)
    return _product(jnp.matmul, [bf16(n, k), bf16(k, n)], n * n * k)


@case
def gemm_bias_gelu(size: Sizes) -> Problem:
    m, n, k = size(256, 8192), size(512, 14336), size(_DEPTH, 4096)
    return _product(
        lambda x, w, bias: narrow(jax.nn.gelu(contract("mk,kn->mn", x, w) + bias)),
        [bf16(m, k), bf16(k, n), f32(n)],
        m * n * k,
    )


@case
def swiglu(size: Sizes) -> Problem:
    m, n, k = size(256, 4096), size(512, 14336), size(_DEPTH, 4096)
    return _product(
        lambda x, gate, up: jax.nn.silu(x @ gate) * (x @ up),
        [bf16(m, k), bf16(k, n), bf16(k, n)],
        2 * m * n * k,
    )


@case
def gemm_fp8(size: Sizes) -> Problem:
    n, k = size(512, 8192), size(_DEPTH, 8192)
    x = Argument((n, k), jnp.float8_e4m3fn)
    return _product(
        lambda a, b, rows, columns: narrow(
            contract("mk,nk->mn", a, b) * rows[:, None] * columns
        ),
        [x, x, f32(n), f32(n)],
        n * n * k,
    )


@case
def gemm_w4a8(size: Sizes) -> Problem:
    def multiply(x: Array, x_scale: Array, packed: Array, scales: Array) -> Array:
        w = jnp.stack([(packed << 4) >> 4, packed >> 4], -1).reshape(n, -1, 128)
        sums = jnp.einsum(
            "mgk,ngk->gmn", x.reshape(64, -1, 128), w, preferred_element_type=jnp.int32
        )
        return narrow((wide(sums) * scales.T[:, None]).sum(0) * x_scale[:, None])

    n, k = size(4608, 14336), size(1024, 4096)
    x, packed = (Argument(s, jnp.int8, -128, 128) for s in ((64, k), (n, k // 2)))
    return Problem(multiply, [x, f32(64), packed, f32(n, k // 128)], 64 * n * k)


@case
def gemv_stacked_weights(size: Sizes) -> Problem:
    layers, n, k = size(2, 32), size(3584, 14336), size(1024, 4096)
    return Problem(
        lambda x, w, i: x @ narrow(jax.lax.dynamic_index_in_dim(w, i, 1, False)),
        [bf16(1, k), f32(k, layers, n), indices(layers)],
    )


@case
def conv3x3_relu(size: Sizes) -> Problem:
    def convolve(x: Array, w: Array, bias: Array) -> Array:
        y = jax.lax.conv_general_dilated(
            x, w, (1, 1), "SAME", None, None, ("NHWC", "HWIO", "NHWC")
        )
        return jax.nn.relu(y + bias)

    images = size(2, 128)
    arguments = [bf16(images, 56, 56, 128), bf16(3, 3, 128, 128), bf16(128)]
    return _product(convolve, arguments, images * 56 * 56 * 9 * 128 * 128)


def _triangle(side: int) -> int:
    return side * (side + 1) // 2


def _weights(scores: Array, allowed: Array) -> Array:
    return narrow(jax.nn.softmax(jnp.where(allowed, scores, -jnp.inf)))


def _causal(q: Array, k: Array, v: Array) -> Array:
    scores = contract("bqhd,bkhd->bhqk", q, k) * 128**-0.5
    weights = _weights(scores, jnp.tri(q.shape[1], dtype=bool))
    return narrow(contract("bhqk,bkhd->bqhd", weights, v))


def _causal_problem(function: Any, arguments: list[Argument], products: int) -> Problem:
    batch, length, heads, depth = arguments[0].shape
    each = products * batch * heads * depth
    return Problem(
        function,
        arguments,
        each * _triangle(length),
        each * length**2,
        memory_bound=False,
    )


@case
def attention_causal(size: Sizes) -> Problem:
    x = bf16(size(2, 4), size(1024, 4096), size(2, 32), 128)
    return _causal_problem(_causal, [x] * 3, 2)


@case
def attention_gqa_library(size: Sizes) -> Problem:
    batch, length, groups = size(2, 4), size(1024, 4096), size(2, 8)
    kv = bf16(batch, length, groups, 128)
    return _causal_problem(
        lambda q, k, v: jax.nn.dot_product_attention(q, k, v, is_causal=True),
        [bf16(batch, length, size(4, 32), 128), kv, kv],
        2,
    )


@case
def attention_grad(size: Sizes) -> Problem:
    x = bf16(size(2, 4), size(1024, 4096), size(2, 32), 128)
    # Two products forward, the scores again, and four for the gradients.
    return _causal_problem(
        lambda q, k, v, dy: jax.vjp(_causal, q, k, v)[1](dy), [x] * 4, 7
    )


@case
def attention_softcap_window(size: Sizes) -> Problem:
    batch, length, heads, window = size(2, 4), size(2048, 4096), size(2, 32), 1024

    def attend(q: Array, k: Array, v: Array) -> Array:
        scores = 30 * jnp.tanh(contract("bqhd,bkhd->bhqk", q, k) * (128**-0.5 / 30))
        back = jnp.arange(length)[:, None] - jnp.arange(length)
        weights = _weights(scores, (back >= 0) & (back < window))
        return narrow(contract("bhqk,bkhd->bhqd", weights, v))

    pairs = _triangle(length) - _triangle(length - window)
    return _product(
        attend, [bf16(batch, length, heads, 128)] * 3, 2 * batch * heads * 128 * pairs
    )


@case
def attention_decode(size: Sizes) -> Problem:
    batch, length, groups = size(2, 16), size(4096, 32768), size(2, 8)

    def attend(q: Array, k: Array, v: Array, lengths: Array) -> Array:
        scores = contract("bghd,bkgd->bghk", q, k) * 128**-0.5
        weights = _weights(scores, jnp.arange(length) < lengths[:, None, None, None])
        return narrow(contract("bghk,bkgd->bghd", weights, v))

    cache = bf16(batch, length, groups, 128)
    lengths = Argument((batch,), jnp.int32, length // 2, length)
    return Problem(attend, [bf16(batch, groups, 4, 128), cache, cache, lengths])


@case
def mla_varlen(size: Sizes) -> Problem:
    tokens, heads = size(4096, 8192), size(2, 16)
    lengths = [tokens // 2, tokens // 4, tokens // 4]

    def attend(
        q: Array, q_rope: Array, k: Array, k_rope: Array, v: Array, ends: Array
    ) -> Any:
        position = jnp.arange(tokens)
        sequence = (position[:, None] >= ends).sum(1)
        allowed = (sequence[:, None] == sequence) & (position[:, None] >= position)
        scores = contract("qhd,khd->hqk", q, k) + contract(
            "qhd,kd->hqk", q_rope, k_rope
        )
        scores = jnp.where(allowed, scores * 192**-0.5, -jnp.inf)
        result = contract("hqk,khd->qhd", narrow(jax.nn.softmax(scores)), v)
        return narrow(result), jax.nn.logsumexp(scores, -1)

    x = bf16(tokens, heads, 128)
    ends = Argument((3,), jnp.int32, values=[sum(lengths[:i]) for i in (1, 2, 3)])
    return _product(
        attend,
        [x, bf16(tokens, heads, 64), x, bf16(tokens, 64), x, ends],
        heads * (192 + 128) * sum(map(_triangle, lengths)),
    )


@case
def dsa_paged(size: Sizes) -> Problem:
    batch, pages, keys = size(2, 64), size(64, 8192), 2048

    def attend(q: Array, cache: Array, table: Array, chosen: Array) -> Array:
        rows = cache[jnp.take_along_axis(table, chosen // 64, 1), chosen % 64]
        weights = narrow(jax.nn.softmax(contract("bhd,bkd->bhk", q, rows) * 576**-0.5))
        return narrow(contract("bhk,bkd->bhd", weights, rows[..., :512]))

    return _product(
        attend,
        [
            bf16(batch, 128, 576),
            bf16(pages, 64, 576),
            indices(pages, batch, 128),
            indices(128 * 64, batch, keys),
        ],
        batch * 128 * keys * (576 + 512),
    )
