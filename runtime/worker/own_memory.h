// In: an access to a kernel's stack or statics. Out: whether it stays inside a variable.
//
// The compiler leaves a gap after each variable. A shadow has a byte for every granule of memory: 0 if all of
// it may be used, or how many bytes may; a higher value stands for a gap. Checked functions write the stack's
// shadow themselves, and a kernel lists its statics as it loads.
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/loaded_kernel.h"

namespace tilewright::worker {

// As AddressSanitizer's pass describes one.
struct StaticVariable {
  uintptr_t begin;
  uintptr_t bytes;
  uintptr_t padded_bytes;
  const char* name;
  uintptr_t unused[4];
};

// A view of a shadow, and the addresses that it covers.
struct Shadow {
  uintptr_t begin = 0;  // on a granule
  uintptr_t bytes = 0;
  const uint8_t* granules = nullptr;

  bool covers(uintptr_t address) const { return address - begin < bytes; }

  // `count` is above 0.
  bool allows(uintptr_t address, uintptr_t count) const {
    const uintptr_t first = address - begin;
    if (first >= bytes || count > bytes - first) return false;
    const uintptr_t last = first + count - 1;
    for (uintptr_t granule = first >> kShadowScale; granule < last >> kShadowScale; ++granule) {
      if (granules[granule] != 0) return false;
    }
    const uint8_t usable = granules[last >> kShadowScale];
    return usable == 0 || (usable < kShadowGranule && last % kShadowGranule < usable);
  }
};

class Statics {
 public:
  // Of the kernel that was loaded last.
  explicit Statics(const LoadedKernel& kernel);

  Shadow shadow() const { return {begin_, granules_.size() << kShadowScale, granules_.data()}; }
  // Null if there is none.
  const StaticVariable* nearest(uintptr_t address) const;
  // Empty if there is none.
  ReadableRange largest() const { return largest_; }

 private:
  uintptr_t begin_;
  ReadableRange largest_;
  std::vector<uint8_t> granules_;
  std::vector<StaticVariable> variables_;
};

// Call it before any kernel loads, on the thread that runs them and no deeper in its stack than they start.
void start_stack_shadow();
// The stack below the function whose frame is at `top`.
Shadow stack_shadow(const void* top);

}  // namespace tilewright::worker
