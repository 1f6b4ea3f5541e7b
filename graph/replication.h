// In: a Graph and a number of copies. Out: a Graph with the same results, in which the firings of each
// stateless kernel, and of each memory-tile node, are dealt out among that many copies of it.
//
// A firing goes to the copy that made its input, so that a pipeline becomes separate pipelines and an
// accumulator stays where it is; with no such input, it goes to the next copy in turn.
//
//   f(x0) g(f) f(x1) g(f) f(x2) g(f)   -2 copies->   f(x0) g(f) f__1(x1) g__1(f__1) f(x2) g(f)
#pragma once

#include "graph/graph.h"

namespace tilewright {

// The nodes keep their indices and names. Copies follow, named "<name>__<n>", and are not pinned.
Graph replicate(const Graph& graph, int copies);

}  // namespace tilewright
