// In: a Graph. Out: all that each of its edges carries in one host call.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "graph/edges.h"

namespace tilewright {

struct Traffic {
  LineId line;
  const Operand* view = nullptr;   // at the host's end, if it has one
  bool is_uniform = true;          // every block has the pattern of the first
  std::vector<int64_t> positions;  // of `view`: offsets at the host, or else the numbers of results
  std::vector<int64_t> steps;      // at which they are taken
  bool is_whole = true;            // no result is taken in part
  bool is_in_step = true;          // a result is taken once, as soon as it is made
};

struct GraphTraffic {
  std::map<Edge, Traffic> edges;
  IdVector<GraphNodeId, std::vector<int64_t>> firings;  // the steps of each node
};

GraphTraffic traffic_of(const Graph& graph);

// The one pattern of all the views in turn, if they make one that a descriptor's fields can hold.
std::optional<AccessPattern> whole_pattern(const Traffic& traffic);

}  // namespace tilewright
