// Float arithmetic on the lanes' bits. The core's own float product takes longer than this, is not exact, and
// turns infinities into NaN. As on the core, numbers below 2^-126 count as zero.
//
// It relies on the modes that a kernel starts with: shifts round down, and nothing saturates.
#pragma once

#include <aie_api/aie.hpp>

#include "tensor/instructions.h"

namespace twlib::tensor {

#define TWLIB_INLINE __attribute__((always_inline)) inline

using Lanes = aie::vector<int32_t, kLanes>;
using LaneMask = aie::mask<kLanes>;

inline constexpr int32_t kSign = INT32_MIN;
inline constexpr int32_t kMagnitude = INT32_MAX;
inline constexpr int32_t kInfinity = 0x7F800000;
inline constexpr int32_t kNan = 0x7FC00000;
inline constexpr int32_t kLeastNormal = 0x800000;

TWLIB_INLINE Lanes splat(int32_t value) { return aie::broadcast<int32_t, kLanes>(value); }

TWLIB_INLINE Lanes where(const LaneMask& condition, const Lanes& then, const Lanes& otherwise) {
  return aie::select(otherwise, then, condition);
}

TWLIB_INLINE Lanes times(const Lanes& a, const Lanes& b, int shift = 0) {
  return aie::mul(a, b).to_vector<int32_t>(shift);
}

// `t` has 30 binary places.
template <int Terms>
TWLIB_INLINE Lanes polynomial(const Lanes& t, const int32_t* terms) {
  Lanes sum = splat(terms[Terms - 1]);
#pragma unroll
  for (int i = Terms - 2; i >= 0; --i) sum = aie::add(times(sum, t, 30), terms[i]);
  return sum;
}

struct Parts {
  TWLIB_INLINE explicit Parts(const Lanes& bits)
      : magnitude(aie::bit_and(kMagnitude, bits)),
        exponent(aie::downshift(magnitude, 23)),
        mantissa(aie::bit_or(kLeastNormal, aie::bit_and(kLeastNormal - 1, bits))) {}

  TWLIB_INLINE LaneMask is_zero() const { return aie::lt(magnitude, kLeastNormal); }
  TWLIB_INLINE LaneMask is_huge() const { return aie::ge(magnitude, kInfinity); }
  TWLIB_INLINE LaneMask is_nan() const { return aie::gt(magnitude, kInfinity); }

  Lanes magnitude;
  Lanes exponent;
  Lanes mantissa;
};

// The float nearest to `x` 2^(exponent - 127 - 29). `x` is from 2^28 to 2^30, and odd if bits were lost.
TWLIB_INLINE Lanes rounded(const Lanes& x, const Lanes& exponent) {
  const LaneMask is_short = aie::lt(x, int32_t{1 << 29});
  const Lanes full = where(is_short, aie::add(x, x), x);
  const Lanes field = aie::sub(exponent, where(is_short, splat(2), splat(1)));  // the leading bit adds one
  const Lanes half = where(aie::lt(int32_t{0}, aie::bit_and(int32_t{64}, full)), splat(32), splat(31));
  const Lanes bits = aie::add(aie::downshift(aie::add(full, half), 6), aie::upshift(field, 23));
  return where(aie::lt(field, int32_t{0}), splat(0),
               where(aie::ge(field, int32_t{254}), splat(kInfinity), bits));
}

TWLIB_INLINE Lanes with_lost_bits(const Lanes& x, const Lanes& lost) {
  return aie::bit_or(x, aie::min(lost, int32_t{1}));
}

TWLIB_INLINE Lanes with_special_cases(const Lanes& magnitude, const Lanes& signs, const LaneMask& is_zero,
                                      const LaneMask& is_infinite, const LaneMask& is_nan) {
  const Lanes size = where(is_infinite, splat(kInfinity), where(is_zero, splat(0), magnitude));
  return where(is_nan | (is_zero & is_infinite), splat(kNan), aie::bit_or(size, aie::bit_and(kSign, signs)));
}

TWLIB_INLINE Lanes float_product(const Lanes& first, const Lanes& second) {
  const Parts a(first), b(second);
  const auto product = aie::mul(a.mantissa, b.mantissa);
  const Lanes lost = aie::bit_and(int32_t{(1 << 18) - 1}, product.to_vector<int32_t>(0));
  const Lanes magnitude = rounded(with_lost_bits(product.to_vector<int32_t>(18), lost),
                                  aie::sub(aie::add(a.exponent, b.exponent), int32_t{126}));
  return with_special_cases(magnitude, aie::bit_xor(first, second), a.is_zero() | b.is_zero(),
                            a.is_huge() | b.is_huge(), a.is_nan() | b.is_nan());
}

// The smaller is aligned by a product, as lanes cannot shift by counts of their own.
TWLIB_INLINE Lanes float_sum(const Lanes& first, const Lanes& second) {
  const LaneMask is_swapped = aie::lt(aie::bit_and(kMagnitude, first), aie::bit_and(kMagnitude, second));
  const Lanes larger = where(is_swapped, second, first);
  const Parts a(larger), b(where(is_swapped, first, second));
  const LaneMask is_difference = aie::lt(aie::bit_xor(first, second), int32_t{0});
  const Lanes power =
      aie::upshift(aie::max(aie::add(aie::sub(b.exponent, a.exponent), int32_t{127 + 26}), int32_t{127}), 23);
  const auto product =
      aie::mul(where(b.is_zero(), splat(0), b.mantissa), aie::to_fixed<int32_t>(power.cast_to<float>()));
  const Lanes aligned = with_lost_bits(product.to_vector<int32_t>(21),
                                       aie::bit_and(int32_t{(1 << 21) - 1}, product.to_vector<int32_t>(0)));
  const Lanes sum = aie::add(aie::upshift(a.mantissa, 5), where(is_difference, aie::neg(aligned), aligned));
  const Lanes nearest = aie::to_float<float>(sum, 28).cast_to<int32_t>();
  const Lanes gain = aie::sub(a.exponent, int32_t{127});
  const Lanes field = aie::add(aie::downshift(nearest, 23), gain);
  const LaneMask cancels = a.is_zero() | aie::eq(sum, int32_t{0});
  return with_special_cases(
      aie::add(nearest, aie::upshift(gain, 23)), where(cancels, aie::bit_and(first, second), larger),
      cancels | aie::lt(field, int32_t{1}), a.is_huge() | aie::ge(field, int32_t{255}), a.is_nan());
}

// An estimate from the reciprocal, set right by the remainder.
TWLIB_INLINE Lanes float_quotient(const Lanes& first, const Lanes& second) {
  // 2^29 / (1.5 + t / 2), interpolated at Chebyshev's points.
  static constexpr int32_t kReciprocal[] = {357913941, -119303817, 39767939, -13267047, 4422349,
                                            -1434275,  478092,     -212485,  70828};
  const Parts a(first), b(second);
  const Lanes reciprocal =
      polynomial<9>(aie::upshift(aie::sub(b.mantissa, int32_t{3 << 22}), 8), kReciprocal);
  const Lanes estimate = times(a.mantissa, reciprocal, 26);
  const Lanes excess = aie::sub(aie::upshift(a.mantissa, 26), times(estimate, b.mantissa));
  const Lanes step = aie::sub(times(aie::add(excess, int32_t{1 << 22}), reciprocal, 52), int32_t{1});
  const Lanes rest = aie::sub(excess, times(step, b.mantissa));  // from 0 to twice the divisor
  const LaneMask goes_again = aie::ge(rest, b.mantissa);
  const Lanes quotient = aie::add(aie::add(estimate, step), where(goes_again, splat(1), splat(0)));
  const Lanes lost = where(goes_again, aie::sub(rest, b.mantissa), rest);
  const Lanes magnitude = rounded(with_lost_bits(aie::upshift(quotient, 3), lost),
                                  aie::add(aie::sub(a.exponent, b.exponent), int32_t{127}));
  return with_special_cases(magnitude, aie::bit_xor(first, second), a.is_zero() | b.is_huge(),
                            a.is_huge() | b.is_zero(), a.is_nan() | b.is_nan());
}

// 2^whole 2^fraction, with the power in 23 binary places.
TWLIB_INLINE Lanes float_exp(const Lanes& x) {
  // 2^29 2^((t + 1) / 2), interpolated at Chebyshev's points.
  static constexpr int32_t kPower[] = {759250125, 263136052, 45598002, 5267608, 456407, 31795, 1834};
  constexpr int32_t kLog2OfE = 1549082005;      // in 30 places
  constexpr int32_t kBeyondRange = 0x42D00000;  // 104
  const Lanes magnitude = aie::bit_and(kMagnitude, x);
  const Lanes limited = aie::bit_or(aie::min(magnitude, kBeyondRange), aie::bit_and(kSign, x));
  const Lanes power = times(aie::to_fixed<int32_t>(limited.cast_to<float>(), 23), splat(kLog2OfE), 30);
  const Lanes t = aie::sub(aie::upshift(aie::bit_and(kLeastNormal - 1, power), 8), int32_t{1 << 30});
  const Lanes fraction = aie::min(polynomial<7>(t, kPower), int32_t{(1 << 30) - 1});
  return where(aie::gt(magnitude, kInfinity), splat(kNan),
               rounded(fraction, aie::add(aie::downshift(power, 23), int32_t{127})));
}

TWLIB_INLINE Lanes outcome_of(const Lanes& a, const Lanes& b, int mode) {
  const auto wanted = [=](int outcome) { return splat((mode & outcome) != 0 ? 1 : 0); };
  return where(aie::lt(a, b), wanted(kLess), where(aie::lt(b, a), wanted(kGreater), wanted(kEqual)));
}

TWLIB_INLINE Lanes float_outcome(const Lanes& first, const Lanes& second, int mode) {
  const Lanes a = aie::bit_and(kMagnitude, first), b = aie::bit_and(kMagnitude, second);
  const Lanes ordered = outcome_of(where(aie::lt(first, int32_t{0}), aie::neg(a), a),
                                   where(aie::lt(second, int32_t{0}), aie::neg(b), b), mode);
  return where(aie::gt(a, kInfinity), splat((mode & kFirstIsNan) != 0 ? 1 : 0),
               where(aie::gt(b, kInfinity), splat((mode & kSecondIsNan) != 0 ? 1 : 0), ordered));
}

TWLIB_INLINE aie::vector<bfloat16, kLanes> upper_halves(const Lanes& x) {
  return aie::filter_odd(x.cast_to<bfloat16>());
}

// To nearest even, as NumPy does.
TWLIB_INLINE Lanes rounded_to_bfloat(const Lanes& x) {
  const Lanes half =
      where(aie::lt(int32_t{0}, aie::bit_and(int32_t{0x10000}, x)), splat(0x8000), splat(0x7FFF));
  return where(aie::gt(aie::bit_and(kMagnitude, x), kInfinity), splat(kNan),
               aie::bit_and(int32_t{-0x10000}, aie::add(x, half)));
}

}  // namespace twlib::tensor
