"""The modules that every bundle times: those with a rival among NVIDIA's libraries."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass
class Workload:
    name: str
    text: str
    cudnn_mask: str | None = None  # "dense" or "causal", if it is attention.


def product(operands: str, result: str, side: int, transposes_rhs: bool) -> Workload:
    """A square product. The library takes bytes only with `transposes_rhs`."""
    a, c = f"{operands}[{side},{side}]", f"{result}[{side},{side}]"
    text = f"""HloModule product, entry_computation_layout={{({a}, {a})->{c}}}
ENTRY main {{
  a = {a} parameter(0)
  b = {a} parameter(1)
  ROOT c = {c} dot(a, b), lhs_contracting_dims={{1}},
    rhs_contracting_dims={{{int(transposes_rhs)}}}
}}
"""
    layout = "nt" if transposes_rhs else "nn"
    return Workload(f"products/{operands}_{layout}_{side}", text)


def attention(
    mask: str, head_size: int, length: int = 4096, heads: int = 16, batch: int = 4
) -> Workload:
    """In the layout of jax.nn.dot_product_attention."""
    x = f"bf16[{batch},{length},{heads},{head_size}]"
    rows = f"[{batch},{heads},{length}]"
    grid = f"[{batch},{heads},{length},{length}]"
    mixed = f"[{batch},{heads},{length},{head_size}]"
    masking = f"""
  query = s32{grid} iota(), iota_dimension=2
  key = s32{grid} iota(), iota_dimension=3
  seen = pred{grid} compare(key, query), direction=LE
  hidden = f32{grid} broadcast(lowest), dimensions={{}}
  masked = f32{grid} select(seen, scaled, hidden)"""
    masking, logits = (masking, "masked") if mask == "causal" else ("", "scaled")
    text = f"""HloModule attention, entry_computation_layout={{({x}, {x}, {x})->{x}}}
larger {{
  a = f32[] parameter(0)
  b = f32[] parameter(1)
  ROOT c = f32[] maximum(a, b)
}}
plus {{
  a = f32[] parameter(0)
  b = f32[] parameter(1)
  ROOT c = f32[] add(a, b)
}}
ENTRY main {{
  q = {x} parameter(0)
  k = {x} parameter(1)
  v = {x} parameter(2)
  zero = f32[] constant(0)
  lowest = f32[] constant(-inf)
  scale = f32[] constant({head_size**-0.5})
  scores = f32{grid} dot(q, k), lhs_batch_dims={{0,2}}, rhs_batch_dims={{0,2}},
    lhs_contracting_dims={{3}}, rhs_contracting_dims={{3}}
  scales = f32{grid} broadcast(scale), dimensions={{}}
  scaled = f32{grid} multiply(scores, scales){masking}
  top = f32{rows} reduce({logits}, lowest), dimensions={{3}}, to_apply=larger
  tops = f32{grid} broadcast(top), dimensions={{0,1,2}}
  shifted = f32{grid} subtract({logits}, tops)
  powers = f32{grid} exponential(shifted)
  total = f32{rows} reduce(powers, zero), dimensions={{3}}, to_apply=plus
  totals = f32{grid} broadcast(total), dimensions={{0,1,2}}
  shares = f32{grid} divide(powers, totals)
  weights = bf16{grid} convert(shares)
  mixed = bf16{mixed} dot(weights, v), lhs_batch_dims={{0,1}}, rhs_batch_dims={{0,2}},
    lhs_contracting_dims={{3}}, rhs_contracting_dims={{1}}
  ROOT out = {x} transpose(mixed), dimensions={{0,2,1,3}}
}}
"""
    return Workload(f"attention/{mask}_{head_size}", text, mask)


WORKLOADS = [
    product("bf16", "bf16", 2048, transposes_rhs=False),
    product("bf16", "bf16", 8192, transposes_rhs=False),
    product("f16", "f16", 8192, transposes_rhs=True),
    product("f32", "f32", 4096, transposes_rhs=True),
    product("f64", "f64", 4096, transposes_rhs=False),
    product("f8e4m3fn", "bf16", 8192, transposes_rhs=True),
    product("s8", "s32", 8192, transposes_rhs=True),
    *(attention(mask, size) for mask in ("dense", "causal") for size in (64, 128)),
]
