// In: a Plan with a core for each kernel, and a number of tiles. Out: the same with that many cores.
//
// Kernels are lined up so that each follows those that feed it, and the line is cut into runs whose heaviest
// is as light as can be. A kernel weighs its cycles (phases.h). A run
// also ends where its statics would outgrow a tile. Where the program has phases, each has a line of its own.
//
//   a (100 cycles) -> b (100) -> c (300) -> d (100), on 2 tiles   ->   core0: a, b   core1: c, d
#pragma once

#include "device/device.h"
#include "placer/ir/plan.h"
#include "placer/kernel_memory.h"
#include "placer/passes/sharing/phases.h"

namespace tilewright {

// Kernels that are pinned to different tiles never share, so more cores than `tiles` may remain.
void share_tiles(Plan& plan, int tiles, const Device& device, MemoryNeeds needs,
                 const CountedCycles& counted);

}  // namespace tilewright
