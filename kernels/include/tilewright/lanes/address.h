// Where an aligned vector access really goes: the core clears the low bits of the address.
//
// Host and device addresses of tile memory agree modulo 64, and kernels/build/core_semantics.cpp puts the
// kernel's own arrays on multiples of 64.
#pragma once

#include "tilewright/scalars.h"

// A report to the simulator, which finds the kernel's line from the return address. It may return.
#define TILEWRIGHT_FAULT __attribute__((visibility("default"), not_tail_called, nomerge))

extern "C" TILEWRIGHT_FAULT void tilewright_misaligned_access(const void* address, unsigned alignment);

// LLVM's own, which its analyses of addresses see through.
extern "C" const void* tilewright_mask_address(const void* pointer,
                                               uintptr_t mask) asm("llvm.ptrmask.p0.i64");

namespace tilewright::lanes {

TILEWRIGHT_INLINE constexpr unsigned required_alignment(unsigned bytes) {
  return bytes < 32 ? bytes : kAie2p && bytes >= 64 ? 64 : 32;
}

// For a vector of this many bytes.
template <class T>
TILEWRIGHT_INLINE T* aligned_address(T* pointer, unsigned bytes) {
  const unsigned alignment = required_alignment(bytes);
#if __clang_major__ < 18
  // It keeps a mask that does nothing, and so a masked local in memory, whose accesses would be counted.
  const bool is_aligned = (reinterpret_cast<uintptr_t>(pointer) & (alignment - 1)) == 0;
  if (__builtin_constant_p(is_aligned) && is_aligned) return pointer;
#endif
  if (tilewright_is_counted()) return (T*)tilewright_mask_address(pointer, -uintptr_t{alignment});
  if ((reinterpret_cast<uintptr_t>(pointer) & (alignment - 1)) == 0) [[likely]] {
    return pointer;
  }
  asm("" : "+r"(pointer));  // Keeps what follows from taking registers in the kernel's loop.
#ifdef TILEWRIGHT_CHECKS
  tilewright_misaligned_access(pointer, alignment);
#endif
  return (T*)((const char*)pointer - (reinterpret_cast<uintptr_t>(pointer) & (alignment - 1)));
}

}  // namespace tilewright::lanes
