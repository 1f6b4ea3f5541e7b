// Quicker ways to the very results of fused_sum, for numbers that are neither huge nor tiny. Callers test for
// that once for many sums.
#pragma once

#include "tilewright/lanes/host.h"
#include "tilewright/lanes/rules.h"

namespace tilewright::lanes {

// Whether each lane is zero, or from 2^Least up to 2^Most in magnitude.
template <int Least, int Most, unsigned N>
TILEWRIGHT_INLINE bool is_ordinary(Vec<float, N> x) {
  const Vec<uint32, N> size = reinterpret<uint32>(x) & ~kSignBit;
  return !any((size - 1 < bits_of_power(Least) - 1) | (size >= bits_of_power(Most)));
}

template <unsigned N>
TILEWRIGHT_INLINE Vec<float, N> ordinary_unit(Vec<float, N> x) {
  return reinterpret<float>(reinterpret<uint32>(x) & kExponentBits);
}

// `x`, rounded to the last place of `top`, which is a power of two and no less than its unit.
template <unsigned N>
TILEWRIGHT_INLINE Vec<float, N> aligned_to(Vec<float, N> x, Vec<uint32, N> top) {
  const Vec<uint32, N> bits = reinterpret<uint32>(x);
  const Vec<float, N> rounder = reinterpret<float>((bits & kSignBit) | top);
  return (bits & kExponentBits) == top ? x : (x + rounder) - rounder;
}

// sum + a b, where `a` and `b` are bfloat16s whose units have the product `unit`. A product has only 16 bits,
// so one that is too large for the rounder's binade needs no rounding.
template <unsigned N>
TILEWRIGHT_INLINE Vec<float, N> ordinary_sum(Vec<float, N> sum, Vec<float, N> a, Vec<float, N> b,
                                             Vec<float, N> unit) {
  const Vec<uint32, N> top = greater(reinterpret<uint32>(sum) & kExponentBits, reinterpret<uint32>(unit));
  const Vec<float, N> rounder = reinterpret<float>(top) * 1.5f;
  return aligned_to(sum, top) + (exact_multiply_add(a, b, rounder) - rounder);
}

// Adds the product of bfloat16 matrices of M x K and K x N to `sums`, as one fused sum for each. If it gives
// false, it has done nothing.
//
// The largest units are found in 16-bit lanes, and the even and the odd columns of `b` widen without a
// shuffle.
template <int M, int K, int N, unsigned Na, unsigned Nb, int... Point>
TILEWRIGHT_INLINE bool add_ordinary_matrices(Vec<float, M * N>& sums, Vec<uint16, Na> a, Vec<uint16, Nb> b,
                                             std::integer_sequence<int, Point...>) {
  constexpr unsigned kLanes = M * N, kHalf = N / 2;
  using Bits = Vec<uint32, kLanes>;
  constexpr uint16 kShortExponent = kExponentBits >> 16, kOne = bits_of_power(0) >> 16;
  // A zero or a denormal is given the unit 2^-127. Beside a factor below 2^26, that stays under kLeast.
  constexpr uint16 kLargestFactor = bits_of_power(25) >> 16;
  constexpr uint32 kLeast = bits_of_power(-100), kMost = bits_of_power(120);
  const Vec<uint16, Na> a_units = a & kShortExponent;
  Vec<uint16, Nb> b_units = b & kShortExponent;
  const auto pairs = reinterpret<uint32>(b);
  Vec<uint32, Nb / 2> evens = pairs << 16, odds = pairs & 0xFFFF0000;
  const Vec<uint16, Nb> largest = greater(b_units, resize<Nb>(a_units));
  asm("" : "+m"(evens), "+m"(odds), "+m"(b_units));  // A load repeats a row for nothing.
  const auto row = [](const auto& matrix, int point) __attribute__((always_inline)) {
    return resize<kLanes / 2>(
        read<Vec<float, kHalf>>(reinterpret_cast<const float*>(&matrix) + point * kHalf));
  };

  Vec<uint16, kLanes> units(kOne);
  ((units = greater(units, gather<Point, Axis{N, 0}, Axis{M, K}>(a_units, a_units) +
                               resize<kLanes>(read<Vec<uint16, N>>(reinterpret_cast<const uint16*>(&b_units) +
                                                                   Point * N)))),
   ...);
  const auto unit_pairs = reinterpret<uint32>(units - kOne);
  const auto before = gather<0, Axis{kLanes / 2, 2}, Axis{2, 1}>(sums, sums);
  const Bits top =
      greater(join(unit_pairs << 16, unit_pairs & 0xFFFF0000), reinterpret<uint32>(before) & kExponentBits);
  if (any(largest > kLargestFactor) || any(top - kLeast > kMost - kLeast)) [[unlikely]] {
    return false;
  }
  const auto scale = reinterpret<float>(bits_of_power(23) + bits_of_power(0) - top);
  const auto wide = reinterpret<float>(convert<uint32>(a) << 16);
  const auto term = [&](auto left, int point) __attribute__((always_inline)) {
    return nearest_integer(join(left * row(evens, point), left * row(odds, point)) * scale);
  };
  const auto total = nearest_integer(before * scale) +
                     (term(gather<Point, Axis{kHalf, 0}, Axis{M, K}>(wide, wide), Point) + ...);
  const auto after = convert<float>(total) * reinterpret<float>(top - (23 << 23));
  sums = gather<0, Axis{2, kLanes / 2}, Axis{kLanes / 2, 1}>(after, after);
  return true;
}

}  // namespace tilewright::lanes
