#include "placer/mapping.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "placer/passes/netlist_of_plan.h"
#include "placer/proofs.h"
#include "placer/tactics.h"
#include "support/format.h"
#include "support/log.h"
#include "support/system/interruption.h"

namespace tilewright {
namespace {

// Equal for netlists that would be laid out alike.
std::vector<int64_t> outline_of(const Netlist& netlist, int columns) {
  std::vector<int64_t> outline = {columns, std::ssize(netlist.nodes)};
  for (const NetlistFifo& fifo : netlist.fifos) outline.push_back(fifo.depth.least);
  for (const Net& net : netlist.nets) {
    outline.insert(outline.end(), {-1, net.slot_bytes, net.source.node.index, net.source.depth.least});
    for (const NetEnd& sink : net.sinks)
      outline.insert(outline.end(), {sink.node.index, sink.depth.least, sink.shared_depth.least});
  }
  return outline;
}

IdVector<GraphNodeId, Tile> tiles_of_nodes(const Mapping& mapping) {
  const Plan& plan = mapping.plan;
  IdVector<GraphNodeId, Tile> tiles(plan.graph().nodes.size());
  for (const CoreId core : plan.cores.ids()) {
    for (const GraphNodeId node : plan.cores[core]) tiles[node] = mapping.layout_of(core).tile;
  }
  // Backwards, so that a node of several FIFOs gets the tile of its first.
  for (size_t index = plan.fifos.size(); index-- > 0;) {
    const Tile tile = mapping.layout.nodes[mapping.netlist.fifos[NetlistFifoId(index)].node].tile;
    for (const GraphNodeId node : plan.fifos[FifoId(index)].nodes) tiles[node] = tile;
  }
  return tiles;
}

// How far an attempt's netlist is from the callgraph. The later ones explain a refusal better.
enum class Attempt {
  Remote,     // so far that its shortfall would only confuse
  NoNetlist,  // it failed before any layout
  Shared,     // the first with shared tiles or channels
  Plain,
};

struct AttemptFailure {
  MappingError error;
  bool lacks_streams = false;
};

// `failures` has the first of each kind of attempt.
[[noreturn]] void refuse(const std::map<Attempt, AttemptFailure>& failures) {
  const Attempt attempt = failures.rbegin()->first;
  const auto& [failure, lacks_streams] = failures.rbegin()->second;
  if (attempt == Attempt::NoNetlist) throw failure;
  Diagnostic diagnostic = failure.diagnostic();
  bool was_counted = failure.certainty() == Certainty::Proven;
  // Sharing mends only a lack of streams. The streams that are still lacking after it are the real need.
  const auto shared = failures.find(Attempt::Shared);
  if (attempt == Attempt::Plain && lacks_streams && shared != failures.end()) {
    const MappingError& remaining = shared->second.error;
    if (shared->second.lacks_streams) {
      diagnostic = remaining.diagnostic();
      was_counted = remaining.certainty() == Certainty::Proven;
    } else {
      diagnostic.notes.push_back("with shared channels, " + remaining.diagnostic().message);
    }
  }
  if (was_counted)
    diagnostic.notes.emplace_back(
        "no way to share tiles and channels was found; that none exists is not proven");
  throw MappingError(std::move(diagnostic), Certainty::NotFound);
}

class Mapper {
 public:
  Mapper(const Graph& graph, const MappingOptions& options, MemoryNeeds needs, const PassObserver& observe)
      : graph_(graph),
        options_(options),
        needs_(needs),
        observe_(observe),
        device_(Device::named(options.device)),
        widest_(options.columns.value_or(device_.columns)) {}

  Mapping run() && {
    check_columns(device_, widest_);
    check_pins(graph_, device_, widest_);
    traced_ = std::make_shared<const Schedule>(trace_order(graph_));
    observe_("trace_order", traced_.get());
    check_block_sizes(*traced_, device_, needs_);
    const auto kernels = static_cast<int>(std::ranges::count(graph_.nodes, NodeKind::Kernel, &Node::kind));
    const int cores = std::min(kernels, static_cast<int>(device_.tiles(TileKind::Compute, widest_).size()));

    // First, whatever gives each kernel its own tile and each flow its own channel.
    std::optional<Mapping> mapping;
    for (const bool lockstep : {false, true}) {
      if (mapping || kernels > cores) break;
      mapping = try_each_width({{.lockstep = lockstep}, {.lockstep = lockstep, .spare_fifo_channels = 1}});
    }
    if (!mapping) mapping = try_sharing(cores);
    if (!mapping) refuse(failures_);
    mapping->tiles = tiles_of_nodes(*mapping);
    observe_("lay_out", &*mapping);
    return std::move(*mapping);
  }

 private:
  // Searches that counting could not rule out. It bounds the time that a refusal takes.
  static constexpr int kMaxSearches = 24;

  // Everything of a Mapping but its layout; nothing if these tactics fail already.
  std::optional<Mapping> prepare(Tactics tactics) {
    check_interruption();
    const auto is_updated = [](const HostBuffer& buffer) {
      return buffer.bytes_read > 0 && buffer.bytes_written > 0;
    };
    if (tactics.lockstep && std::ranges::any_of(graph_.buffers, is_updated)) return std::nullopt;
    if (tactics.lockstep && !lockstep_) {
      lockstep_ = std::make_shared<const Schedule>(lockstep_order(*traced_));
      observe_("lockstep_order", lockstep_.get());
    }
    try {
      Mapping mapping{&device_, tactics.lockstep ? lockstep_ : traced_};
      const Plan& plan = mapping.plan =
          make_plan(*mapping.schedule, tactics, device_, widest_, needs_, observe_);
      mapping.host_streams = find_host_streams(plan);
      for (const CoreId core : plan.cores.ids()) {
        mapping.cores.push_back(find_core_data(plan, core, needs_));
      }
      mapping.netlist = netlist_of(plan, mapping.cores, device_);
      observe_("netlist_of", &mapping.netlist);
      return mapping;
    } catch (const HostOrderError& error) {
      if (!std::exchange(tactics.delays_writes, true)) return prepare(tactics);
      failures_.try_emplace(Attempt::NoNetlist, AttemptFailure{error});
    } catch (const MappingError& error) {
      failures_.try_emplace(Attempt::NoNetlist, AttemptFailure{error});
    }
    return std::nullopt;
  }

  std::optional<Mapping> try_each_width(const std::vector<Tactics>& variants) {
    std::vector<std::optional<Mapping>> prepared;
    for (int columns = options_.columns.value_or(1); columns <= widest_; ++columns) {
      for (size_t variant = 0; variant < variants.size(); ++variant) {
        if (variant == prepared.size()) prepared.push_back(prepare(variants[variant]));
        std::optional<Mapping>& mapping = prepared[variant];
        if (mapping && try_layout(*mapping, columns, Attempt::Plain)) return std::move(mapping);
      }
    }
    return std::nullopt;
  }

  // On all the columns allowed, with ever fewer and fuller cores, which need fewer channels.
  std::optional<Mapping> try_sharing(int cores) {
    searches_ = 0;
    Attempt attempt = Attempt::Shared;
    for (int fewer = 1;; fewer *= 2) {
      for (const Tactics& tactics : sharing_tactics(graph_, device_, cores)) {
        if (searches_ >= kMaxSearches) return std::nullopt;
        std::optional<Mapping> mapping = prepare(tactics);
        if (mapping && try_layout(*mapping, widest_, attempt)) {
          give_back_columns(*mapping, attempt);
          return mapping;
        }
        attempt = Attempt::Remote;
      }
      if (cores <= 1) return std::nullopt;
      cores -= std::min(fewer, (cores + 2) / 3);
    }
  }

  void give_back_columns(Mapping& mapping, Attempt attempt) {
    for (int columns = options_.columns.value_or(1); columns < widest_; ++columns) {
      if (try_layout(mapping, columns, attempt)) return;
    }
  }

  // Sets the mapping's layout, if one is found.
  bool try_layout(Mapping& mapping, int columns, Attempt attempt) {
    if (!tried_.insert(outline_of(mapping.netlist, columns)).second) return false;
    try {
      if (!count_shortfall(mapping.netlist, device_, columns)) ++searches_;
      LayoutOptions search{columns, options_.seed};
      // There are many such variants, and the next may well be easier.
      if (attempt == Attempt::Remote) search.effort = 1;
      mapping.layout = lay_out(mapping.netlist, device_, search);
      return true;
    } catch (const LayoutError& error) {
      log(LogLevel::Debug,
          format("no fit in {}: {}", counted(columns, "column"), error.diagnostic().message));
      const bool lacks_streams =
          error.reason() == LayoutFailure::DmaChannels || error.reason() == LayoutFailure::SwitchPorts;
      if (columns == widest_) failures_.try_emplace(attempt, AttemptFailure{error, lacks_streams});
      return false;
    }
  }

  const Graph& graph_;
  const MappingOptions& options_;
  MemoryNeeds needs_;
  const PassObserver& observe_;
  const Device& device_;
  int widest_;
  std::shared_ptr<const Schedule> traced_;
  std::shared_ptr<const Schedule> lockstep_;
  std::set<std::vector<int64_t>> tried_;
  int searches_ = 0;
  std::map<Attempt, AttemptFailure> failures_;
};

}  // namespace

Mapping map(const Graph& graph, const MappingOptions& options, MemoryNeeds needs,
            const PassObserver& observe) {
  return Mapper(graph, options, needs, observe).run();
}

}  // namespace tilewright
