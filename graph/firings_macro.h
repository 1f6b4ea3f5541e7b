// Tells a kernel with state where one call of the application ends and the next begins.
#pragma once

#include "graph/graph.h"

namespace tilewright {

// Defines TILEWRIGHT_FIRINGS, as the node's firings in each call, for every kernel whose own text names it.
// Other kernels are left alone, so that the length of a trace never makes them compile again.
void define_firings(Graph& graph);

}  // namespace tilewright
