// In: a timed Plan. Out: the same, in which blocks whose views would cost the host a task each go in the
// order of their addresses, and are re-laid by a memory tile. Its descriptors have one dimension more, and
// are set once.
//
//   x[i:i + 64, j:j + 64] in 8 x 8 tiles -> a   ->   x[i:i + 64, j:j + 64] -> fifo, filled in tiles -> a
#pragma once

#include "device/device.h"
#include "placer/ir/plan.h"

namespace tilewright {

void relay_layouts(Plan& plan, const Device& device);

}  // namespace tilewright
