// What a simulator with data needs from its owner: the kernels to call, and who to tell of each firing.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "simulator/memory/block_moves.h"
#include "simulator/memory/guarded_memory.h"

namespace tilewright {

// One call of a kernel.
struct Firing {
  bool running = false;
  int instance = -1;   // in Manifest::instances; -1 until the first firing
  int line = 0;        // in Manifest::lines
  int64_t number = 0;  // how many times this instance has fired before, in this host call
  // For each parameter: a buffer, or the bytes of a scalar.
  std::span<void* const> arguments;
  std::span<const int64_t> sizes;  // 0 for a scalar
  std::span<const int> cleared;    // the parameters whose buffers start as zeros
};

inline void clear_outputs(const Firing& firing) {
  for (const int output : firing.cleared) fill_block(firing.arguments[output], 0, firing.sizes[output]);
}

class FiringObserver {
 public:
  virtual ~FiringObserver() = default;
  virtual void before(const Firing& firing) = 0;
  virtual void after(const Firing& firing) = 0;
};

struct KernelHost {
  std::vector<void (*)(void* const* arguments)> entries;  // by instance
  // Kept up to date with the firing that runs or ran last, for whoever has to explain a crash.
  Firing* latest = nullptr;
  FiringObserver* observer = nullptr;
  std::vector<GuardedRegion> guarded;
  Marks marks;
  // By instance, where it is not null: what the entry would call now, which is safe to run beside other
  // instances.
  std::span<void (*const)(void* const* arguments)> independent_entries;
  int threads = 1;
  void (*prepare_thread)() = nullptr;  // each but the caller's
};

}  // namespace tilewright
