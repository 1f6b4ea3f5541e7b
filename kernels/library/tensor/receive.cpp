// Keeps the first `bytes` of a block in the workspace: none, or a multiple of 256.
#include <stdint.h>

#include <aie_api/aie.hpp>

extern "C" void receive(const uint8_t* __restrict block, uint8_t* __restrict workspace, int32_t at,
                        int32_t bytes) {
  if (bytes == 0) return;
#pragma clang loop min_iteration_count(4)
  for (int32_t i = 0; i < bytes; i += 64) aie::store_v(workspace + at + i, aie::load_v<64>(block + i));
}
