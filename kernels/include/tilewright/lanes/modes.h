// The core's rounding and saturation registers. They persist between calls of a kernel.
#pragma once

#include "tilewright/scalars.h"

namespace tilewright::lanes {

// The bits of a rounding mode. A value rounds up if kUp, inverted for negative values if kBySign, and for odd
// results if kByParity. With kNearest, that only breaks ties.
inline constexpr unsigned kUp = 1, kBySign = 2, kByParity = 4, kNearest = 8;
inline constexpr unsigned kFloor = 0;

inline constexpr unsigned kWrap = 0, kSaturate = 1, kSymmetric = 3;

// With internal linkage and no address taken, a mode that the kernel never sets is a constant to the
// optimiser, and no store through a pointer can change one that it does set.
static unsigned core_rounding = kFloor;
static unsigned core_saturation = kWrap;

struct Modes {
  unsigned rounding = core_rounding;
  unsigned saturation = core_saturation;
};

}  // namespace tilewright::lanes
