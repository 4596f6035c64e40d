"""Kernels with no matrix product, which memory bounds."""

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
    f32,
    indices,
    narrow,
    wide,
)


@case
def gelu_pow(size: Sizes) -> Problem:
    def gelu(x: Array) -> Array:
        return x / 2 * (1 + jnp.tanh(0.7978846 * (x + 0.044715 * x**3.0)))

    return Problem(gelu, [f32(size(32, 8192), 14336)])


@case
def softmax(size: Sizes) -> Problem:
    return Problem(
        lambda x: narrow(jax.nn.softmax(wide(x))), [bf16(size(256, 32768), 4096)]
    )


@case
def softmax_cross_entropy_grad(size: Sizes) -> Problem:
    def losses(logits: Array, labels: Array) -> Array:
        picked = jnp.take_along_axis(
            jax.nn.log_softmax(wide(logits)), labels[:, None], 1
        )
        return -picked[:, 0]

    def with_gradient(logits: Array, labels: Array) -> Any:
        loss, pull = jax.vjp(lambda x: losses(x, labels), logits)
        return loss, pull(jnp.ones_like(loss))[0]

    rows, words = size(136, 4096), size(16032, 128256)
    return Problem(with_gradient, [bf16(rows, words), indices(words, rows)])


def _layer_norm(x: Array, scale: Array, shift: Array) -> Array:
    centred = wide(x) - wide(x).mean(1, keepdims=True)
    variance = jnp.square(centred).mean(1, keepdims=True)
    return narrow(centred * jax.lax.rsqrt(variance + 1e-5) * scale + shift)


@case
def layer_norm(size: Sizes) -> Problem:
    return Problem(_layer_norm, [bf16(size(256, 16384), 4096), f32(4096), f32(4096)])


@case
def layer_norm_grad(size: Sizes) -> Problem:
    x = bf16(size(512, 16384), 4096)
    return Problem(
        lambda x, scale, shift, dy: jax.vjp(_layer_norm, x, scale, shift)[1](dy),
        [x, f32(4096), f32(4096), x],
    )


@case
def add_rms_norm_quantize(size: Sizes) -> Problem:
    def quantize(x: Array, residual: Array, weight: Array) -> Any:
        total = wide(x) + wide(residual)
        y = (
            total
            * jax.lax.rsqrt(jnp.square(total).mean(1, keepdims=True) + 1e-6)
            * weight
        )
        scale = jnp.abs(y).max(1, keepdims=True) / 448
        return narrow(total), (y / scale).astype(jnp.float8_e4m3fn), scale

    x = bf16(size(256, 16384), 4096)
    return Problem(quantize, [x, x, f32(4096)])


@case
def rotary_embedding(size: Sizes) -> Problem:
    def rotate(x: Array) -> Array:
        angles = jnp.arange(x.shape[1])[:, None, None] * 1e4 ** (-jnp.arange(64) / 64)
        cos, sin = jnp.cos(angles), jnp.sin(angles)
        a, b = jnp.split(wide(x), 2, axis=3)
        return narrow(jnp.concatenate([a * cos - b * sin, b * cos + a * sin], 3))

    return Problem(rotate, [bf16(size(2, 8), size(128, 4096), 32, 128)])


@case
def transpose(size: Sizes) -> Problem:
    side = size(512, 4096)
    return Problem(lambda x: x.swapaxes(1, 2), [bf16(size(4, 16), side, side)])


@case
def column_sum(size: Sizes) -> Problem:
    return Problem(lambda x: wide(x).sum(0), [bf16(size(8192, 262144), 768)])


@case
def argmax(size: Sizes) -> Problem:
    return Problem(lambda x: x.argmax(1), [f32(size(8, 64), 151936)])


@case
def adamw(size: Sizes) -> Problem:
    def update(*arrays: Array) -> Any:
        results = []
        for i in range(4):
            weight, mean, square, gradient = arrays[i::4]
            mean = 0.9 * mean + 0.1 * gradient
            square = 0.99 * square + 0.01 * gradient**2
            step = mean / (jnp.sqrt(square) + 1e-8) + 0.1 * weight
            results.append((weight - 1e-3 * step, mean, square))
        return [result[part] for part in range(3) for result in results]

    rows = size(32, 4096)
    shapes = [(rows, 4096), (rows, 12288), (4096,), (7,)]
    arguments = [Argument(shape, jnp.float32, 0) for shape in shapes] * 4
    return Problem(update, arguments, donated=range(12))


@case
def cumsum(size: Sizes) -> Problem:
    return Problem(lambda x: x.cumsum(1), [f32(size(136, 2048), size(16384, 32768))])


@case
def top_k(size: Sizes) -> Problem:
    return Problem(lambda x: jax.lax.top_k(x, 50), [f32(size(4, 64), 128256)])


@case
def argsort_rows(size: Sizes) -> Problem:
    return Problem(lambda x: x.argsort(1), [f32(size(16, 4096), 4096)])


@case
def embedding_grad(size: Sizes) -> Problem:
    tokens, words = size(512, 32768), size(1000, 128256)
    return Problem(
        lambda ids, dy: jnp.zeros((words, 1024)).at[ids].add(wide(dy)),
        [indices(words, tokens), bf16(tokens, 1024)],
    )


@case
def embedding_bag(size: Sizes) -> Problem:
    bags, rows = size(256, 16384), size(8000, 4000000)
    return Problem(
        lambda table, ids, weights: (table[ids] * weights[..., None]).sum(1),
        [f32(rows, 128), indices(rows, bags, 64), f32(bags, 64)],
    )


@case
def dropout(size: Sizes) -> Problem:
    return Problem(
        lambda x, key: jnp.where(jax.random.bernoulli(key, 0.9, x.shape), x / 0.9, 0),
        [bf16(size(64, 16384), 4096), Argument((2,), jnp.uint32, 0, 1000)],
    )


@case
def linear_recurrence(size: Sizes) -> Problem:
    def step(state: Array, inputs: Any) -> Any:
        state = inputs[0] * state + inputs[1]
        return state, state

    x = f32(size(64, 4096), size(2, 16), 4096)
    return Problem(
        lambda a, b: jax.lax.scan(step, jnp.zeros_like(a[0]), (a, b))[1], [x, x]
    )


@case
def depthwise_conv(size: Sizes) -> Problem:
    def convolve(x: Array, w: Array) -> Array:
        return jax.lax.conv_general_dilated(
            x, w, (1, 1), "SAME", None, None, ("NHWC", "HWIO", "NHWC"), 192
        )

    return Problem(convolve, [bf16(size(2, 128), 56, 56, 192), bf16(3, 3, 1, 192)])


@case
def hadamard_transform(size: Sizes) -> Problem:
    def transform(x: Array) -> Array:
        y = wide(x)
        for level in range(12):
            pairs = y.reshape(len(x), -1, 2, 1 << level)
            a, b = pairs[:, :, 0], pairs[:, :, 1]
            y = jnp.stack([a + b, a - b], 2)
        return narrow(y.reshape(x.shape) / 64)

    return Problem(transform, [bf16(size(136, 16384), 4096)])


@case
def merge_attention_states(size: Sizes) -> Problem:
    def merge(a: Array, log_a: Array, b: Array, log_b: Array) -> Any:
        total = jnp.logaddexp(log_a, log_b)
        share_a, share_b = (jnp.exp(x - total).T[..., None] for x in (log_a, log_b))
        return narrow(wide(a) * share_a + wide(b) * share_b), total

    tokens = size(256, 16384)
    return Problem(merge, [bf16(tokens, 32, 128), f32(32, tokens)] * 2)


@case
def paged_kv_cache_gather(size: Sizes) -> Problem:
    pages = size(128, 16384)
    return Problem(
        lambda cache, table, scale: narrow(wide(cache[table]) * scale).reshape(
            len(table), -1, 8, 128
        ),
        [
            Argument((pages, 16, 8, 128), jnp.float8_e4m3fn),
            indices(pages, size(2, 32), size(32, 256)),
            f32(),
        ],
    )


@case
def causal_conv1d(size: Sizes) -> Problem:
    def convolve(x: Array, w: Array, bias: Array) -> Any:
        y = jax.lax.conv_general_dilated(
            x, w, (1,), [(3, 0)], None, None, ("NWC", "WIO", "NWC"), 4096
        )
        return jax.nn.silu(y + bias), x[:, -3:]

    x = bf16(size(2, 8), size(128, 4096), 4096)
    return Problem(convolve, [x, bf16(4, 1, 4096), bf16(4096)])


@case
def causal_conv1d_update(size: Sizes) -> Problem:
    def advance(state: Array, x: Array, w: Array, bias: Array) -> Any:
        window = jnp.concatenate([state, x[:, None]], 1)
        y = (wide(window) * wide(w)).sum(1) + wide(bias)
        return window[:, 1:], narrow(jax.nn.silu(y))

    rows = size(64, 256)
    arguments = [bf16(rows, 3, 8192), bf16(rows, 8192), bf16(4, 8192), bf16(8192)]
    return Problem(advance, arguments, donated=[0])
