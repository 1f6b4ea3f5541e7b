// The vector unit's rules of rounding. The host's AIE API and the emulator both follow this one copy, so it
// is plain C++ and includes nothing.
#pragma once

namespace tilewright::lanes {

// The bits of a rounding mode. A value rounds up if kUp, inverted for negative values if kBySign, and for odd
// results if kByParity. With kNearest, that only breaks ties.
inline constexpr unsigned kUp = 1, kBySign = 2, kByParity = 4, kNearest = 8;
inline constexpr unsigned kFloor = 0, kNearestEven = kNearest | kByParity;

inline constexpr unsigned kWrap = 0, kSaturate = 1, kSymmetric = 3;

inline constexpr unsigned kSignBit = 0x80000000, kExponentBits = 0x7F800000, kDeviceNan = 0x7F800001;

constexpr unsigned bits_of_power(int exponent) { return unsigned(exponent + 127) << 23; }

// All ones where the mode has the bit.
template <class T>
[[gnu::always_inline]] inline T mode_mask(unsigned mode, unsigned bit) {
  return mode & bit ? T(-1) : T(0);
}

// What to add to the discarded bits (`mask`) so that they carry exactly when the value rounds up.
// `up` is all ones in the lanes that the mode sends up.
template <class V>
[[gnu::always_inline]] inline V rounding_bias(V up, V mask, unsigned mode) {
  return mode & kNearest ? (mask >> 1) + (up & mask & 1) : up & mask;
}

// A fused sum of products rounds each term to 24 bits below the largest term's exponent, adds the terms
// exactly, and rounds the sum to a float. Both roundings are to nearest even. These are its steps, in double
// precision, where no term can overflow or underflow.

// 2^e for the exponent e that the hardware gives a factor; zero for zero.
[[gnu::always_inline]] inline double exponent_unit(float factor) {
  const auto bits = __builtin_bit_cast(unsigned, factor);
  const unsigned exponent = bits & kExponentBits;
  return __builtin_bit_cast(float, exponent == 0 && (bits & ~kSignBit) != 0 ? bits_of_power(-126) : exponent);
}

// `top` is the largest product of two factors' units.
[[gnu::always_inline]] inline double aligned_term(double term, double top) {
  const double rounder = top * 0x1.8p29;  // Its last place is top / 2^23.
  return (term + rounder) - rounder;
}

// `plain` is the sum of the terms as they were, and `sum` that of the aligned ones.
[[gnu::always_inline]] inline float rounded_sum(double sum, double plain, bool has_product) {
  if (!__builtin_isfinite(plain)) {
    return __builtin_isnan(plain) ? __builtin_bit_cast(float, kDeviceNan) : float(plain);
  }
  if (__builtin_fabs(sum) < 0x1p-126 - 0x1p-151) {  // Below the least normal, even once rounded.
    return sum < 0 && !has_product ? -0.0f : 0.0f;
  }
  return float(sum);
}

}  // namespace tilewright::lanes
