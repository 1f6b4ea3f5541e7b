// In: the work of one call of a stock kernel. Out: its cycles, estimated from the core's published rates.
//
//   image_kernel_cycles({{"rgba2gray.cpp", 5120}, {"median.cpp", 1280}})   ->   500
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "device/core_rates.h"

namespace tilewright {

// A pipelined loop: what it does for each `step` bytes of its first input.
struct VectorLoop {
  int operations = 1;
  int loaded_bytes = kCoreVectorBytes;
  int stored_bytes = kCoreVectorBytes;
  int step = kCoreVectorBytes;

  // A core loads, stores and issues one vector operation at once, so the slowest of the three counts.
  double cycles_per_byte() const;
};

// Of a call whose loops take `loop_cycles`.
int64_t stock_call_cycles(double loop_cycles);

struct ImageKernelWork {
  std::string source;  // in kernels/library
  int64_t input_bytes = 0;
};

// Of one call that does each piece of work in turn. Throws KernelError for a source that is not listed.
int64_t image_kernel_cycles(const std::vector<ImageKernelWork>& work);

}  // namespace tilewright
