// In: a Mapping. Out: its bundle, but for the kernels' sources: the manifest, a program for each core, the
// register writes that set up the array, and the instructions of one call.
#pragma once

#include "bundle/bundle.h"
#include "placer/mapping.h"

namespace tilewright {

// The mapping's graph is complete.
Bundle generate(const Mapping& mapping);

// Enough to draw the design. Its graph need not be complete, so there may be no way to move its host views.
Bundle generate_without_instructions(const Mapping& mapping);

}  // namespace tilewright
