// alpha a + beta b + gamma, an element at a time, rounded to nearest and clamped. A weight of 16384
// means 1.0.
#ifndef TWLIB_ADDWEIGHTED_SCALAR_CPP
#define TWLIB_ADDWEIGHTED_SCALAR_CPP

#include "../twlib/scalar.h"

// `Lanes` is ignored: it lets this stand in for the vector function.
template <class T, int Lanes = 1, int Maximum = UINT8_MAX>
inline void addweighted_aie_scalar(const T* in1, const T* in2, T* out, int32_t nbytes, int16_t alpha,
                                   int16_t beta, T gamma) {
  for (int32_t i = 0; i < nbytes / int32_t{sizeof(T)}; ++i) {
    out[i] = std::clamp(((alpha * in1[i] + beta * in2[i] + (1 << 13)) >> 14) + gamma, 0, Maximum);
  }
}

extern "C" {

void addweighted_scalar(uint8_t* in_buffer1, uint8_t* in_buffer2, uint8_t* out_buffer, int32_t nbytes,
                        int16_t alpha, int16_t beta, uint8_t gamma) {
  addweighted_aie_scalar<uint8_t>(in_buffer1, in_buffer2, out_buffer, nbytes, alpha, beta, gamma);
}
}

#endif
