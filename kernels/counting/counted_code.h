// In: a kernel's IR, optimised with opaque operations. Out: the cost of each of its blocks on a core, and the
// same code with a counter in each. That exports
//
//   uint64_t tilewright_ticks();                 the cycles so far, in ticks
//   void tilewright_read_counts(uint64_t* out);  how often each block has run
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "device/core_model.h"
#include "kernels/counting/block_cost.h"
#include "support/source_tree.h"

namespace tilewright {

inline constexpr int kTicksPerCycle = 16;

struct CountedCode {
  std::string ir;
  std::vector<BlockCost> blocks;
};

CountedCode with_counters(std::string_view ir, const SourceTree& tree, const CoreModel& core);

}  // namespace tilewright
