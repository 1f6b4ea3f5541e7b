// In: a worker's counts for one instance, and what its blocks cost. Out: its cycles, and where they went.
#pragma once

#include <span>

#include "kernels/counting/block_cost.h"
#include "runtime/simulated/message.h"
#include "simulator/timing/kernel_work.h"
#include "support/source_tree.h"

namespace tilewright {

CountedCall read_counts(MessageReader& reply, std::span<const BlockCost> blocks, const SourceTree& source);

}  // namespace tilewright
