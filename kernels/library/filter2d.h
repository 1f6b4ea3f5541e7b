// A 3x3 correlation of three grey rows, on vectors. The left and right edges are replicated.
// The rows may have any length and alignment, and `out` must not overlap them.
#pragma once

#include "twlib/blocks.h"
#include "twlib/modes.h"
#include "twlib/scalar.h"

namespace twlib {

// The correlation of `count` blocks, which reaches one byte before them and one after.
__attribute__((noinline)) inline void correlate_blocks(const uint8_t* top, const uint8_t* middle,
                                                       const uint8_t* bottom, uint8_t* out, int32_t count,
                                                       aie::vector<int8_t, kLanes / 2> weights, int shift) {
  // The core slides a row's taps over 32 lanes at once.
  constexpr int kHalf = kLanes / 2;
  constexpr int kPoints = 3;
  using Sliding = aie::sliding_mul_xy_ops<kHalf, kPoints, 1, 1, int8_t, uint8_t>;
  const ScopedModes modes(aie::saturation_mode::saturate);
  for (int32_t x = 0; x < count * kLanes; x += kLanes) {
    // Each half of a block has its own window on the bytes from x - 1 to x + 64.
    const auto half = [&](int32_t window, unsigned start) __attribute__((always_inline)) {
      auto sum = Sliding::mul(weights, 0, aie::load_unaligned_v<kLanes>(top + window), start);
      sum = Sliding::mac(sum, weights, kPoints, aie::load_unaligned_v<kLanes>(middle + window), start);
      sum = Sliding::mac(sum, weights, 2 * kPoints, aie::load_unaligned_v<kLanes>(bottom + window), start);
      return sum.template to_vector<uint8_t>(shift);
    };
    aie::store_unaligned_v(out + x, aie::concat(half(x - 1, 0), half(x + 1, kHalf - 2)));
  }
}

// out = clamp(correlation >> shift), with nine taps in row-major order.
inline void correlate(const uint8_t* top, const uint8_t* middle, const uint8_t* bottom, uint8_t* out,
                      int32_t width, const int8_t* taps, int shift) {
  if (width < kLanes) return correlate_bytes(top, middle, bottom, out, width, taps, 0, shift);

  auto weights = aie::zeros<int8_t, kLanes / 2>();
  for (int i = 0; i < 9; ++i) weights.set(taps[i], i);
  const int32_t inner_blocks = (width - 1) / kLanes - 1;
  correlate_blocks(top + kLanes, middle + kLanes, bottom + kLanes, out + kLanes, inner_blocks, weights,
                   shift);
  // The blocks at the two ends are copied with their borders. The last may overlap the one before it.
  for (const int32_t x : {0, width - kLanes}) {
    alignas(kLanes) uint8_t copies[3][2 * kLanes];
    const auto bordered = [&](const uint8_t* row, uint8_t* copy) __attribute__((always_inline)) {
      aie::store_unaligned_v(copy + 1, aie::load_unaligned_v<kLanes>(row + x));
      copy[0] = row[std::max(x - 1, 0)];
      copy[kLanes + 1] = row[std::min(x + kLanes, width - 1)];
      return copy + 1;
    };
    correlate_blocks(bordered(top, copies[0]), bordered(middle, copies[1]), bordered(bottom, copies[2]),
                     out + x, 1, weights, shift);
  }
}

}  // namespace twlib

// 4096 means 1.0. Only the upper eight bits of each of the nine coefficients count.
inline void filter2d_3lines_aie(const uint8_t* top, const uint8_t* middle, const uint8_t* bottom,
                                uint8_t* out, int32_t nbytes, const int16_t* coefficients) {
  int8_t taps[9];
  for (int i = 0; i < 9; ++i) taps[i] = coefficients[i] >> 8;
  twlib::correlate(top, middle, bottom, out, nbytes, taps, 4);
}
