// Passes that choose where waiting data lies. Each takes a timed Plan and leaves it timed.
#pragma once

#include "device/device.h"
#include "placer/ir/plan.h"

namespace tilewright {

// Host flows with the same views become one broadcast, if no sink is more than `slack` objects behind
// another.
void broadcast_host_reads(Plan& plan, int slack);

// Objects that wait long for a core, as on a skip connection, wait in memory tiles instead.
void relay_backlogs(Plan& plan, const Device& device);

// A result that its other sinks need before the callgraph writes it to the host waits for that in a memory
// tile, so that it cannot overtake an overlapping view.
void relay_early_writes(Plan& plan);

// Results that stay within one core share a ring, where that takes fewer slots.
void pool_local_rings(Plan& plan);

}  // namespace tilewright
