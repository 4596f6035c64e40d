// Expressions that the tests evaluate both on the host and in kernels. Their
// operands a, b and c are 64-bit patterns.
#ifndef XLA_SIMULATOR_TESTDATA_SCALAR_CASES_H_
#define XLA_SIMULATOR_TESTDATA_SCALAR_CASES_H_

#if defined(__CUDACC__) || defined(__CUDA__) || defined(__HIP__)
#define SCALAR static inline __attribute__((device))
#else
#define SCALAR inline
#endif

namespace scalar {

using U8 = unsigned char;
using S8 = signed char;
using U16 = unsigned short;
using S16 = short;
using U32 = unsigned;
using S32 = int;
using U64 = unsigned long long;
using S64 = long long;
#ifdef __NVCC__
using Half = __half;
using Bfloat = __nv_bfloat16;
#else
using Half = _Float16;
using Bfloat = __bf16;
#endif

template <typename T>
SCALAR T As(U64 bits) {
  T value;
  __builtin_memcpy(static_cast<void*>(&value), &bits, sizeof(T));
  return value;
}
SCALAR Half H(U64 bits) { return As<Half>(bits); }
SCALAR Bfloat B(U64 bits) { return As<Bfloat>(bits); }
SCALAR float F(U64 bits) { return As<float>(bits); }
SCALAR double D(U64 bits) { return As<double>(bits); }

// All NaNs count as one.
template <typename T>
SCALAR U64 Bits(T value) {
  U64 bits = 0;
  __builtin_memcpy(&bits, &value, sizeof(T));
  // NOLINTNEXTLINE(misc-redundant-expression)
  return value == value ? bits : ~0ull;
}

template <typename T>
SCALAR T Min(T x, T y) {
  return x < y ? x : y;
}
template <typename T>
SCALAR T Max(T x, T y) {
  return x < y ? y : x;
}
template <typename T>
SCALAR U64 Divide(T x, T y) {
  return y == 0 || y == T(-1) ? 0 : U64(x / y) * 31 + U64(x % y);
}
template <typename T>
SCALAR U64 Order(T x, T y) {
  return (x < y) | (x <= y) << 1 | (x == y) << 2 | (x != y) << 3 |
         (x > y) << 4 | !(x >= y) << 5;
}
// Converts a value that is in range.
template <typename To, typename From>
SCALAR U64 Truncate(From x, From low, From high) {
  return x > low && x < high ? U64(To(x)) : 0;
}

#ifndef __NVCC__
using Halves = Half __attribute__((ext_vector_type(2)));

template <typename T>
SCALAR U64 Overflows(T x, T y) {
  T result;
  U64 flags = __builtin_add_overflow(x, y, &result);
  flags |= __builtin_sub_overflow(x, y, &result) << 1;
  return flags | __builtin_mul_overflow(x, y, &result) << 2;
}

SCALAR U64 Shuffle(U64 a, U64 b, U64 c) {
  using Shorts = U16 __attribute__((ext_vector_type(4)));
  Shorts mixed =
      __builtin_shufflevector(As<Shorts>(a), As<Shorts>(b), 7, 0, 2, 5);
  mixed[c & 3] = mixed[c >> 2 & 3] + __builtin_reduce_max(mixed);
  return __builtin_bit_cast(U64, mixed) + __builtin_reduce_add(mixed);
}
#endif

}  // namespace scalar

// X(name, expression), whose result is exact.
#define SCALAR_CASES(X)                                                      \
  X(arithmetic8, U8(U8(a) * U8(b) + S8(c)) + S64(S8(a)))                     \
  X(arithmetic16,                                                            \
    U16(U32(U16(a)) * U16(b) - U16(c)) + S64(S16(a) >> (b & 15)))            \
  X(arithmetic32, U32(a) * U32(b) + U32(c) - U32(a >> 32))                   \
  X(arithmetic64, (a * b + c) ^ -a)                                          \
  X(wide_products, U64(U32(a)) * U32(b) + U64(S64(S32(a)) * S32(c)))         \
  X(high_product, U64(S64(S32(a)) * S32(b) >> 32))                           \
  X(divide16, Divide<S16>(a, b) ^ Divide<U16>(b, c))                         \
  X(divide32, Divide<S32>(a, b) ^ Divide<U32>(b, c))                         \
  X(divide64, Divide<S64>(a, b) ^ Divide<U64>(b, c))                         \
  X(divide_by_constants,                                                     \
    U32(a) / 7 + U64(S32(b) / 12) + c / 1000 + S64(a) % 3)                   \
  X(logic, (a & b) | (~a & c) | (U32(b) ^ U32(c)))                           \
  X(shifts32,                                                                \
    (U32(a) << (c & 31)) ^ (U32(b) >> (c & 31)) ^ (S32(a) >> (b & 31)))      \
  X(shifts64, (a << (c & 63)) ^ (b >> (c & 63)) ^ (S64(a) >> (b & 63)))      \
  X(rotate, U32(a) << (b & 31) | U32(a) >> (-b & 31))                        \
  X(fields, (U32(a) >> 5 & 0x7ff) + U64(S32(U32(b) << 9) >> 20))             \
  X(bytes, (U32(a) >> 24) | (U32(a) >> 8 & 0xff00) |                         \
               (U32(a) << 8 & 0xff0000) | U32(a) << 24)                      \
  X(extremes,                                                                \
    Min<S32>(a, b) + Max<U32>(a, c) + U64(Max<S64>(b, c)) + Min<U16>(a, b))  \
  X(magnitude, S32(a) < 0 ? -U32(a) : U32(a))                                \
  X(saturating, U32(a) > U32(b) ? U32(a) - U32(b) : 0)                       \
  X(carry, (a + b < a) + c)                                                  \
  X(order_of_integers, Order<S32>(a, b) | Order<U32>(a, b) << 8 |            \
                           Order<S64>(a, c) << 16 | Order<S8>(b, c) << 24)   \
  X(order_of_floats, Order(F(a), F(b)) | Order(D(a), D(c)) << 8 |            \
                         Order(H(b), H(c)) << 16 | Order(B(a), B(b)) << 24)  \
  X(add_f16, Bits(Half(H(a) + H(b))))                                        \
  X(multiply_f16, Bits(Half(H(a) * -H(b))))                                  \
  X(subtract_bf16, Bits(Bfloat(B(a) - B(b))))                                \
  X(multiply_bf16, Bits(Bfloat(B(a) * B(b))))                                \
  X(arithmetic_f32, Bits((F(a) + F(b)) * F(c) - F(b)))                       \
  X(arithmetic_f64, Bits((D(a) + D(b)) * D(c) - D(b)))                       \
  X(divide_f32, Bits(F(a) / F(b)) ^ Bits(1 / F(c)) << 32)                    \
  X(divide_f64, Bits(D(a) / D(b)))                                           \
  X(fma_f32, Bits(BUILTIN(fmaf)(F(a), F(b), F(c))))                          \
  X(fma_f64, Bits(BUILTIN(fma)(D(a), D(b), D(c))))                           \
  X(sqrt_f32, Bits(BUILTIN(sqrtf)(BUILTIN(fabsf)(F(a)))))                    \
  X(sqrt_f64, Bits(BUILTIN(sqrt)(D(a))))                                     \
  X(floor_and_ceil, Bits(BUILTIN(floorf)(F(a))) ^ Bits(BUILTIN(ceil)(D(b)))) \
  X(rint_and_trunc, Bits(BUILTIN(rintf)(F(a))) ^ Bits(BUILTIN(trunc)(D(b)))) \
  X(round_away, Bits(BUILTIN(roundf)(F(a))))                                 \
  X(copy_sign, Bits(BUILTIN(copysignf)(F(a), F(b))))                         \
  X(max_and_min, Bits(BUILTIN(fmaxf)(F(a) + 0, F(b) + 0)) ^                  \
                     Bits(BUILTIN(fmin)(D(a) + 0, D(c) + 0)))                \
  X(narrow_f32, Bits(Half(F(a))) ^ Bits(Bfloat(F(a))) << 16)                 \
  X(narrow_f64, Bits(float(D(a))))                                           \
  X(widen, Bits(float(H(a))) ^ Bits(float(B(b))) << 32 ^ Bits(double(F(c)))) \
  X(from_32_bits,                                                            \
    Bits(float(S32(a))) ^ Bits(float(U32(b))) << 32 ^ Bits(double(S32(c))))  \
  X(from_64_bits,                                                            \
    Bits(float(S64(a))) ^ Bits(float(b)) << 32 ^ Bits(double(c)))            \
  X(from_16_bits, Bits(Half(S16(a))) ^ Bits(float(S8(b))) << 32)             \
  X(to_32_bits,                                                              \
    Truncate<S32>(F(a), -2e9f, 2e9f) ^ Truncate<U32>(D(b), 0.0, 4e9))        \
  X(to_64_bits,                                                              \
    Truncate<S64>(F(a), -9e18f, 9e18f) ^ Truncate<U64>(D(b), 0.0, 1.8e19))

// X(name, expression, the same for the host), for nvcc alone. In(mode, f) calls
// f in one of the host's rounding modes.
#define CUDA_INTRINSIC_CASES(X)                                               \
  X(count_bits, __popcll(a) + 100 * __clz(b) + 10000 * __ffs(c),              \
    std::popcount(a) + 100 * std::countl_zero(U32(b)) +                       \
        10000 * __builtin_ffs(c))                                             \
  X(reverse_bits, __brev(a), __builtin_bitreverse32(a))                       \
  X(high_products, __umul64hi(a, b) ^ __mul64hi(a, c),                        \
    U64((unsigned __int128)(a) * b >> 64) ^                                   \
        U64(__int128(S64(a)) * S64(c) >> 64))                                 \
  X(funnel_shifts, __funnelshift_l(a, b, c) ^ __funnelshift_rc(a, b, c),      \
    U32((b << 32 | U32(a)) << (c & 31) >> 32) ^                               \
        U32((b << 32 | U32(a)) >> Min<U32>(c, 32)))                           \
  X(pick_bytes, __byte_perm(a, b, 0x5140 + (c & 3)),                          \
    (a >> c % 4 * 8 & 0xff) | (b & 0xff) << 8 | (a & 0xff00) << 8 |           \
        (b & 0xff00) << 16)                                                   \
  X(add_toward_zero, Bits(__fadd_rz(F(a), F(b))),                             \
    In(FE_TOWARDZERO, [=] { return F(a) + F(b); }))                           \
  X(fma_down, Bits(__fmaf_rd(F(a), F(b), F(c))),                              \
    In(FE_DOWNWARD, [=] { return std::fma(F(a), F(b), F(c)); }))              \
  X(divide_up, Bits(__fdiv_ru(F(a), F(b))),                                   \
    In(FE_UPWARD, [=] { return F(a) / F(b); }))                               \
  X(multiply_f64_up, Bits(__dmul_ru(D(a), D(b))),                             \
    In(FE_UPWARD, [=] { return D(a) * D(b); }))                               \
  X(narrow_down, Bits(__double2float_rd(D(a))),                               \
    In(FE_DOWNWARD, [=] { return float(D(a)); }))                             \
  X(from_s64_up, Bits(__ll2float_ru(a)),                                      \
    In(FE_UPWARD, [=] { return float(S64(a)); }))                             \
  X(from_s64_toward_zero, Bits(__ll2double_rz(a)),                            \
    In(FE_TOWARDZERO, [=] { return double(S64(a)); }))                        \
  X(to_s32_down, __float2int_rd(F(a)),                                        \
    std::isnan(F(a))                                                          \
        ? 0                                                                   \
        : S32(std::clamp<double>(std::floor(F(a)), INT_MIN, INT_MAX)))        \
  X(saturate, Bits(__saturatef(F(a))), Bits(F(a) > 0 ? Min(F(a), 1.0f) : 0))  \
  X(pack_bf16, Bits(__floats2bfloat162_rn(F(a), F(b)).y), Bits(Bfloat(F(b)))) \
  X(fma_f16x2,                                                                \
    Bits(__hfma2(As<__half2>(a), As<__half2>(b), As<__half2>(c)).y),          \
    Bits(Half(std::fma(double(H(a >> 16)), double(H(b >> 16)),                \
                       double(H(c >> 16))))))                                 \
  X(max_or_nan, Bits(__hmax_nan(B(a), B(b)) + Bfloat(0)),                     \
    B(a) != B(a) ? ~0ull                                                      \
                 : Bits(Bfloat((B(a) > B(b) ? B(a) : B(b)) + Bfloat(0))))

// X(name, expression), with builtins that only clang has.
#define CLANG_CASES(X)                                                         \
  X(count_zeros, __builtin_popcountll(a) + 100 * __builtin_clzg(U32(b), 32) +  \
                     10000 * __builtin_ctzg(c, 64))                            \
  X(reverse, __builtin_bswap64(a) ^ __builtin_bitreverse32(b))                 \
  X(overflow32, Overflows<S32>(a, b) | Overflows<U32>(a, b) << 3)              \
  X(overflow64, Overflows<S64>(a, b) | Overflows<U64>(a, b) << 3)              \
  X(saturate32, U32(__builtin_elementwise_add_sat(S32(a), S32(b))) ^           \
                    U64(__builtin_elementwise_sub_sat(S32(a), S32(c))) << 32 ^ \
                    __builtin_elementwise_add_sat(U32(b), U32(c)))             \
  X(maximum, Bits(__builtin_elementwise_maximum(F(a), F(b))) ^                 \
                 Bits(__builtin_elementwise_minimum(D(a), D(c))))              \
  X(vector_elements, Shuffle(a, b, c))                                         \
  X(vector_f16, Bits(Half((As<Halves>(a) * As<Halves>(b))[1])))

// X(name), a function of the C library with one argument, and with two.
#define UNARY_MATH_CASES(X) \
  X(exp)                    \
  X(expm1)                  \
  X(log)                    \
  X(log1p) X(sin) X(cos) X(tan) X(tanh) X(erf) X(cbrt) X(asin) X(acosh) X(sinh)
#define BINARY_MATH_CASES(X) X(pow) X(atan2) X(fmod) X(hypot)

#ifdef __NVCC__
#define BUILTIN(name) name
#else
#define BUILTIN(name) __builtin_##name
#endif

#endif  // XLA_SIMULATOR_TESTDATA_SCALAR_CASES_H_
