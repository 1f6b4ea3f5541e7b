// In: a Graph and a device. Out: a Mapping, which gives every kernel a tile and every result a way to travel;
// or a MappingError. docs/mapping.md describes the passes.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "device/installed_npu.h"
#include "graph/graph.h"
#include "placer/ir/plan.h"
#include "placer/layout/layout.h"
#include "placer/pass_observer.h"
#include "placer/passes/core_data.h"
#include "placer/passes/host_streams.h"
#include "placer/passes/sharing/phases.h"

namespace tilewright {

struct MappingOptions {
  std::string device{default_device().name};
  // How many the design may use. Without it, the fewest in which it fits with a tile for each kernel.
  std::optional<int> columns;
  uint64_t seed = 0;
  // Whether streams may share links. Such a mapping is sound only once its bundle has been validated.
  bool allows_packets = false;
  CountedCycles counted_cycles;
};

struct Mapping {
  const Device* device = nullptr;
  std::shared_ptr<const Schedule> schedule;
  Plan plan;
  HostStreams host_streams;
  IdVector<CoreId, CoreData> cores;
  Netlist netlist;
  Layout layout;
  IdVector<GraphNodeId, Tile> tiles;  // a memory-tile node may use others too
  bool is_cramped = false;  // it fits only with idle cores, or with every result going through host memory

  // The netlist lists the plan's cores first, and its FIFOs and flows in the plan's order.
  const NodeLayout& layout_of(CoreId core) const { return layout.nodes[NetlistNodeId(core.index)]; }
  const NetLayout& layout_of(FlowId flow) const { return layout.nets[NetId(flow.index)]; }
  const std::vector<LaneLayout>& layout_of(FifoId fifo) const {
    return layout.fifos[NetlistFifoId(fifo.index)];
  }
  // One for each tile that it spans.
  std::vector<Location> places_of(StoreId store) const;
  const EndLayout& layout_of(const HostStream& stream) const {
    const NetLayout& net = layout_of(stream.flow);
    return stream.writes() ? net.sinks[stream.sink] : net.source;
  }
};

Mapping map(const Graph& graph, const MappingOptions& options = {}, MemoryNeeds needs = {},
            const PassObserver& observe = observe_nothing);

}  // namespace tilewright
