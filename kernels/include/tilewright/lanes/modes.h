// The core's rounding and saturation registers. They persist between calls of a kernel.
#pragma once

#include "tilewright/lanes/rules.h"
#include "tilewright/scalars.h"

namespace tilewright::lanes {

// With internal linkage and no address taken, a mode that the kernel never sets is a constant to the
// optimiser, and no store through a pointer can change one that it does set.
static unsigned core_rounding = kFloor;
static unsigned core_saturation = kWrap;

struct Modes {
  unsigned rounding = core_rounding;
  unsigned saturation = core_saturation;
};

}  // namespace tilewright::lanes
