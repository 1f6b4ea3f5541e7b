#include "placer/passes/tile_sharing.h"

#include <algorithm>
#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/depth_first_search.hpp>
#include <functional>
#include <limits>
#include <numeric>
#include <utility>

#include "support/arithmetic.h"

namespace tilewright {
namespace {

// Kernels in an order that keeps each chain together, however the callgraph interleaved the chains.
std::vector<GraphNodeId> chain_order(const Graph& graph) {
  using Suppliers = boost::adjacency_list<boost::setS, boost::vecS, boost::directedS>;
  Suppliers suppliers(graph.nodes.size() + 1);
  const size_t host = graph.nodes.size();
  for (const StepForm& form : graph.forms) {
    for (const Operand& operand : form.operands) {
      if (operand.origin == Origin::Result)
        add_edge(form.is_host_write() ? host : form.node.index, operand.source, suppliers);
    }
  }
  std::vector<size_t> finished;
  const auto note = boost::write_property(boost::typed_identity_property_map<size_t>(),
                                          std::back_inserter(finished), boost::on_finish_vertex());
  boost::depth_first_search(suppliers, boost::visitor(boost::make_dfs_visitor(note)).root_vertex(host));

  std::vector<GraphNodeId> kernels;
  for (const size_t node : finished) {
    if (node != host && graph.is_kernel(GraphNodeId(node))) kernels.emplace_back(node);
  }
  return kernels;
}

int64_t weight_of(const Schedule& schedule, GraphNodeId kernel) {
  const Node& node = schedule.graph->nodes[kernel];
  int64_t bytes = 0;
  for (const NodePort& port : node.inputs) bytes += port.type.bytes();
  for (const NodePort& port : node.outputs) bytes += port.type.bytes();
  // Keeps the sum over the longest trace within range.
  constexpr int64_t kHeaviestFiring = int64_t{1} << 36;
  int64_t weight = 0;
  for (const StepId step : schedule.firings[kernel]) {
    const int64_t cycles = schedule.form(step).cycles;
    weight += std::min(cycles > 0 ? cycles : divide_up(bytes, kWordBytes), kHeaviestFiring);
  }
  return weight;
}

struct WeightedKernel {
  GraphNodeId node;
  int64_t weight;
  bool is_pinned;
};

using CoreKernels = IdVector<CoreId, std::vector<GraphNodeId>>;

// Whether one core has room for the statics of these nodes.
using HasRoom = std::function<bool(std::span<const GraphNodeId>)>;

// Fills each run up to `heaviest`, but leaves none of the tiles idle.
CoreKernels cut(std::span<const WeightedKernel> line, int64_t heaviest, int tiles, const HasRoom& has_room) {
  CoreKernels runs;
  int64_t weight = 0;
  bool has_pin = false;
  for (int i = 0; i < std::ssize(line); ++i) {
    const bool tiles_to_spare = std::ssize(line) - i <= tiles - std::ssize(runs);
    const auto is_full = [&] {
      std::vector<GraphNodeId> longer = runs.back();
      longer.push_back(line[i].node);
      return !has_room(longer);
    };
    if (runs.empty() || weight + line[i].weight > heaviest || (has_pin && line[i].is_pinned) ||
        tiles_to_spare || (has_room && is_full())) {
      runs.emplace_back();
      weight = 0;
      has_pin = false;
    }
    runs.back().push_back(line[i].node);
    weight += line[i].weight;
    has_pin |= line[i].is_pinned;
  }
  return runs;
}

// Statics are kept to half a tile for each core if they can be, to leave room for buffers. If not even whole
// tiles hold them there is no bound, and the layout says what is short.
HasRoom bound_on_statics(const Graph& graph, std::span<const WeightedKernel> line, int tiles,
                         int64_t tile_bytes, MemoryNeeds needs) {
  std::vector<GraphNodeId> all;
  all.reserve(line.size());
  for (const WeightedKernel& kernel : line) all.push_back(kernel.node);
  if (statics_bytes(graph, all, needs) <= tile_bytes / 2) return nullptr;
  for (const int quarters : {2, 3, 4}) {
    HasRoom has_room = [&graph, needs,
                        room = tile_bytes * quarters / 4](std::span<const GraphNodeId> kernels) {
      return statics_bytes(graph, kernels, needs) <= room;
    };
    if (std::ssize(cut(line, std::numeric_limits<int64_t>::max(), tiles, has_room)) <= tiles) return has_room;
  }
  return nullptr;
}

}  // namespace

void share_tiles(Plan& plan, int tiles, const Device& device, MemoryNeeds needs) {
  if (std::ssize(plan.cores) <= tiles) return;
  const Graph& graph = plan.graph();
  std::vector<WeightedKernel> line;
  int64_t too_light = 0;
  int64_t enough = 0;
  for (const GraphNodeId node : chain_order(graph)) {
    line.push_back({node, weight_of(*plan.schedule, node), graph.nodes[node].kernel.tile.has_value()});
    enough += line.back().weight;
  }
  const HasRoom has_room =
      bound_on_statics(graph, line, tiles, device.limits(TileKind::Compute).memory_bytes, needs);
  while (enough - too_light > 1) {
    const int64_t heaviest = std::midpoint(too_light, enough);
    (std::ssize(cut(line, heaviest, tiles, has_room)) <= tiles ? enough : too_light) = heaviest;
  }

  const CoreKernels alone = std::exchange(plan.cores, cut(line, enough, tiles, has_room));
  IdVector<GraphNodeId, CoreId> core_of(graph.nodes.size());
  for (const CoreId core : plan.cores.ids()) {
    for (const GraphNodeId node : plan.cores[core]) core_of[node] = core;
  }
  const auto move = [&](Terminal& terminal) {
    if (terminal.site == Site::Core) terminal.index = core_of[alone[terminal.core()][0]].index;
  };
  for (Flow& flow : plan.flows) {
    move(flow.source);
    std::ranges::for_each(flow.sinks, move);
    tidy_sinks(flow);
  }
}

}  // namespace tilewright
