// In: a Schedule, a device and a width. Out: a MappingError that is proven, if the callgraph asks for what no
// mapping could give. The layout's proofs hold for one netlist only, and the mapper may find another.
#pragma once

#include "device/device.h"
#include "placer/ir/schedule.h"
#include "placer/kernel_memory.h"

namespace tilewright {

// Each pin is a compute tile of the partition.
void check_pins(const Graph& graph, const Device& device, int columns);

// A core can reach each kernel's stack, its statics and the buffers of one firing.
void check_block_sizes(const Schedule& schedule, const Device& device, MemoryNeeds needs);

}  // namespace tilewright
