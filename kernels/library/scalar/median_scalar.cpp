// The median of one byte at a time and its two neighbours. The first and last bytes are unchanged.
#ifndef TWLIB_MEDIAN_SCALAR_CPP
#define TWLIB_MEDIAN_SCALAR_CPP

#include "../twlib/scalar.h"

inline void median1D_aie_scalar(const uint8_t* in, uint8_t* out, int32_t nbytes) {
  if (nbytes > 0) twlib::median_of_bytes(in[0], in, out, nbytes);
}

extern "C" {

void median_scalar(uint8_t* in_buffer, uint8_t* out_buffer, uint32_t nbytes) {
  median1D_aie_scalar(in_buffer, out_buffer, nbytes);
}
}

#endif
