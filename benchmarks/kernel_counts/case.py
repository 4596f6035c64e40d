"""What the benchmark needs to know about one kind of kernel."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

Array = Any  # JAX's or NumPy's.
Sizes = Callable[[int, int], int]


@dataclass(frozen=True)
class Argument:
    shape: tuple[int, ...]
    dtype: Any
    low: float = -1
    high: float = 1
    values: Sequence[int] | None = None  # In place of random ones.

    def draw(self, random: np.random.Generator) -> Array:
        if self.values is not None:
            return np.array(self.values, self.dtype).reshape(self.shape)
        return random.uniform(self.low, self.high, self.shape).astype(self.dtype)


@dataclass(frozen=True)
class Problem:
    function: Callable[..., Any]
    arguments: Sequence[Argument]
    # The multiply-adds that the algorithm's matrix products need.
    products: int = 0
    # Those of the same attention with no mask, if this one is causal.
    dense_products: int = 0
    memory_bound: bool = True
    donated: Sequence[int] = ()

    def stablehlo(self) -> str:
        shapes = [jax.ShapeDtypeStruct(a.shape, a.dtype) for a in self.arguments]
        jitted = jax.jit(self.function, keep_unused=True, donate_argnums=self.donated)
        return str(jitted.lower(*shapes).as_text())


# A case takes `size`, which picks one of a mid-size and a full-size number.
Case = Callable[[Sizes], Problem]
CASES: dict[str, Case] = {}


def case(function: Case) -> Case:
    CASES[function.__name__] = function
    return function


def bf16(*shape: int) -> Argument:
    return Argument(shape, jnp.bfloat16)


def f32(*shape: int) -> Argument:
    return Argument(shape, jnp.float32)


def indices(limit: int, *shape: int) -> Argument:
    return Argument(shape, jnp.int32, 0, limit)


def wide(x: Array) -> Array:
    return x.astype(jnp.float32)


def narrow(x: Array) -> Array:
    return x.astype(jnp.bfloat16)


def contract(subscripts: str, a: Array, b: Array) -> Array:
    return jnp.einsum(subscripts, a, b, preferred_element_type=jnp.float32)
