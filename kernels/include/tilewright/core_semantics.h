// The functions that kernels/build/core_semantics.cpp inserts calls of. No C++ names them.
#pragma once

#include "tilewright/lanes/address.h"
#include "tilewright/lanes/floating_point.h"

#define TILEWRIGHT_INSERTED extern "C" __attribute__((used, visibility("hidden"))) TILEWRIGHT_INLINE

TILEWRIGHT_INSERTED const void* tilewright_aligned_address(const void* pointer, unsigned alignment) {
  return tilewright::lanes::aligned_address(pointer, alignment);
}

// The device's compiler rounds what it can fold to nearest even, and the core rounds the rest by its mode.
TILEWRIGHT_INSERTED bfloat16 tilewright_to_bfloat(float value) {
  namespace lanes = tilewright::lanes;
  const unsigned mode =
      __builtin_constant_p(value) ? lanes::kNearest | lanes::kByParity : lanes::core_rounding;
  return __builtin_bit_cast(bfloat16, uint16(lanes::narrow(lanes::Floats<1>(value), mode)[0]));
}

#undef TILEWRIGHT_INSERTED
