// In: a Graph that one configuration of the array cannot hold, or not well. Out: a Mapping for each of
// several, which a call goes through in turn.
//
// The steps are cut where the fewest kernels and bytes cross. Results that cross, and scratch arrays that are
// used on both sides, lie in host memory that the configurations share. Loading one resets the cores, so no
// kernel may keep state.
#pragma once

#include <functional>
#include <vector>

#include "placer/mapping.h"

namespace tilewright {

// Maps one configuration, or throws MappingError.
using MapOne = std::function<Mapping(const Graph&)>;

// Cuts it until each part is mapped, and not cramped unless it cannot be cut further. Empty if that fails, or
// takes more than `most` parts. All have the same columns.
std::vector<Mapping> map_in_parts(const Graph& graph, const MapOne& map_one, int most);

}  // namespace tilewright
