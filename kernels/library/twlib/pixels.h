// RGBA pixels in vectors: taking them apart, and constants that differ by channel.
#pragma once

#include <stdint.h>

#include <aie_api/aie.hpp>

namespace twlib {

// The colour kernels take this many pixels at a time, which fills an accumulator.
inline constexpr int kPixels = 32;
using Channel = aie::vector<uint8_t, kPixels>;

struct Colours {
  Channel red, green, blue;
};

__attribute__((always_inline)) inline Colours load_colours(const uint8_t* rgba) {
  const auto pixels = aie::load_v<4 * kPixels>(rgba);
  const auto red_blue = aie::filter_even(pixels, 1), green_alpha = aie::filter_odd(pixels, 1);
  return {aie::filter_even(red_blue, 1), aie::filter_even(green_alpha, 1), aie::filter_odd(red_blue, 1)};
}

template <int Lanes>
inline aie::vector<uint8_t, Lanes> repeat_pixel(uint8_t red, uint8_t green, uint8_t blue, uint8_t alpha) {
  const uint32_t pixel = red | (green << 8) | (blue << 16) | (uint32_t{alpha} << 24);
  return aie::vector_cast<uint8_t>(aie::broadcast<uint32_t, Lanes / 4>(pixel));
}

}  // namespace twlib
