// Passes that choose where waiting data lies. Each takes a timed Plan and leaves it timed.
#pragma once

#include "device/device.h"
#include "placer/ir/plan.h"

namespace tilewright {

// Host flows with the same views become one broadcast, if no sink is more than `slack` objects behind
// another.
//
//   x -> a,  x -> b   ->   x -> {a, b}
void broadcast_host_reads(Plan& plan, int slack);

// Objects that wait long for a core, as on a skip connection, wait in memory tiles instead.
//
//   a -> b, with 16 objects waiting at a   ->   a -> fifo -> b, with 16 waiting in the FIFO
void relay_backlogs(Plan& plan, const Device& device);

// A result that its other sinks need before the callgraph writes it to the host waits for that in a memory
// tile, so that it cannot overtake an overlapping view.
//
//   t = a(x); b(t); c(y); y[:] = t      a -> {b, y}   ->   a -> {b, fifo},  fifo -> y
void relay_early_writes(Plan& plan);

// Results that stay within one core share a ring, where that takes fewer slots.
//
//   six kernels in a row on one core: five rings of 1 slot   ->   one ring of 2
void pool_local_rings(Plan& plan);

}  // namespace tilewright
