#include "placer/passes/sharing/tile_sharing.h"

#include <algorithm>
#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/depth_first_search.hpp>
#include <functional>
#include <limits>
#include <map>
#include <numeric>
#include <utility>

#include "placer/passes/sharing/phases.h"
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
    if (node != host && graph.runs_on_core(GraphNodeId(node))) kernels.emplace_back(node);
  }
  return kernels;
}

// Nodes that are bound to one core.
struct WeightedKernel {
  std::vector<GraphNodeId> nodes;
  int64_t weight;
  std::optional<std::pair<int, int>> pin;
  int phase = 0;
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
      longer.insert(longer.end(), line[i].nodes.begin(), line[i].nodes.end());
      return !has_room(longer);
    };
    if (runs.empty() || weight + line[i].weight > heaviest || (has_pin && line[i].pin) || tiles_to_spare ||
        (has_room && is_full())) {
      runs.emplace_back();
      weight = 0;
      has_pin = false;
    }
    runs.back().insert(runs.back().end(), line[i].nodes.begin(), line[i].nodes.end());
    weight += line[i].weight;
    has_pin |= line[i].pin.has_value();
  }
  return runs;
}

// Statics are kept to half a tile for each core if they can be, to leave room for buffers. If not even whole
// tiles hold them there is no bound, and the layout says what is short.
HasRoom bound_on_statics(const Graph& graph, std::span<const WeightedKernel> line, int tiles,
                         int64_t tile_bytes, MemoryNeeds needs) {
  std::vector<GraphNodeId> all;

  for (const WeightedKernel& kernel : line) all.insert(all.end(), kernel.nodes.begin(), kernel.nodes.end());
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

CoreKernels cut_evenly(std::span<const WeightedKernel> line, int tiles, const HasRoom& has_room) {
  int64_t too_light = 0;
  int64_t enough = 0;
  for (const WeightedKernel& kernel : line) enough += kernel.weight;
  while (enough - too_light > 1) {
    const int64_t heaviest = std::midpoint(too_light, enough);
    (std::ssize(cut(line, heaviest, tiles, has_room)) <= tiles ? enough : too_light) = heaviest;
  }
  return cut(line, enough, tiles, has_room);
}

// Cuts each phase's line by itself, and gives each of its runs another core: one with the same pin, or else
// the one with the fewest kernels. Nothing if pins or statics do not allow that.
std::optional<CoreKernels> cut_by_phase(const Graph& graph, std::span<const WeightedKernel> line, int tiles,
                                        const HasRoom& has_room) {
  std::map<int, std::vector<WeightedKernel>> phases;
  for (const WeightedKernel& kernel : line) phases[kernel.phase].push_back(kernel);
  const auto is_pinned = [&](const std::vector<GraphNodeId>& nodes) {
    return std::ranges::any_of(nodes, [&](GraphNodeId node) { return graph.pin_of(node).has_value(); });
  };
  CoreKernels cores(tiles);
  for (const auto& [phase, kernels] : phases) {
    CoreKernels runs = cut_evenly(kernels, tiles, has_room);
    std::ranges::stable_partition(runs, is_pinned);
    std::vector<std::vector<GraphNodeId>*> idle;
    for (std::vector<GraphNodeId>& core : cores) idle.push_back(&core);
    std::ranges::stable_sort(idle, {}, [](const auto* core) { return core->size(); });
    for (const std::vector<GraphNodeId>& run : runs) {
      const auto core = std::ranges::find_if(idle, [&](const auto* nodes) {
        std::vector<GraphNodeId> both = *nodes;
        both.insert(both.end(), run.begin(), run.end());
        return !(is_pinned(run) && is_pinned(*nodes)) && (!has_room || has_room(both));
      });
      if (core == idle.end()) return std::nullopt;
      (*core)->insert((*core)->end(), run.begin(), run.end());
      idle.erase(core);
    }
  }
  std::erase(cores, std::vector<GraphNodeId>());
  return cores;
}

// Each phase lasts as long as its busiest core works.
int64_t duration_of(const CoreKernels& cores, std::span<const WeightedKernel> line) {
  std::map<GraphNodeId, CoreId> core_of;
  for (const CoreId core : cores.ids()) {
    for (const GraphNodeId node : cores[core]) core_of[node] = core;
  }
  std::map<std::pair<int, CoreId>, int64_t> loads;
  std::map<int, int64_t> longest;
  for (const WeightedKernel& kernel : line) {
    const int64_t load = loads[{kernel.phase, core_of[kernel.nodes[0]]}] += kernel.weight;
    longest[kernel.phase] = std::max(longest[kernel.phase], load);
  }
  int64_t total = 0;
  for (const auto& [phase, cycles] : longest) total += cycles;
  return total;
}

std::vector<WeightedKernel> line_up(const Plan& plan, const CountedCycles& counted) {
  const IdVector<CoreId, CoreWork> work = find_phases(plan, counted);
  IdVector<GraphNodeId, CoreId> waiting(plan.graph().nodes.size());
  for (const CoreId core : plan.cores.ids()) waiting[plan.cores[core][0]] = core;
  std::vector<WeightedKernel> line;
  for (const GraphNodeId node : chain_order(plan.graph())) {
    if (const CoreId core = waiting[node])
      line.push_back({plan.cores[core], work[core].cycles, plan.graph().pin_of(node), work[core].phase});
  }
  return line;
}

}  // namespace

void share_tiles(Plan& plan, int tiles, const Device& device, MemoryNeeds needs,
                 const CountedCycles& counted) {
  if (std::ssize(plan.cores) <= tiles) return;
  const Graph& graph = plan.graph();
  const std::vector<WeightedKernel> line = line_up(plan, counted);
  const TileLimits& limits = device.limits(TileKind::Compute);
  HasRoom has_room = bound_on_statics(graph, line, tiles, limits.memory_bytes, needs);
  if (std::ranges::any_of(needs, [](const KernelMemory& need) { return need.code_bytes > 0; })) {
    has_room = [&, holds_statics = has_room](std::span<const GraphNodeId> kernels) {
      return code_bytes(graph, kernels, needs) <= limits.program_bytes &&
             (!holds_statics || holds_statics(kernels));
    };
  }
  CoreKernels shared = cut_evenly(line, tiles, has_room);
  // One line keeps neighbours together, which saves streams, so phases must earn their place.
  if (std::optional<CoreKernels> by_phase = cut_by_phase(graph, line, tiles, has_room);
      by_phase && duration_of(*by_phase, line) < duration_of(shared, line) / 8 * 7) {
    shared = std::move(*by_phase);
  }
  const CoreKernels alone = std::exchange(plan.cores, std::move(shared));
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
