// In: a Netlist. Out: tiles for its compute nodes, if broadcasts join them into rows and columns, as in a
// matrix product. Annealing seldom finds that arrangement, since every state on the way to it costs more.
//
//   a0 -> {k0, k1}   a1 -> {k2, k3}   b0 -> {k0, k2}   b1 -> {k1, k3}   ->   k2 k3      k1 k3
//                                                                            k0 k1  or  k0 k2
#pragma once

#include <vector>

#include "device/device.h"
#include "placer/layout/netlist.h"

namespace tilewright {

// The netlist with those nodes pinned, for each way round that fits the partition.
std::vector<Netlist> pinned_as_grid(const Netlist& netlist, const Device& device, int columns);

}  // namespace tilewright
