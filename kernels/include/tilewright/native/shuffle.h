// The intrinsics that move bytes between two 512-bit registers.
#pragma once

#include <stdio.h>
#include <stdlib.h>

#include "tilewright/native/types.h"

// Every mode, in the order of its number. A mode cuts the registers into elements of the given bits, and
// transposes each block of rows x columns elements. PAIR has a `_lo` and a `_hi` form, for the halves of the
// result; without either it is `_lo`.
// clang-format off
#define TILEWRIGHT_SHUFFLE_MODES(PAIR, ONE, FLIP)                                                              \
  PAIR(8, 64, 2)  PAIR(16, 32, 2) PAIR(32, 16, 2) PAIR(64, 8, 2)  PAIR(128, 4, 2) PAIR(256, 2, 2)              \
  PAIR(128, 2, 4) PAIR(64, 2, 8)  PAIR(32, 2, 16) PAIR(16, 2, 32) PAIR(8, 2, 64)  PAIR(512, 1, 2)              \
  PAIR(16, 16, 4) PAIR(16, 4, 16) ONE(16, 8, 4)   ONE(16, 4, 8)   PAIR(32, 8, 4)  PAIR(32, 4, 8)               \
  ONE(32, 4, 4)   ONE(8, 8, 8)    ONE(8, 16, 4)   ONE(8, 4, 16)   FLIP            ONE(16, 4, 4)  ONE(16, 4, 2) \
  ONE(16, 2, 4)   ONE(16, 8, 2)   ONE(16, 2, 8)   ONE(16, 16, 2)  ONE(16, 2, 16)  ONE(8, 8, 4)   ONE(8, 4, 8)  \
  TILEWRIGHT_AIE2P_MODES(PAIR, ONE)
#if TILEWRIGHT_AIE_ARCH == 21
#define TILEWRIGHT_AIE2P_MODES(PAIR, ONE) ONE(32, 8, 2) ONE(32, 2, 8) ONE(64, 4, 2) ONE(64, 2, 4) PAIR(16, 8, 8)
#else
#define TILEWRIGHT_AIE2P_MODES(PAIR, ONE)
#endif
// clang-format on

namespace tilewright::intrinsics {

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types
#define TILEWRIGHT_NAME(name) name, shuffle_##name = name,
#define TILEWRIGHT_ONE(bits, rows, columns) TILEWRIGHT_NAME(T##bits##_##rows##x##columns)
#define TILEWRIGHT_PAIR(bits, rows, columns)                        \
  TILEWRIGHT_NAME(T##bits##_##rows##x##columns##_lo)                \
  T##bits##_##rows##x##columns = T##bits##_##rows##x##columns##_lo, \
  TILEWRIGHT_NAME(T##bits##_##rows##x##columns##_hi)
#define TILEWRIGHT_ALIASES(bits, twice, count)           \
  INTLV_lo_##bits##o##twice = T##bits##_2x##count##_lo,  \
  INTLV_hi_##bits##o##twice = T##bits##_2x##count##_hi,  \
  DINTLV_lo_##bits##o##twice = T##bits##_##count##x2_lo, \
  DINTLV_hi_##bits##o##twice = T##bits##_##count##x2_hi,
// clang-format off
enum eShuffleMode : unsigned {
  TILEWRIGHT_SHUFFLE_MODES(TILEWRIGHT_PAIR, TILEWRIGHT_ONE, TILEWRIGHT_NAME(T16_1x2_flip))
  TILEWRIGHT_ALIASES(8, 16, 64)
  TILEWRIGHT_ALIASES(16, 32, 32)
  TILEWRIGHT_ALIASES(32, 64, 16)
  TILEWRIGHT_ALIASES(64, 128, 8)
  TILEWRIGHT_ALIASES(128, 256, 4)
  TILEWRIGHT_ALIASES(256, 512, 2)
};
// clang-format on
#undef TILEWRIGHT_ALIASES
#undef TILEWRIGHT_PAIR
#undef TILEWRIGHT_ONE
#undef TILEWRIGHT_NAME

}  // namespace tilewright::intrinsics

namespace tilewright::native {

using Bytes = lanes::Vec<uint8, 64>;

// Not a template, so that the precompiled header holds all the modes ready made.
TILEWRIGHT_INLINE Bytes shuffle_bytes(Bytes a, Bytes b, unsigned mode) {
  TILEWRIGHT_ISSUES(Shuffle, 8, 64);
  using lanes::Axis;
  const lanes::Vec<uint8, 128> both = lanes::join(a, b);
  switch (mode) {
#define TILEWRIGHT_CASE(name, half, bits, rows, columns) \
  case intrinsics::name:                                 \
    return lanes::half(lanes::transposed<bits / 8, rows, columns>(both));
#define TILEWRIGHT_ONE(bits, rows, columns) \
  TILEWRIGHT_CASE(T##bits##_##rows##x##columns, low_half, bits, rows, columns)
#define TILEWRIGHT_PAIR(bits, rows, columns)                                        \
  TILEWRIGHT_CASE(T##bits##_##rows##x##columns##_lo, low_half, bits, rows, columns) \
  TILEWRIGHT_CASE(T##bits##_##rows##x##columns##_hi, high_half, bits, rows, columns)
    TILEWRIGHT_SHUFFLE_MODES(TILEWRIGHT_PAIR, TILEWRIGHT_ONE, )
#undef TILEWRIGHT_PAIR
#undef TILEWRIGHT_ONE
#undef TILEWRIGHT_CASE
    case intrinsics::T16_1x2_flip:
      return lanes::gather<2, Axis{2, 1}, Axis{2, -2}, Axis{16, 4}>(a, a);
    default:
      fprintf(stderr, "shuffle mode %u is not supported by Tilewright on this architecture\n", mode);
      abort();
  }
}

template <class V>
TILEWRIGHT_INLINE Bytes bytes_of(const V& v) {
  static_assert(sizeof(unwrap(v)) == sizeof(Bytes), "this intrinsic takes 512-bit vectors");
  return (Bytes)unwrap(v).stored();
}

}  // namespace tilewright::native

#undef TILEWRIGHT_SHUFFLE_MODES
#undef TILEWRIGHT_AIE2P_MODES
// NOLINTEND(bugprone-macro-parentheses)

namespace tilewright::intrinsics {

template <native::Operand A, native::Operand B>
TILEWRIGHT_INLINE auto shuffle(const A& a, const B& b, unsigned mode) {
  return native::Unwrapped<A>::from_stored(
             native::shuffle_bytes(native::bytes_of(a), native::bytes_of(b), mode))
      .to_native();
}

template <native::Operand V>
TILEWRIGHT_INLINE auto shuffle(const V& v, unsigned mode) {
  return shuffle(v, native::Unwrapped<V>(), mode);
}

template <native::Operand A, native::Operand B>
TILEWRIGHT_INLINE auto shift_bytes(const A& a, const B& b, unsigned count) {
  TILEWRIGHT_ISSUES(Shuffle, 8, 64);
  const native::Bytes bytes =
      lanes::window(native::bytes_of(a), native::bytes_of(b), count < 64 ? count : 64);
  return native::Unwrapped<A>::from_stored(bytes).to_native();
}

template <native::Operand A, native::Operand B>
TILEWRIGHT_INLINE auto shift(const A& a, const B& b, unsigned count) {
  return shift_bytes(a, b, count * native::Unwrapped<A>::type_bits() / 8);
}

// Moves the lanes down by one, and puts the value in the last.
template <native::Operand V>
TILEWRIGHT_INLINE auto shiftl_elem(const V& v, typename native::Unwrapped<V>::value_type value) {
  return shift(v, native::Unwrapped<V>::from_raw(lanes::to_lane(value)), 1);
}

template <native::Operand V>
TILEWRIGHT_INLINE auto shiftr_elem(const V& v, typename native::Unwrapped<V>::value_type value) {
  return native::unwrap(v).push(value).to_native();
}

}  // namespace tilewright::intrinsics
