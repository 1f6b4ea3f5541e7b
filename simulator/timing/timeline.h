// In: a bundle. Out: the estimated course of one call, as JSON in the Trace Event format, which Perfetto
// opens.
#pragma once

#include <string>

#include "bundle/bundle.h"

namespace tilewright {

std::string timeline(const Bundle& bundle);

}  // namespace tilewright
