// The bitwise OR of two buffers, an element at a time.
#ifndef TWLIB_BITWISEOR_SCALAR_CPP
#define TWLIB_BITWISEOR_SCALAR_CPP

#include "../twlib/scalar.h"

// `Lanes` is ignored: it lets this stand in for the vector function.
template <class T, int Lanes = 1>
inline void bitwiseOR_aie_scalar(const T* in1, const T* in2, T* out, int32_t nbytes) {
  for (int32_t i = 0; i < nbytes / int32_t{sizeof(T)}; ++i) out[i] = in1[i] | in2[i];
}

extern "C" {

void bitwiseor_scalar(uint8_t* in_buffer1, uint8_t* in_buffer2, uint8_t* out_buffer, int32_t nbytes) {
  bitwiseOR_aie_scalar<uint8_t>(in_buffer1, in_buffer2, out_buffer, nbytes);
}
}

#endif
