// In: a graph with run-time loops, and a trace of the same callgraph in which no such loop went past `limit`
// iterations. Out: whether leaving out the later iterations of the first gives the second.
//
// A trace cannot see what Python itself keeps from a loop: a counter, the length of a list, the last index.
// Those would be frozen at their values for the largest count, so this is how they are noticed.
#pragma once

#include <cstdint>
#include <optional>

#include "graph/graph.h"

namespace tilewright {

// The line of the first step that differs, if any does.
std::optional<SourceLocation> first_difference(const Graph& whole, const Graph& cut_short, int64_t limit);

}  // namespace tilewright
