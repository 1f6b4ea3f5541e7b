// The luma of one RGBA pixel at a time: 0.299 R + 0.587 G + 0.114 B in 16-bit fixed point, rounded to
// nearest.
#ifndef TWLIB_RGBA2GRAY_SCALAR_CPP
#define TWLIB_RGBA2GRAY_SCALAR_CPP

#include "../twlib/scalar.h"

inline void rgba2gray_aie_scalar(const uint8_t* in, uint8_t* out, int32_t nbytes) {
  for (int32_t i = 0; i < nbytes / 4; ++i, in += 4) {
    out[i] = (19595 * in[0] + 38470 * in[1] + 7471 * in[2] + (1 << 15)) >> 16;
  }
}

extern "C" {

void rgba2gray_scalar(uint8_t* in_buffer, uint8_t* out_buffer, uint32_t nbytes) {
  rgba2gray_aie_scalar(in_buffer, out_buffer, nbytes);
}
}

#endif
