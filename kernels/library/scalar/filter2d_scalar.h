// A 3x3 correlation of three grey rows, a byte at a time. The left and right edges are replicated.
#pragma once

#include "../twlib/scalar.h"

// 4096 means 1.0. Every bit of the nine coefficients counts, and the sum is rounded to nearest.
inline void filter2d_3lines_aie_scalar(const uint8_t* top, const uint8_t* middle, const uint8_t* bottom,
                                       uint8_t* out, int32_t nbytes, const int16_t* coefficients) {
  twlib::correlate_bytes(top, middle, bottom, out, nbytes, coefficients, 2048, 12);
}
