// Keeps the last three rows of a picture, for kernels that take one row at a time.
#pragma once

#include "twlib/blocks.h"

// A kernel that is called alone belongs to no application.
#ifndef TILEWRIGHT_FIRINGS
#define TILEWRIGHT_FIRINGS 0
#endif

namespace twlib {

// A frame is the rows of one call of the application. Fewer than three cannot be one, and are taken for a
// part of a frame of the usual height. Outside an application, the frame never ends.
constexpr uint32_t frame_height([[maybe_unused]] uint32_t firings, [[maybe_unused]] uint32_t usual) {
#ifdef TWLIB_FRAME_HEIGHT
  return TWLIB_FRAME_HEIGHT;
#else
  return firings == 0 ? UINT32_MAX : firings < 3 ? usual : firings;
#endif
}

}  // namespace twlib

struct linebuffer_t {
  uint8_t* line0;
  uint8_t* line1;
  uint8_t* line2;
};

// Stores row t and returns rows (t - 2, t - 1, t). A frame starts with (0, 0, 0) and (1, 0, 1), and ends when
// t is `last_row_index`. Callers of one width share the rows, unless they name different `Owner` types.
template <int Width, class Owner = void>
inline linebuffer_t linebuffer(const uint8_t* in, uint32_t last_row_index) {
  constexpr int kPitch = (Width + twlib::kLanes - 1) / twlib::kLanes * twlib::kLanes;
  alignas(twlib::kLanes) static uint8_t rows[3][kPitch];
  static uint32_t next_row = 0;

  const uint32_t t = next_row;
  next_row = t >= last_row_index ? 0 : t + 1;
  uint8_t* newest = rows[t % 3];
  twlib::map_vectors<twlib::kLanes>([](const twlib::Bytes& x) { return x; }, Width, newest, in);
  if (t < 2) return {newest, rows[0], newest};
  return {rows[(t - 2) % 3], rows[(t - 1) % 3], newest};
}
