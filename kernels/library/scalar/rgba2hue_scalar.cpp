// The hue of one RGBA pixel at a time, with 256 to the circle. Greys give 0.
#ifndef TWLIB_RGBA2HUE_SCALAR_CPP
#define TWLIB_RGBA2HUE_SCALAR_CPP

#include "../twlib/scalar.h"

inline void rgba2hue_aie_scalar(const uint8_t* in, uint8_t* out, int32_t nbytes) {
  for (int32_t i = 0; i < nbytes / 4; ++i, in += 4) {
    const int red = in[0], green = in[1], blue = in[2];
    const int largest = std::max({red, green, blue});
    const int spread = largest - std::min({red, green, blue});
    int doubled;
    if (spread == 0) {
      doubled = 0;
    } else if (largest == red) {
      doubled = 85 * (green - blue) / spread;
    } else if (largest == green) {
      doubled = 170 + 85 * (blue - red) / spread;
    } else {
      doubled = 340 + 85 * (red - green) / spread;
    }
    out[i] = (doubled + 1) >> 1;
  }
}

extern "C" {

void rgba2hue_scalar(uint8_t* in_buffer, uint8_t* out_buffer, uint32_t nbytes) {
  rgba2hue_aie_scalar(in_buffer, out_buffer, nbytes);
}
}

#endif
