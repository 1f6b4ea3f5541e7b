// In: a Graph. Out: its mappings, one for each configuration.
//
// The placer cannot judge two of its own choices, since both need a bundle: whether packets can block each
// other, and whether several configurations would be quicker than a cramped one.
#pragma once

#include <vector>

#include "codegen/design.h"

namespace tilewright {

// Throws MappingError.
std::vector<Mapping> map_whole(const Graph& graph, const MappingOptions& options, MemoryNeeds needs,
                               const PassObserver& observe);

}  // namespace tilewright
