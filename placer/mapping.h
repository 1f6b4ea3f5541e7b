// In: a Graph and a device. Out: a Mapping, which gives every kernel a tile and every result a way to travel;
// or a MappingError. docs/mapping.md describes the passes.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "device/device.h"
#include "graph/graph.h"
#include "placer/ir/plan.h"
#include "placer/layout/layout.h"
#include "placer/passes/core_data.h"
#include "placer/passes/host_streams.h"

namespace tilewright {

struct MappingOptions {
  std::string device = "npu1";
  // How many the design may use. Without it, the fewest in which it fits with a tile for each kernel.
  std::optional<int> columns;
  uint64_t seed = 0;
};

// It points into its Graph, which must outlive it.
struct Mapping {
  const Device* device = nullptr;
  std::shared_ptr<const Schedule> schedule;
  Plan plan;
  std::vector<HostStream> host_streams;
  std::vector<CoreData> cores;
  Netlist netlist;
  Layout layout;
  std::vector<Tile> tiles;  // of each node of the graph; a memory-tile node may use others too
};

Mapping map(const Graph& graph, const MappingOptions& options = {}, MemoryNeeds needs = {});

}  // namespace tilewright
