#include "tests/e2e/attention_module.h"

#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"

namespace xla {
namespace {

constexpr std::string_view kStart = R"(
  max { a = f32[] parameter(0)  b = f32[] parameter(1)  ROOT c = f32[] maximum(a, b) }
  add { a = f32[] parameter(0)  b = f32[] parameter(1)  ROOT c = f32[] add(a, b) }
  splat { a = f32[] parameter(0)  ROOT b = f32[$ALL] broadcast(a), dimensions={} }
  count { a = s32[] parameter(0)  ROOT b = s32[$S,$N] broadcast(a), dimensions={} }
  rows { a = f32[$H,$S] parameter(0)  ROOT b = f32[$ALL] broadcast(a), dimensions={0,1} }
  heads { a = pred[$S,$N] parameter(0)  ROOT b = pred[$ALL] broadcast(a), dimensions={1,2} }
  ENTRY e {
    q = $T[$H,$S,$D] parameter(0)
    noise = f32[$S,$N] parameter(3)
    twelfths = s32[$H] parameter(4)
    table = s32[$H,$PAGES] parameter(5)
    seed = $T[$H,$S,$E] parameter(6)
    zero = f32[] constant(0)
    zeros = f32[$ALL] call(zero), to_apply=splat
    lowest = f32[] constant(-inf)
    fill = f32[] constant($FILL)
    fills = f32[$ALL] call(fill), to_apply=splat
    scale = f32[] constant(0.7)
    scales = f32[$ALL] call(scale), to_apply=splat
    first = s32[] constant($FIRST)
    firsts = s32[$S,$N] call(first), to_apply=count
    row = s32[$S,$N] iota(), iota_dimension=0
    i = s32[$S,$N] add(row, firsts)
    j = s32[$S,$N] iota(), iota_dimension=1
    distance = s32[$S,$N] subtract(i, j)
    past = pred[$S,$N] compare(i, j), direction=GE)";

constexpr std::string_view kDenseKeys = R"(
    k = $T[$H,$N,$D] parameter(1)
    v = $T[$H,$N,$E] parameter(2))";

constexpr std::string_view kPagedKeys = R"(
    k_pool = $T[16,$PAGE,$D] parameter(1)
    v_pool = $T[16,$PAGE,$E] parameter(2)
    k_pages = $T[$H,$PAGES,$PAGE,$D] gather(k_pool, table), offset_dims={2,3},
        collapsed_slice_dims={0}, start_index_map={0}, index_vector_dim=2, slice_sizes={1,$PAGE,$D}
    v_pages = $T[$H,$PAGES,$PAGE,$E] gather(v_pool, table), offset_dims={2,3},
        collapsed_slice_dims={0}, start_index_map={0}, index_vector_dim=2, slice_sizes={1,$PAGE,$E}
    k = $T[$H,$N,$D] reshape(k_pages)
    v = $T[$H,$N,$E] reshape(v_pages))";

constexpr std::string_view kScores = R"(
    qk = f32[$ALL] dot(q, k), $BATCH, lhs_contracting_dims={2}, rhs_contracting_dims={2}
    scaled = f32[$ALL] multiply(qk, scales))";

constexpr std::string_view kCap = R"(
    capped = f32[$ALL] tanh(scaled)
    far = f32[$S,$N] convert(distance)
    fars = f32[$ALL] broadcast(far), dimensions={1,2}
    slope = f32[] constant(0.02)
    slopes = f32[$ALL] call(slope), to_apply=splat
    bias = f32[$ALL] multiply(fars, slopes)
    biased = f32[$ALL] subtract(capped, bias))";

std::string_view MaskText(Attention::Mask mask) {
  switch (mask) {
    case Attention::Mask::kNone:
      return R"(
    yes = pred[] constant(true)
    mask = pred[$ALL] broadcast(yes), dimensions={})";
    case Attention::Mask::kCausal:
      return R"(
    mask = pred[$ALL] call(past), to_apply=heads)";
    case Attention::Mask::kWindow:
      return R"(
    reach = s32[] constant(100)
    reaches = s32[$S,$N] call(reach), to_apply=count
    near = pred[$S,$N] compare(distance, reaches), direction=LT
    both = pred[$S,$N] and(past, near)
    mask = pred[$ALL] call(both), to_apply=heads)";
    case Attention::Mask::kLengths:
      return R"(
    twelfth = s32[] constant($TWELFTH)
    each = s32[$H] broadcast(twelfth), dimensions={}
    length = s32[$H] multiply(twelfths, each)
    lengths = s32[$ALL] broadcast(length), dimensions={0}
    key = s32[$ALL] iota(), iota_dimension=2
    mask = pred[$ALL] compare(key, lengths), direction=LT)";
    case Attention::Mask::kSegments:
      return R"(
    run = s32[] constant(150)
    runs = s32[$S,$N] call(run), to_apply=count
    i_run = s32[$S,$N] divide(i, runs)
    j_run = s32[$S,$N] divide(j, runs)
    same = pred[$S,$N] compare(i_run, j_run), direction=EQ
    both = pred[$S,$N] and(past, same)
    mask = pred[$ALL] call(both), to_apply=heads)";
    case Attention::Mask::kLoaded:
      return R"(
    noises = f32[$ALL] broadcast(noise), dimensions={1,2}
    mask = pred[$ALL] compare(noises, zeros), direction=GT)";
  }
}

constexpr std::string_view kSoftmax = R"(
    scores = f32[$ALL] select(mask, $UNMASKED, fills)
    top = f32[$H,$S] reduce(scores, lowest), dimensions={2}, to_apply=max
    tops = f32[$ALL] call(top), to_apply=rows
    shifted = f32[$ALL] subtract(scores, tops)
    weights = f32[$ALL] exponential(shifted)
    sum = f32[$H,$S] reduce(weights, zero), dimensions={2}, to_apply=add
    sums = f32[$ALL] call(sum), to_apply=rows
    shares = f32[$ALL] divide(weights, sums))";

constexpr std::string_view kGradientOfScores = R"(
    p = $T[$ALL] convert(shares)
    dv = $T[$H,$N,$E] dot(p, seed), $BATCH, lhs_contracting_dims={1}, rhs_contracting_dims={1}
    terms = f32[$ALL] multiply(dp, shares)
    mean = f32[$H,$S] reduce(terms, zero), dimensions={2}, to_apply=add
    means = f32[$ALL] call(mean), to_apply=rows
    centred = f32[$ALL] subtract(dp, means)
    d_scores = f32[$ALL] multiply(centred, shares)
    d_scaled = f32[$ALL] select(mask, d_scores, zeros)
    d_qk = f32[$ALL] multiply(d_scaled, scales))";

std::string FormText(Attention::Form form) {
  switch (form) {
    case Attention::Form::kDivideFirst:
      return R"(
    p = $T[$ALL] convert(shares)
    ROOT out = $T[$H,$S,$E] dot(p, v), $PV)";
    case Attention::Form::kDivideLast:
      return R"(
    p = $T[$ALL] convert(weights)
    p_t = $T[$H,$N,$S] transpose(p), dimensions={0,2,1}
    out = f32[$H,$E,$S] dot(v, p_t), $BATCH, lhs_contracting_dims={1}, rhs_contracting_dims={1}
    by = f32[$H,$E,$S] broadcast(sum), dimensions={0,2}
    ROOT mean = f32[$H,$E,$S] divide(out, by))";
    case Attention::Form::kLogSumExp:
      return R"(
    log_sum = f32[$H,$S] log(sum)
    lse = f32[$H,$S] add(log_sum, top)
    lses = f32[$ALL] call(lse), to_apply=rows
    log_p = f32[$ALL] subtract(scores, lses)
    wide_p = f32[$ALL] exponential(log_p)
    p = $T[$ALL] convert(wide_p)
    out = $T[$H,$S,$E] dot(p, v), $PV
    ROOT both_results = ($T[$H,$S,$E], f32[$H,$S]) tuple(out, lse))";
    case Attention::Form::kGuarded:
      return R"(
    kept = f32[$ALL] select(mask, shares, zeros)
    p = $T[$ALL] convert(kept)
    ROOT out = $T[$H,$S,$E] dot(p, v), $PV)";
    case Attention::Form::kGradient:
      return absl::StrCat(R"(
    dp = f32[$ALL] dot(seed, v), $BATCH, lhs_contracting_dims={2}, rhs_contracting_dims={2})",
                          kGradientOfScores, R"(
    ds = $T[$ALL] convert(d_qk)
    dq = $T[$H,$S,$D] dot(ds, k), $PV
    dk = $T[$H,$N,$D] dot(ds, q), $BATCH, lhs_contracting_dims={1}, rhs_contracting_dims={1}
    ROOT all = ($T[$H,$S,$D], $T[$H,$N,$D], $T[$H,$N,$E]) tuple(dq, dk, dv))");
    case Attention::Form::kWideGradient:
      return absl::StrCat(R"(
    narrow_dp = $T[$ALL] dot(seed, v), $BATCH, lhs_contracting_dims={2}, rhs_contracting_dims={2}
    dp = f32[$ALL] convert(narrow_dp))",
                          kGradientOfScores, R"(
    wide_k = f32[$H,$N,$D] convert(k)
    wide_q = f32[$H,$S,$D] convert(q)
    dq = f32[$H,$S,$D] dot(d_qk, wide_k), $PV
    dk = f32[$H,$N,$D] dot(d_qk, wide_q), $BATCH, lhs_contracting_dims={1}, rhs_contracting_dims={1}
    ROOT all = (f32[$H,$S,$D], f32[$H,$N,$D], $T[$H,$N,$E]) tuple(dq, dk, dv))");
  }
}

}  // namespace

std::string Attention::Text() const {
  const std::string text = absl::StrReplaceAll(
      absl::StrCat(kStart, page > 0 ? kPagedKeys : kDenseKeys, kScores,
                   is_capped ? kCap : "", MaskText(mask), kSoftmax,
                   FormText(form), "\n  }"),
      {{"$ALL", "$H,$S,$N"},
       {"$PV", "$BATCH, lhs_contracting_dims={2}, rhs_contracting_dims={1}"}});
  return absl::StrReplaceAll(
      text, {{"$BATCH", "lhs_batch_dims={0}, rhs_batch_dims={0}"},
             {"$UNMASKED", is_capped ? "biased" : "scaled"},
             {"$FILL", fill},
             {"$FIRST", absl::StrCat(first_query)},
             {"$PAGES", absl::StrCat(page > 0 ? keys / page : 1)},
             {"$PAGE", absl::StrCat(page)},
             {"$TWELFTH", absl::StrCat(keys / 12)},
             {"$T", type},
             {"$H", absl::StrCat(heads)},
             {"$S", absl::StrCat(queries)},
             {"$N", absl::StrCat(keys)},
             {"$D", absl::StrCat(depth)},
             {"$E", absl::StrCat(columns)}});
}

}  // namespace xla
