// The native vectors of at most 64 bits. They live in scalar registers, and have no aie:: counterpart.
#pragma once

#include "tilewright/native/types.h"

namespace tilewright::native {

// As in Peano, a byte of a type of its own holds two 4-bit lanes.
template <class T>
using StoredLane = std::conditional_t<std::is_same_v<T, int4>, _BitInt(8),
                                      std::conditional_t<std::is_same_v<T, uint4>, unsigned _BitInt(8), T>>;

template <class X>
concept ShortVector =
    !std::is_class_v<X> && !std::is_array_v<X> && !std::is_pointer_v<X> && sizeof(X) <= 8 &&
    (requires(X x) { x[0]; } || std::is_same_v<X, StoredLane<int4>> || std::is_same_v<X, StoredLane<uint4>>);

template <class Short, class V>
TILEWRIGHT_INLINE Short short_piece(const V& v, int slot) {
  const auto whole = unwrap(v).stored();
  return lanes::read<Short>(reinterpret_cast<const char*>(&whole) + slot * sizeof(Short) % sizeof whole);
}

template <class Result, class Short>
TILEWRIGHT_INLINE Result repeated(Short piece) {
  using Bits = lanes::Integer<8 * sizeof(Short), false>;
  return Result::Wrapped::from_stored(
      lanes::Vec<Bits, sizeof(Result) / sizeof(Short)>(__builtin_bit_cast(Bits, piece)));
}

}  // namespace tilewright::native

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types
#define TILEWRIGHT_SHORT_FUNCTIONS(count, type)                                           \
  namespace tilewright::intrinsics {                                                      \
  template <native::Operand V, class... Sign>                                             \
  TILEWRIGHT_INLINE auto extract_v##count##type(const V& v, int slot, Sign... /*sign*/) { \
    return native::short_piece<v##count##type>(v, slot);                                  \
  }                                                                                       \
  template <native::Operand V, class... Sign>                                             \
  TILEWRIGHT_INLINE auto ext_v##count##type(const V& v, int slot, Sign... /*sign*/) {     \
    return native::short_piece<v##count##type>(v, slot);                                  \
  }                                                                                       \
  }
#define TILEWRIGHT_SHORT(count, type)                                           \
  typedef tilewright::native::StoredLane<type> v##count##type                   \
      __attribute__((vector_size(count * tilewright::lanes::kBits<type> / 8))); \
  TILEWRIGHT_SHORT_FUNCTIONS(count, type)
#define TILEWRIGHT_BOTH_SIGNS(count, type) TILEWRIGHT_SHORT(count, type) TILEWRIGHT_SHORT(count, u##type)
using v2int4 = tilewright::native::StoredLane<int4>;
using v2uint4 = tilewright::native::StoredLane<uint4>;
TILEWRIGHT_SHORT_FUNCTIONS(2, int4)
TILEWRIGHT_SHORT_FUNCTIONS(2, uint4)
TILEWRIGHT_BOTH_SIGNS(4, int4)
TILEWRIGHT_BOTH_SIGNS(8, int4)
TILEWRIGHT_BOTH_SIGNS(16, int4)
TILEWRIGHT_BOTH_SIGNS(2, int8)
TILEWRIGHT_BOTH_SIGNS(4, int8)
TILEWRIGHT_BOTH_SIGNS(8, int8)
TILEWRIGHT_BOTH_SIGNS(2, int16)
TILEWRIGHT_BOTH_SIGNS(4, int16)
TILEWRIGHT_BOTH_SIGNS(2, int32)
TILEWRIGHT_SHORT(2, bfloat16)
TILEWRIGHT_SHORT(4, bfloat16)
#if TILEWRIGHT_AIE_ARCH == 21
TILEWRIGHT_SHORT(2, float)
#endif
#undef TILEWRIGHT_BOTH_SIGNS
#undef TILEWRIGHT_SHORT
#undef TILEWRIGHT_SHORT_FUNCTIONS

namespace tilewright::intrinsics {

template <native::Operand V, native::ShortVector Short>
TILEWRIGHT_INLINE auto insert(const V& v, int slot, Short piece) {
  auto whole = native::unwrap(v).stored();
  lanes::write(reinterpret_cast<char*>(&whole) + slot * sizeof piece % sizeof whole, piece);
  return native::Unwrapped<V>::from_stored(whole).to_native();
}

#define TILEWRIGHT_BROADCAST(count, type)                           \
  template <native::ShortVector Short>                              \
  TILEWRIGHT_INLINE auto broadcast_to_v##count##type(Short piece) { \
    return native::repeated<native::Native<type, count>>(piece);    \
  }
TILEWRIGHT_BROADCAST(128, int4)
TILEWRIGHT_BROADCAST(128, uint4)
TILEWRIGHT_BROADCAST(64, int8)
TILEWRIGHT_BROADCAST(64, uint8)
TILEWRIGHT_BROADCAST(32, int16)
TILEWRIGHT_BROADCAST(32, uint16)
TILEWRIGHT_BROADCAST(16, int32)
TILEWRIGHT_BROADCAST(16, uint32)
TILEWRIGHT_BROADCAST(32, bfloat16)
TILEWRIGHT_BROADCAST(16, float)
#undef TILEWRIGHT_BROADCAST
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace tilewright::intrinsics
