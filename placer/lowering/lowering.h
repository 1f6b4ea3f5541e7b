// In: a Schedule of a traced graph. Out: one with the same results, in which a DMA can make every transfer,
// and every buffer has a home. passes.h has the steps.
//
// Afterwards a result is taken whole, or by a kernel as an aligned run; an operand that is updated in place
// is the sole use of a result of the same core; and every view of a buffer is in whole words.
#pragma once

#include "device/device.h"
#include "placer/ir/schedule.h"

namespace tilewright {

// How many results leave their queues, to wait in memory that is moved by address.
enum class Spill {
  Necessary,  // those that no queue could serve
  Backlogs,   // also those that wait long
  All,
};

struct LoweringOptions {
  Spill spill = Spill::Necessary;
  int store_quarters = 4;   // of the memory tiles' bytes, that stores may take
  bool is_thorough = true;  // it caches windows, and spreads arrays over memory tiles

  auto operator<=>(const LoweringOptions&) const = default;
};

// At most `columns` may be used. Throws MappingError, or GraphError for what no options could lower.
Schedule lower(const Schedule& schedule, const LoweringOptions& options, const Device& device, int columns);

}  // namespace tilewright
