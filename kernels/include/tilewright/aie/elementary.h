// Conversions between integers and floats, and the elementary functions.
#pragma once

#include "tilewright/aie/multiply.h"
#include "tilewright/aie/scalar.h"

// Where the device's approximation is not public in full, ours may differ, and we say so.
#define TILEWRIGHT_INEXACT_IF(condition)                                                                   \
  __attribute__((diagnose_if(condition,                                                                    \
                             "the simulator's result may differ from the NPU's: the NPU approximates it, " \
                             "and how is not fully published",                                             \
                             "warning")))

// On AIE2, AMD's API leaves these to the C library.
#define TILEWRIGHT_CALLS_SQRTF_IF(condition)                                                        \
  __attribute__((diagnose_if(                                                                       \
      !aie::detail::kAie2p && (condition),                                                          \
      "on AIE2 this calls sqrtf, which Peano's C library lacks; aie::invsqrt of a vector does not", \
      "warning")))

namespace aie {
namespace detail {

TILEWRIGHT_INLINE float power_of_two(int exponent) {
  return __builtin_bit_cast(float, bits_of_power(exponent));
}

// x * 2^shift as an integer of type To, saturating. NaN gives the largest.
template <class To, bool Floor, unsigned N>
TILEWRIGHT_INLINE Vec<Lane<To>, N> saturated_integer(Floats<N> x, int shift) {
  TILEWRIGHT_ISSUES(ToFixed, 32, N, 0, Floor ? 1 : 0);
  using Integers = Vec<int32, N>;
  const Floats<N> scaled = x * power_of_two(shift);
  const auto in_range = scaled < 0x1p31f;
  const Floats<N> safe = in_range ? (scaled < -0x1p31f ? Floats<N>(-0x1p31f) : scaled) : Floats<N>{};
  Integers result = nearest_integer(safe);
  if constexpr (Floor) {
    result += (convert<float>(result) > safe) | ((x < 0.0f) & (scaled == 0.0f));
  }
  result = in_range ? result : Integers(INT32_MAX);
  if constexpr (std::is_same_v<To, int32>) {
    return result;
  } else if constexpr (std::is_same_v<To, uint32>) {
    return convert<uint32>(greater(result, Integers{}));  // The device also stops at the largest int32.
  } else {
    return fit<To>(result, kSaturate);
  }
}

template <class Result, class T, unsigned N, class Function>
TILEWRIGHT_INLINE vector<Result, N> for_each_lane(const vector<T, N>& v, Function function) {
  Floats<N> lanes = widen(v.raw());
  for (unsigned i = 0; i < N; ++i) {
    lanes[i] = function(lanes[i]);
  }
  return accum<accfloat, N>::from_raw(lanes);
}

template <unsigned N>
TILEWRIGHT_INLINE accum<accfloat, N> constant_accumulator(float value) {
  return accum<accfloat, N>::from_raw(value);
}

template <class X>
inline constexpr bool kHardwareApproximation = kAie2p && std::is_same_v<ElementOf<X>, float>;

}  // namespace detail

template <class Result = float, class X>
  requires(Vector<X> || Accum<X>) && (X::is_real())
TILEWRIGHT_INLINE vector<Result, X::size()> to_float(const X& x, int shift = 0) {
  static_assert(X::is_integral(), "to_float takes integer lanes");
  const float scale = detail::power_of_two(-shift);
  const auto lanes = x.raw();
  // The device converts 16 bits at a time, and adds the pieces from the highest down.
  constexpr int kTop = X::type_bits() > 16 ? X::type_bits() - 16 : 0;
  auto sum = detail::convert<float>(lanes >> kTop) * (detail::power_of_two(kTop) * scale);
  if constexpr (kTop > 0) {
#pragma unroll
    for (int bit = kTop - 16; bit >= 0; bit -= 16) {
      const auto piece = detail::convert<float>(detail::convert<int32>(lanes >> bit) & 0xFFFF);
      sum = detail::fused_sum<X::size()>(sum, piece * (detail::power_of_two(bit) * scale));
    }
  }
  return accum<accfloat, X::size()>::from_raw(sum);
}

template <class Result = float>
TILEWRIGHT_INLINE Result to_float(int x, int shift = 0) {
  return aie::to_float<Result>(broadcast<int32, 8>(x), shift)[0];
}

template <class Result = float, class V>
TILEWRIGHT_INLINE vector<Result, V::size()> to_float(const detail::SignChoice<V>& v, int shift = 0) {
  return v.is_signed ? aie::to_float<Result>(v.template as<true>(), shift)
                     : aie::to_float<Result>(v.template as<false>(), shift);
}

template <class Result = int32, unsigned N, class T, template <class, unsigned> class VectorOrAccum>
  requires(!detail::Complex<T>)
TILEWRIGHT_INLINE vector<Result, N> to_fixed(const detail::Register<VectorOrAccum, T, N>& x, int shift = 0) {
  static_assert(VectorOrAccum<T, N>::is_floating_point(), "to_fixed takes bfloat16 or float lanes");
  using V = vector<Result, N>;
  if constexpr (detail::Bfloat<T> && detail::kBits<Result> >= 16 && detail::kSigned<Result>) {
    return V::from_raw(
        detail::convert<Result>(detail::saturated_integer<int32, true>(detail::widen(x.raw()), shift)));
  } else {
    return V::from_raw(detail::saturated_integer<Result, false>(detail::widen(x.raw()), shift));
  }
}

template <class Result = int32>
TILEWRIGHT_INLINE Result to_fixed(float x, int shift = 0) {
  return aie::to_fixed<Result>(broadcast<float, 128 / detail::kBits<Result>>(x), shift)[0];
}

template <class Result = int32, class X>
  requires Vector<X> || Accum<X>
TILEWRIGHT_INLINE vector<Result, X::size()> to_fixed_sign(const X& x, bool is_signed, int shift = 0) {
  return is_signed ? aie::to_fixed<Result>(x, shift)
                   : aie::to_fixed<detail::Integer<detail::kBits<Result>, false>>(x, shift)
                         .template cast_to<Result>();
}

template <class Result = int32, unsigned N>
TILEWRIGHT_INLINE vector<Result, N> to_fixed_floor(const vector<bfloat16, N>& x, int shift = 0) {
  static_assert(detail::kBits<Result> >= 16 && detail::kSigned<Result>,
                "to_fixed_floor gives int16 or int32");
  return aie::to_fixed<Result>(x, shift);
}

// A first guess from the bit pattern, refined twice.
template <detail::Floating T, unsigned N>
TILEWRIGHT_INLINE vector<T, N> inv(const vector<T, N>& x)
    TILEWRIGHT_INEXACT_IF(detail::kHardwareApproximation<T>) {
  using V = vector<T, N>;
  if constexpr (detail::kHardwareApproximation<T>) {
    TILEWRIGHT_ISSUES(Reciprocal, 32, N);
    return V::from_raw(1.0f / x.raw());
  } else {
    constexpr detail::Integer<detail::kBits<T>, false> kGuess = 0x7EB53567 >> (32 - detail::kBits<T>);
    constexpr T kGain = detail::Bfloat<T> ? 1.9375f : 1.9395974f;
    const V guess = detail::from_bits<V>(kGuess - detail::bits_of<V>(x.raw()));
    const V error = aie::add(aie::negmul(x, guess), 1.436142f);
    const V refined = aie::mul(error, guess);
    const V negated = aie::negmul(refined, kGain);
    const V correction = aie::mac(detail::constant_accumulator<N>(2.0f), negated, x);
    return aie::negmul(negated, correction);
  }
}

// A first guess from the bit pattern, refined once.
template <detail::Floating T, unsigned N>
TILEWRIGHT_INLINE vector<T, N> invsqrt(const vector<T, N>& x)
    TILEWRIGHT_INEXACT_IF(detail::kHardwareApproximation<T>) {
  using V = vector<T, N>;
  if constexpr (detail::kHardwareApproximation<T>) {
    TILEWRIGHT_ISSUES(Reciprocal, 32, N);
    return detail::for_each_lane<T>(x, [](float lane) { return 1 / __builtin_sqrtf(lane); });
  } else {
    constexpr float kScale = 0.703952253f, kOffset = 2.38924456f;
    constexpr T kScaleAsLane = kScale;
    const V scaled = aie::mul(x, kScaleAsLane);
    const auto bits = detail::reinterpret<int32>(detail::widen(x.raw()));
    const V guess =
        accum<accfloat, N>::from_stored(0x5F1FFFF9 - detail::round_shift(bits, 1, detail::core_rounding));
    const V square = aie::mul(guess, guess);
    const V correction = aie::msc(detail::constant_accumulator<N>(kScale * kOffset), scaled, square);
    return aie::mul(guess, correction);
  }
}

template <detail::Floating T, unsigned N>
TILEWRIGHT_INLINE vector<T, N> sqrt(const vector<T, N>& x) TILEWRIGHT_INEXACT_IF(detail::kAie2p)
    TILEWRIGHT_CALLS_SQRTF_IF(N > 0) {
  return detail::for_each_lane<T>(x, [](float lane) { return __builtin_sqrtf(lane); });
}

// A scalar bfloat16 goes through the vector unit. On AIE2, a scalar float is plain IEEE arithmetic.
#define TILEWRIGHT_SCALAR_FUNCTION(name, of_float, calls_sqrtf)                                         \
  template <detail::FloatingScalar X>                                                                   \
  TILEWRIGHT_INLINE auto name(const X& scalar) TILEWRIGHT_INEXACT_IF(detail::kHardwareApproximation<X>) \
      TILEWRIGHT_CALLS_SQRTF_IF(calls_sqrtf) {                                                          \
    if constexpr (detail::Bfloat<detail::ElementOf<X>>) {                                               \
      return aie::name(broadcast<bfloat16, 8>(scalar))[0];                                              \
    } else {                                                                                            \
      const float x = scalar;                                                                           \
      return of_float;                                                                                  \
    }                                                                                                   \
  }
TILEWRIGHT_SCALAR_FUNCTION(inv, 1 / x, false)
TILEWRIGHT_SCALAR_FUNCTION(invsqrt, 1 / __builtin_sqrtf(x), !detail::Bfloat<detail::ElementOf<X>>)
TILEWRIGHT_SCALAR_FUNCTION(sqrt, __builtin_sqrtf(x), detail::FloatingScalar<X>)
#undef TILEWRIGHT_SCALAR_FUNCTION

// This warns at the kernel's line, so the inv inside need not.
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wuser-defined-warnings"
template <class A, class B>
  requires detail::Operands<A, B> && (!detail::Complex<detail::ElementOf<B>>)
TILEWRIGHT_INLINE auto div(const A& a, const B& b) TILEWRIGHT_INEXACT_IF(detail::kHardwareApproximation<B>) {
  return aie::mul(a, aie::inv(b));
}
#pragma clang diagnostic pop

// A straight line between powers of two: 2^(k + h) is 2^k (1 + h). Only the top 16 bits of x count.
template <class Result = bfloat16, unsigned N>
TILEWRIGHT_INLINE vector<Result, N> exp2(const vector<float, N>& x) TILEWRIGHT_INEXACT_IF(detail::kAie2p) {
  static_assert(detail::kAie2p && N > 0, "aie::exp2 is not supported on AIE2: it needs AIE2P (npu2)");
  static_assert(detail::Bfloat<Result>, "a result other than bfloat16 is not supported by aie::exp2");
  TILEWRIGHT_ISSUES(Elementary, 32, N);
  using Integers = detail::Vec<int32, N>;
  const auto cut = detail::reinterpret<float>(detail::reinterpret<uint32>(x.raw()) & 0xFFFF0000);
  // x with seven binary places, plus the exponent's bias, is the result's bit pattern.
  const Integers fixed = detail::saturated_integer<int32, true>(cut, 7);
  const Integers bits =
      detail::lesser(detail::greater(fixed, Integers(-127 * 128)), Integers(128 * 128)) + 127 * 128;
  const Integers normal = bits < 128 ? Integers{} : bits;
  return vector<Result, N>::from_raw(
      detail::convert<uint16>(detail::is_nan(x.raw()) ? Integers(0x7F81) : normal));
}

// x itself up to a half, then a ramp that meets tanh at 0.8, and one from 3 on.
template <class Result = bfloat16, unsigned N>
TILEWRIGHT_INLINE vector<Result, N> tanh(const vector<float, N>& x) TILEWRIGHT_INEXACT_IF(detail::kAie2p) {
  static_assert(detail::kAie2p && N > 0, "aie::tanh is not supported on AIE2: it needs AIE2P (npu2)");
  static_assert(detail::Bfloat<Result>, "a result other than bfloat16 is not supported by aie::tanh");
  TILEWRIGHT_ISSUES(Elementary, 32, N);
  return detail::for_each_lane<Result>(x, [](float lane) {
    constexpr float kRampStart = 0.5f, kRampEnd = 0.8f,
                    kExcess = kRampStart - 0.46211716f;  // Over tanh(0.5).
    const float size = __builtin_fabsf(lane);
    if (size <= kRampStart) {
      return lane;
    }
    const float excess = size < kRampEnd ? kExcess * (kRampEnd - size) / (kRampEnd - kRampStart) : 0;
    return __builtin_copysignf(size >= 3 ? 1 : __builtin_tanhf(size) + excess, lane);
  });
}

}  // namespace aie
