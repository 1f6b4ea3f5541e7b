// The integer primitives: shift-round-saturate from an accumulator, and upshift into one.
#pragma once

#include "tilewright/lanes/modes.h"
#include "tilewright/lanes/vec.h"

namespace tilewright::lanes {

// x / 2^shift, rounded by the mode. The shift, one for all lanes or one each, is below the lane width.
template <class T, unsigned N, class Shift>
TILEWRIGHT_INLINE Vec<T, N> round_shift(Vec<T, N> x, Shift shift, unsigned mode) {
  using U = std::make_unsigned_t<T>;
  const Vec<T, N> quotient = x >> Vec<T, N>(shift);
  if (mode == kFloor) {
    return quotient;
  }
  const Vec<U, N> count = reinterpret<U>(Vec<T, N>(shift));
  const Vec<U, N> mask = (Vec<U, N>(1) << count) - 1;
  const Vec<T, N> up = ((x >> (kBits<T> - 1)) & mode_mask<T>(mode, kBySign)) ^
                       (-(quotient & 1) & mode_mask<T>(mode, kByParity)) ^ mode_mask<T>(mode, kUp);
  const Vec<U, N> carry =
      ((reinterpret<U>(x) & mask) + rounding_bias(reinterpret<U>(up), mask, mode)) >> count;
  return quotient + reinterpret<T>(carry);
}

// Narrows signed lanes to the width of To by the saturation mode. `is_signed` picks the range.
template <class To, class T, unsigned N>
TILEWRIGHT_INLINE Vec<Lane<To>, N> fit(Vec<T, N> x, unsigned saturation, bool is_signed = kSigned<To>) {
  TILEWRIGHT_ISSUES(Narrow, kBits<To>, N, kBits<T>);
  if (saturation == kWrap) {
    return convert<Lane<To>>(x);
  }
  const T most = (T(1) << (kBits<To> - is_signed)) - 1;
  const T least = is_signed ? -most - (saturation != kSymmetric) : 0;
  return convert<Lane<To>>(lesser(greater(x, Vec<T, N>(least)), Vec<T, N>(most)));
}

// SRS. A negative shift goes left.
template <class To, class T, unsigned N>
TILEWRIGHT_INLINE Vec<Lane<To>, N> shift_round_saturate(Vec<T, N> x, int shift, bool is_signed = kSigned<To>,
                                                        Modes modes = {}) {
  if constexpr (kBits<To> == kBits<T>) {
    return convert<Lane<To>>(x);  // The device copies the bits, whatever the shift and modes.
  } else {
    TILEWRIGHT_ISSUES(Narrow, kBits<To>, N, kBits<T>);
    constexpr int kWidth = kBits<T>;
    if (shift < 0) [[unlikely]] {
      // Whatever this clamp changes saturates anyway, and afterwards the shift cannot overflow.
      constexpr T kLimit = T(1) << kBits<To>;
      const bool saturating = modes.saturation != kWrap;
      x = (saturating ? lesser(greater(x, Vec<T, N>(-kLimit)), Vec<T, N>(kLimit)) : x)
          << (shift < -4 ? 4 : -shift);
      shift = 0;
    } else if (shift >= kWidth) [[unlikely]] {
      // Every value lies within half a unit of zero, so its sign and whether it is the tie are all that
      // count.
      const auto is_tie = convert<T>(x == std::numeric_limits<T>::min()) & (shift == kWidth ? -1 : 0);
      x = lesser(greater(x, Vec<T, N>(-1)), Vec<T, N>(1)) + is_tie;
      shift = 2;
    }
    return fit<To>(round_shift(x, shift, modes.rounding), modes.saturation, is_signed);
  }
}

// UPS into lanes of type To.
template <class To, class T, unsigned N>
TILEWRIGHT_INLINE Vec<To, N> widen_shift(Vec<T, N> v, int shift, unsigned saturation = core_saturation) {
  const Vec<To, N> x = convert<To>(v);
  if constexpr (sizeof(T) == sizeof(To)) {
    return x;
  } else {
    TILEWRIGHT_ISSUES(Widen, kBits<To>, N);
    const unsigned count = shift;
    if (count < kBits<To> - kBits<T>) [[likely]] {
      return x << count;
    }
    const unsigned legal = count < kBits<To> ? count : kBits<To> - 1;
    const Vec<To, N> shifted = count == legal ? x << legal : Vec<To, N>{};
    const Vec<To, N> limit = (x >> (kBits<To> - 1)) ^ std::numeric_limits<To>::max();
    return saturation == kWrap ? shifted : (shifted >> legal) == x ? shifted : limit;
  }
}

// Widens the lanes of T to those of To, by a sign that is chosen at run time.
template <class To, class T, unsigned N>
TILEWRIGHT_INLINE Vec<To, N> extend(Vec<Lane<T>, N> v, bool is_signed) {
  TILEWRIGHT_ISSUES(Unpack, kBits<To>, N);
  using Signed = std::make_signed_t<To>;
  using Unsigned = std::make_unsigned_t<To>;
  constexpr unsigned kSpare = kBits<To> - kBits<T>;
  if (is_signed == kSigned<T>) {
    return convert<To>(v);
  }
  return is_signed ? reinterpret<To>((convert<Signed>(v) << kSpare) >> kSpare)
                   : reinterpret<To>((convert<Unsigned>(v) << kSpare) >> kSpare);
}

}  // namespace tilewright::lanes
