// A 3x3 correlation of three grey rows, on vectors. The left and right edges are replicated.
// The rows may have any length and alignment, and `out` must not overlap them.
#pragma once

#include "twlib/blocks.h"
#include "twlib/modes.h"
#include "twlib/scalar.h"

namespace twlib {

// out = clamp(correlation >> shift), with nine taps in row-major order.
__attribute__((always_inline)) inline void correlate(const uint8_t* top, const uint8_t* middle, const uint8_t* bottom, uint8_t* out,
                      int32_t width, const int8_t* taps, int shift) {
  if (width < kLanes) return correlate_bytes(top, middle, bottom, out, width, taps, 0, shift);

  // The core slides a row's taps over 32 lanes at once.
  constexpr int kHalf = kLanes / 2;
  constexpr int kPoints = 3;
  using Sliding = aie::sliding_mul_xy_ops<kHalf, kPoints, 1, 1, int8_t, uint8_t>;
  auto weights = aie::zeros<int8_t, kHalf>();
  for (int i = 0; i < 3 * kPoints; ++i) weights.set(taps[i], i);

  const ScopedModes modes(aie::saturation_mode::saturate);
  const int32_t last = width - kLanes;
  // A block reaches from x - 1 to x + 64. Each half of it has its own window on those bytes.
  const auto block = [&](int32_t x, bool is_first, bool is_last) __attribute__((always_inline)) {
    const auto left = [&](const uint8_t* row) __attribute__((always_inline)) {
      return is_first ? aie::shuffle_up_replicate(aie::load_unaligned_v<kLanes>(row), 1)
                      : aie::load_unaligned_v<kLanes>(row + x - 1);
    };
    const auto right = [&](const uint8_t* row) __attribute__((always_inline)) {
      return is_last ? aie::shuffle_down_replicate(aie::load_unaligned_v<kLanes>(row + x), 1)
                     : aie::load_unaligned_v<kLanes>(row + x + 1);
    };
    const auto half = [&](const auto& window, unsigned start) __attribute__((always_inline)) {
      auto sum = Sliding::mul(weights, 0, window(top), start);
      sum = Sliding::mac(sum, weights, kPoints, window(middle), start);
      sum = Sliding::mac(sum, weights, 2 * kPoints, window(bottom), start);
      return sum.template to_vector<uint8_t>(shift);
    };
    aie::store_unaligned_v(out + x, aie::concat(half(left, 0), half(right, kHalf - 2)));
  };
  // The ends have a loop of their own, so that the long one has no branch. The last may overlap the one before.
  for (int32_t x = kLanes; x < last; x += kLanes) block(x, false, false);
#pragma nounroll
  for (const int32_t x : {0, last}) block(x, x == 0, x == last);
}

}  // namespace twlib

// 4096 means 1.0. Only the upper eight bits of each of the nine coefficients count.
inline void filter2d_3lines_aie(const uint8_t* top, const uint8_t* middle, const uint8_t* bottom,
                                uint8_t* out, int32_t nbytes, const int16_t* coefficients) {
  int8_t taps[9];
  for (int i = 0; i < 9; ++i) taps[i] = coefficients[i] >> 8;
  twlib::correlate(top, middle, bottom, out, nbytes, taps, 4);
}
