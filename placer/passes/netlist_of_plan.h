// In: a timed Plan and its cores' data. Out: the Netlist to lay out.
//
// Its nodes are the cores, then the stages, then one for each end at the host. Its nets are the flows and its
// stages the plan's, in their order.
#pragma once

#include <span>

#include "device/device.h"
#include "placer/ir/plan.h"
#include "placer/layout/netlist.h"
#include "placer/passes/core_data.h"

namespace tilewright {

// Throws MappingError if a depth that the user pinned would deadlock.
Netlist netlist_of(const Plan& plan, std::span<const CoreData> cores, const Device& device);

}  // namespace tilewright
