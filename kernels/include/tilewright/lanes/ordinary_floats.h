// Quicker ways to the very results of fused_sum, for numbers that are neither huge nor tiny. Callers test for
// that once for many sums.
#pragma once

#include "tilewright/lanes/host.h"
#include "tilewright/lanes/rules.h"

namespace tilewright::lanes {

// Whether each lane of `vectors` is zero, or from 2^Least up to 2^Most in magnitude. They hold the bits of
// floats or of bfloat16s.
template <int Least, int Most, class Bits, unsigned... N>
TILEWRIGHT_INLINE bool are_ordinary(Vec<Bits, N>... vectors) {
  constexpr unsigned kAtOnce = kHostBytes / sizeof(Bits);
  using Sizes = Vec<Bits, kAtOnce>;
  constexpr int kShift = 32 - kBits<Bits>;
  constexpr Bits kLeast = bits_of_power(Least) >> kShift << 1, kMost = bits_of_power(Most) >> kShift << 1;
  Sizes least(kLeast - 1), most{};
  const auto add = [&]<unsigned Lanes>(Vec<Bits, Lanes> bits) __attribute__((always_inline)) {
    const auto sizes = resize<std::max(Lanes, kAtOnce)>(bits + bits);
#pragma unroll
    for (unsigned first = 0; first < Lanes; first += kAtOnce) {
      const Sizes some = slice<kAtOnce>(sizes, first);
      least = lesser(least, some - 1);
      most = greater(most, some);
    }
  };
  (add(vectors), ...);
  return !any((least < Bits(kLeast - 1)) | (most >= kMost));
}

// Whether products of these bfloat16s can be added to `sums` by ordinary_sum, for up to 16 points.
template <unsigned Lanes, unsigned Na, unsigned Nb>
TILEWRIGHT_INLINE bool are_ordinary_terms(Vec<float, Lanes> sums, Vec<uint16, Na> a, Vec<uint16, Nb> b) {
  return are_ordinary<-40, 50>(a, b) && are_ordinary<-100, 120>(reinterpret<uint32>(sums));
}

template <unsigned N>
TILEWRIGHT_INLINE Vec<float, N> ordinary_unit(Vec<float, N> x) {
  return reinterpret<float>(reinterpret<uint32>(x) & kExponentBits);
}

// Twice the unit of a product, as ordinary_sum takes it. It is never zero, as that would lead to denormals,
// which are slow.
template <unsigned N>
TILEWRIGHT_INLINE Vec<float, N> product_reach(Vec<float, N> unit, Vec<float, N> twice_other_unit) {
  return exact_multiply_add(unit, twice_other_unit, Vec<float, N>(0x1p-126f));
}

// sum + a b, for bfloat16s. One offset moves from the sum to the product. If the sum has the larger unit,
// that is exact for the sum, and takes the product into the sum's binade, which rounds it; a product has only
// 16 bits, so one that overshoots needed no rounding. If not, it is exact for the product, and rounds the
// sum.
template <unsigned N>
TILEWRIGHT_INLINE Vec<float, N> ordinary_sum(Vec<float, N> sum, Vec<float, N> a, Vec<float, N> b,
                                             Vec<float, N> reach) {
  constexpr uint32 kHalf = 1 << 22;
  const Vec<uint32, N> bits = reinterpret<uint32>(sum);
  const auto offset = reinterpret<float>(
      greater((bits & (kSignBit | kExponentBits)) | kHalf, (bits & kSignBit) | reinterpret<uint32>(reach)));
  return (sum - offset) + exact_multiply_add(a, b, offset);
}

// The nearest bfloat16, with ties to even. This is Veltkamp's splitting.
template <unsigned N>
TILEWRIGHT_INLINE Vec<float, N> nearest_ordinary_bfloat(Vec<float, N> x) {
  const Vec<float, N> large = x * (0x1p16f + 1);
  return large - (large - x);
}

// The fused sum of `x` and minus its rounding. That is exact unless the rounding has reached the next power
// of two, and then so has the mirror image of `x` in it, which loses the same bit.
template <unsigned N>
TILEWRIGHT_INLINE Vec<float, N> left_by_rounding(Vec<float, N> x, Vec<float, N> rounded) {
  return rounded - exact_multiply_add(rounded, Vec<float, N>(2), -x);
}

}  // namespace tilewright::lanes
