// What the numeric kernels share: the types of their sums, their modes, and rows of any length and alignment.
#pragma once

#include <stdint.h>
#include <string.h>

#include <aie_api/aie.hpp>

#include "twlib/modes.h"

namespace twlib {

template <class T>
inline constexpr bool kIsFloating = std::is_same_v<T, float> || std::is_same_v<T, bfloat16>;

// A floating-point element as a signed integer.
template <class T>
using Bits = std::conditional_t<sizeof(T) == 2, int16_t, int32_t>;
template <class T>
inline constexpr Bits<T> kInfinityBits = 0x7F80 << (8 * sizeof(Bits<T>) - 16);

// Sums are 32 bits wide. Integer sums wrap round.
template <class T>
using Wide = std::conditional_t<kIsFloating<T>, float, int32_t>;

template <class T, int Lanes>
using Sums = aie::accum<std::conditional_t<kIsFloating<T>, accfloat, acc32>, Lanes>;

template <class T, int Lanes>
__attribute__((always_inline)) inline Sums<T, Lanes> zero_sums() {
  return Sums<T, Lanes>(aie::zeros<Wide<T>, Lanes>());
}

// Until the end of the scope, narrowing does as NumPy does: integers wrap, and floats round to nearest even.
struct NumpyModes : ScopedModes {
  __attribute__((always_inline)) NumpyModes() : ScopedModes(aie::saturation_mode::none) {
    aie::set_rounding(aie::rounding_mode::conv_even);
  }
};

// A vector from `from`, where `left` elements remain. Any lanes beyond them hold `padding`.
template <int Lanes, class T>
__attribute__((always_inline)) inline aie::vector<T, Lanes> load_part(const T* from, int32_t left,
                                                                      T padding) {
  if (left >= Lanes) return aie::load_unaligned_v<Lanes>(from);
  alignas(aie::vector_decl_align) T part[Lanes];
  aie::store_v(part, aie::broadcast<T, Lanes>(padding));
  memcpy(part, from, left * sizeof(T));
  return aie::load_v<Lanes>(part);
}

// Stores as much of `v` as the `left` elements at `to` can hold.
template <class T, unsigned Lanes>
__attribute__((always_inline)) inline void store_part(T* to, int32_t left, const aie::vector<T, Lanes>& v) {
  if (left >= int32_t{Lanes}) {
    aie::store_unaligned_v(to, v);
    return;
  }
  alignas(aie::vector_decl_align) T part[Lanes];
  aie::store_v(part, v);
  memcpy(to, part, left * sizeof(T));
}

// The largest or the smallest of a row's elements, or NaN if any of them is.
template <bool Largest, class T>
inline T extreme(const T* row, int32_t length) {
  constexpr int kLanes = 64 / sizeof(T);
  // The core's comparisons pass over a NaN, but without its sign it is the largest of bit patterns.
  constexpr auto kMagnitude = std::numeric_limits<Bits<T>>::max();
  auto magnitudes = aie::zeros<Bits<T>, 64 / sizeof(Bits<T>)>();
  auto best = aie::broadcast<T, kLanes>(row[0]);
  for (int32_t i = 0; i < length; i += kLanes) {
    const auto next = load_part<kLanes>(row + i, length - i, row[0]);
    best = Largest ? aie::max(best, next) : aie::min(best, next);
    if constexpr (kIsFloating<T>) {
      magnitudes = aie::max(magnitudes, aie::bit_and(kMagnitude, next.template cast_to<Bits<T>>()));
    }
  }
  if constexpr (kIsFloating<T>) {
    if (aie::reduce_max(magnitudes) > kInfinityBits<T>) return T(std::numeric_limits<float>::quiet_NaN());
  }
  return Largest ? aie::reduce_max(best) : aie::reduce_min(best);
}

}  // namespace twlib
