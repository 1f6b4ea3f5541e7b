// In: a call that was emulated or counted, with one TimedCall for each of the bundle's configurations. Out:
// its cycles, by kernel, core and link, as the JSON that docs/timing.md describes.
#pragma once

#include <span>
#include <string>

#include "bundle/bundle.h"
#include "simulator/timing/timed_call.h"

namespace tilewright {

std::string profile(const Bundle& bundle, std::span<const TimedCall> calls);

}  // namespace tilewright
