// A scalar 3x3 filter on grey frames 1920 wide, a row at a time. The picture comes out one row lower.
#ifndef TWLIB_FILTER2D_1080P_SCALAR_CPP
#define TWLIB_FILTER2D_1080P_SCALAR_CPP

#include "../linebuffer.h"
#include "filter2d_scalar.h"

template <uint32_t Height = 1080>
inline void filter2d_1080p_aie_scalar(const uint8_t* in, uint8_t* out, int16_t c00, int16_t c01, int16_t c02,
                                      int16_t c10, int16_t c11, int16_t c12, int16_t c20, int16_t c21,
                                      int16_t c22) {
  struct Owner;
  const int16_t coefficients[] = {c00, c01, c02, c10, c11, c12, c20, c21, c22};
  const linebuffer_t rows = linebuffer<1920, Owner>(in, Height - 1);
  filter2d_3lines_aie_scalar(rows.line0, rows.line1, rows.line2, out, 1920, coefficients);
}

// The vector and scalar files share this entry's name. Where both are included, the first has it.
#ifndef TWLIB_FILTER2D_1080P_ENTRY
#define TWLIB_FILTER2D_1080P_ENTRY
extern "C" {

void filter2d_1080p(uint8_t* in_buffer, uint8_t* out_buffer, int16_t coeff_0_0, int16_t coeff_0_1,
                    int16_t coeff_0_2, int16_t coeff_1_0, int16_t coeff_1_1, int16_t coeff_1_2,
                    int16_t coeff_2_0, int16_t coeff_2_1, int16_t coeff_2_2) {
  constexpr uint32_t kHeight = twlib::frame_height(TILEWRIGHT_FIRINGS, 1080);
  filter2d_1080p_aie_scalar<kHeight>(in_buffer, out_buffer, coeff_0_0, coeff_0_1, coeff_0_2, coeff_1_0,
                                     coeff_1_1, coeff_1_2, coeff_2_0, coeff_2_1, coeff_2_2);
}
}
#endif

#endif
