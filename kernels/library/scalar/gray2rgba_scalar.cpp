// Each grey byte g becomes the pixel (g, g, g, 255), one at a time.
#ifndef TWLIB_GRAY2RGBA_SCALAR_CPP
#define TWLIB_GRAY2RGBA_SCALAR_CPP

#include "../twlib/scalar.h"

inline void gray2rgba_aie_scalar(const uint8_t* in, uint8_t* out, int32_t nbytes) {
  for (int32_t i = 0; i < nbytes; ++i, out += 4) {
    out[0] = out[1] = out[2] = in[i];
    out[3] = 255;
  }
}

extern "C" {

void gray2rgba_scalar(uint8_t* in_buffer, uint8_t* out_buffer, int32_t nbytes) {
  gray2rgba_aie_scalar(in_buffer, out_buffer, nbytes);
}
}

#endif
