// What a counting build says of each stretch of a kernel's code that runs as a whole.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "support/error.h"

namespace tilewright {

// What holds a stretch of code back.
enum class Constraint : uint8_t {
  Multiplier,
  Loads,
  Stores,
  Moves,          // lane-wise operations and shuffles
  Scalars,        // one element at a time
  Latency,        // each step waits for the one before
  Aliasing,       // a load waits for a store, as their pointers might be the same
  UnknownTrips,   // a loop is not pipelined, as it might run too few times
  FloatProducts,  // of float32 vectors, which take many of bfloat16
  ScalarFloats,
  Division,
  Library,  // memcpy and the like
};
inline constexpr size_t kConstraints = static_cast<size_t>(Constraint::Library) + 1;

struct LineShare {
  std::string file;  // as the kernel's SourceTree names it
  int line = 0;
  double share = 0;
};

struct BlockCost {
  double cycles = 0;  // for each time that it runs
  int64_t macs = 0;
  // The cycles in which both load ports must work. Each stalls if the two loads meet in one bank.
  double paired_loads = 0;
  Constraint constraint = Constraint::Latency;
  std::vector<LineShare> lines;
};

}  // namespace tilewright
