// In: a Graph. Out: text for people to read, with its steps as the loops that they were folded into.
//
//   buffer0 'x': (4, 64) uint8
//   buffer1 'y': (4, 64) uint8
//   node0 'k_0': kernel, 4 firings
//   for i0 < 4:
//     k_0(x[64*i0] 64 bytes)
//     y[64*i0] 64 bytes = k_0.p1[i0]
//
// A host buffer is indexed by byte, and a node's output by firing.
#pragma once

#include <span>
#include <string>

#include "graph/graph.h"

namespace tilewright {

std::string to_text(const Graph& graph);

// One line. `values` are the step's positions and then its scalars' bits, as text.
std::string step_text(const Graph& graph, const StepForm& form, std::span<const std::string> values);

}  // namespace tilewright
