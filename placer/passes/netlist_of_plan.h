// In: a timed Plan and its cores' data. Out: the Netlist to lay out.
//
// Its nodes are the cores, then the FIFOs, then each tile of each store, then one for each end at the host.
// Its nets are the flows and its FIFOs the plan's, in their order.
//
//   x -> a -> b -> y   ->   compute nodes a and b, interface nodes x and y, and three nets whose rings need
//                           1 slot and want 2
#pragma once

#include "device/device.h"
#include "placer/ir/plan.h"
#include "placer/layout/netlist.h"
#include "placer/passes/core_data.h"

namespace tilewright {

// Throws MappingError if a depth that the user pinned would deadlock.
Netlist netlist_of(const Plan& plan, const IdVector<CoreId, CoreData>& cores, const Device& device);

}  // namespace tilewright
