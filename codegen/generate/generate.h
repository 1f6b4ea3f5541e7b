// In: a Mapping. Out: its bundle, but for the kernels' sources: the manifest, a program for each core, the
// register writes that set up the array, and the instructions of one call.
#pragma once

#include "bundle/bundle.h"
#include "placer/mapping.h"

namespace tilewright {

// The graph is complete. There is a mapping for each configuration.
Bundle generate(std::span<const Mapping> configurations);

// Enough to draw the design. Its graph need not be complete, so there may be no way to move its host views.
Bundle generate_without_instructions(const Mapping& mapping);

}  // namespace tilewright
