// The intrinsics beneath aie::parallel_lookup and aie::linear_approx.
//
// Each lane reads an entry at its byte offset, and gives 64 bits, of which the entry is the lowest. The
// name's type is half as wide as an entry: load_lut_int8 reads entries of 16 bits.
#pragma once

#include "tilewright/aie/access/lookup.h"
#include "tilewright/native/types.h"

namespace tilewright::native {

// For eight lanes, from `first` on. The addresses are as aie/access/lookup.h describes them.
template <class Entry, class Result, class Offsets>
TILEWRIGHT_INLINE auto load_entries(const void* ab, const void* cd, const Offsets& offsets, unsigned first) {
  TILEWRIGHT_ISSUES(Lookup, 8 * sizeof(Entry), 8);
  using aie::detail::kTableAlignment, aie::detail::kTableRun;
  static_assert(sizeof(unwrap(offsets)) == 64 && sizeof(Result) == 64,
                "this intrinsic takes 512-bit vectors");
  const auto bytes = lanes::reinterpret<int32>(unwrap(offsets).stored());
  auto words = lanes::reinterpret<Entry>(lanes::undefined<uint8, 64>());
  for (unsigned lane = 0; lane < 8; ++lane) {
    const char* address = static_cast<const char*>(lane & 2 ? cd : ab) + bytes[first + lane];
    const unsigned excess = reinterpret_cast<uintptr_t>(address) % kTableAlignment;
    words[lane * (8 / sizeof(Entry))] =
        lanes::read<Entry>(address - excess + lane % 2 * kTableRun + (excess / 2 & -sizeof(Entry)));
  }
  return Unwrapped<Result>::from_stored(words);
}

}  // namespace tilewright::native

namespace tilewright::intrinsics {

#define TILEWRIGHT_TABLE_LOAD(type, Entry)                                                                 \
  template <native::Operand Offsets, native::Operand V>                                                    \
  TILEWRIGHT_INLINE void load_lut_##type(const void* ab, const void* cd, const Offsets& offsets, V& low) { \
    low = native::load_entries<Entry, V>(ab, cd, offsets, 0);                                              \
  }                                                                                                        \
  template <native::Operand Offsets, native::Operand V>                                                    \
  TILEWRIGHT_INLINE void load_lut_2x_##type(const void* ab, const void* cd, Offsets offsets, V& low,       \
                                            V& high) {                                                     \
    low = native::load_entries<Entry, V>(ab, cd, offsets, 0);                                              \
    high = native::load_entries<Entry, V>(ab, cd, offsets, 8);                                             \
  }
TILEWRIGHT_TABLE_LOAD(int8, uint16)
TILEWRIGHT_TABLE_LOAD(int16, uint32)
TILEWRIGHT_TABLE_LOAD(int32, uint64_t)
TILEWRIGHT_TABLE_LOAD(float, uint64_t)
#undef TILEWRIGHT_TABLE_LOAD

}  // namespace tilewright::intrinsics
