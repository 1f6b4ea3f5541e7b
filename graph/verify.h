// In: a Graph. Out: each rule of graph.h that it breaks; nothing if it is well formed.
//
//   step 7: it takes a result that is not made yet
#pragma once

#include <string>
#include <vector>

#include "graph/graph.h"

namespace tilewright {

std::vector<std::string> find_faults(const Graph& graph);

}  // namespace tilewright
