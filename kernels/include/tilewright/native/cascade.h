// The cascade: a stream of 512-bit words from a core to its neighbour, between kernels that tw.cascade has
// joined.
#pragma once

#include "tilewright/native/lanewise.h"

// The worker has these, so they are missing when a kernel is linked.
extern "C" __attribute__((weak, visibility("default"))) void tilewright_cascade_put(const void* words,
                                                                                    size_t bytes);
extern "C" __attribute__((weak, visibility("default"))) void tilewright_cascade_get(void* words,
                                                                                    size_t bytes);

namespace tilewright::intrinsics {

template <native::Operand V>
TILEWRIGHT_INLINE void put_mcd(const V& words, int is_enabled = 1) {
  static_assert(sizeof(V) % 64 == 0, "the cascade carries whole words of 512 bits");
  if (is_enabled != 0) tilewright_cascade_put(&words, sizeof(V));
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types
#define TILEWRIGHT_GET_CASCADE(lanes, type)                            \
  template <class Unused = void>                                       \
  TILEWRIGHT_INLINE auto get_scd_v##lanes##type(int is_enabled = 1) {  \
    auto words = native::Later<type, lanes, Unused>();                 \
    if (is_enabled != 0) tilewright_cascade_get(&words, sizeof words); \
    return words;                                                      \
  }
// NOLINTEND(bugprone-macro-parentheses)

TILEWRIGHT_GET_CASCADE(64, int8)
TILEWRIGHT_GET_CASCADE(64, uint8)
TILEWRIGHT_GET_CASCADE(32, int16)
TILEWRIGHT_GET_CASCADE(32, uint16)
TILEWRIGHT_GET_CASCADE(16, int32)
TILEWRIGHT_GET_CASCADE(16, uint32)
TILEWRIGHT_GET_CASCADE(32, bfloat16)
TILEWRIGHT_GET_CASCADE(16, float)
TILEWRIGHT_GET_CASCADE(16, acc32)
TILEWRIGHT_GET_CASCADE(32, acc32)
TILEWRIGHT_GET_CASCADE(8, acc64)
TILEWRIGHT_GET_CASCADE(16, acc64)
TILEWRIGHT_GET_CASCADE(16, accfloat)
TILEWRIGHT_GET_CASCADE(32, accfloat)

#undef TILEWRIGHT_GET_CASCADE

}  // namespace tilewright::intrinsics
