// In: a bundle. Out: the estimated course of one call, as JSON in the Trace Event format, which Perfetto
// opens.
#pragma once

#include <string>

#include "bundle/bundle.h"
#include "simulator/timing/timed_call.h"

namespace tilewright {

std::string timeline(const Bundle& bundle);
// Of a call that has been timed already, in each configuration.
std::string timeline(const Bundle& bundle, std::span<const TimedCall> calls);

}  // namespace tilewright
