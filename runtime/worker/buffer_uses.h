// In: a bundle. Out: what follows from which ports use which bytes of tile memory.
#pragma once

#include <vector>

#include "bundle/bundle.h"
#include "simulator/cores/kernel_host.h"

namespace tilewright::worker {

// How far outside a buffer a vector load may reach, unless checks are strict.
inline constexpr int64_t kVectorOverhang = 64;

// For each instance and parameter, whether it is an input whose bytes are not its alone: a constant, or a
// buffer that another port reads as well.
std::vector<std::vector<bool>> find_shared_inputs(const Bundle& bundle);

// The regions that kernels get buffers in. `loads_vectors` is by instance.
std::vector<GuardedRegion> find_buffer_regions(const Bundle& bundle, const std::vector<bool>& loads_vectors);

}  // namespace tilewright::worker
