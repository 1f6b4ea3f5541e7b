#include "placer/mapping.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "placer/lowering/lowering.h"
#include "placer/passes/netlist_of_plan.h"
#include "placer/proofs.h"
#include "placer/tactics.h"
#include "support/arithmetic.h"
#include "support/format.h"
#include "support/log.h"
#include "support/system/interruption.h"

namespace tilewright {
namespace {

// Equal for netlists that would be laid out alike.
std::vector<int64_t> outline_of(const Netlist& netlist, int columns) {
  std::vector<int64_t> outline = {columns, std::ssize(netlist.nodes), netlist.may_use_packets};
  for (const NetlistNode& node : netlist.nodes) {
    for (const Reservation& reservation : node.reservations) outline.push_back(reservation.bytes);
  }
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
  for (const StoreId store : mapping.schedule->storage.stores.ids()) {
    for (const GraphNodeId node : mapping.schedule->storage.stores[store].nodes)
      tiles[node] = mapping.places_of(store)[0].tile;
  }
  // Backwards, so that a node of several FIFOs gets the tile of its first.
  for (size_t index = plan.fifos.size(); index-- > 0;) {
    const Tile tile = mapping.layout.nodes[mapping.netlist.fifos[NetlistFifoId(index)].node].tile;
    for (const GraphNodeId node : plan.fifos[FifoId(index)].nodes) tiles[node] = tile;
  }
  return tiles;
}

// Of two lowerings of one schedule.
bool are_alike(const Schedule& first, const Schedule& second) {
  const auto outline = [](const Schedule& schedule) {
    return std::tuple(schedule.graph->buffers.size(), schedule.storage.stores.size(),
                      schedule.storage.private_bytes, schedule.storage.filler);
  };
  return outline(first) == outline(second) && first.values == second.values;
}

int count_cores(const Schedule& schedule) {
  const Graph& graph = *schedule.graph;
  std::set<CoreKey> cores;
  for (const GraphNodeId node : graph.nodes.ids()) {
    if (graph.runs_on_core(node) && graph.nodes[node].firings > 0) cores.insert(graph.core_key(node));
  }
  return static_cast<int>(cores.size());
}

void check_code(const Plan& plan, CoreId core, const Device& device, MemoryNeeds needs) {
  const int64_t bytes = code_bytes(plan.graph(), plan.cores[core], needs);
  const int64_t room = device.limits(TileKind::Compute).program_bytes;
  if (bytes <= room) return;
  const Node& first = plan.graph().nodes[plan.cores[core][0]];
  throw MappingError(
      {.id = "program-size",
       .message = format("the kernels on the tile of '{}' have about {} of code; a core holds {}", first.name,
                         counted(bytes, "byte"), grouped(room)),
       .where = plan.graph().lines[first.line],
       .hint = "unroll less, or pin fewer kernels to one tile"},
      Certainty::NotFound);
}

int64_t bytes_read(const Plan& plan) {
  int64_t bytes = 0;
  for (const Flow& flow : plan.flows) bytes += flow.source.site == Site::Host ? bytes_moved(plan, flow) : 0;
  return bytes;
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

// A lowered schedule, and the plans that have been made of it.
struct Lowered {
  std::shared_ptr<const Schedule> schedule;  // null if it could not be lowered
  int kernels = 0;                           // that need not share a core
  std::map<std::tuple<int, int, bool, bool>, std::optional<Plan>>
      plans;  // by the tactics that make_plan reads
};

// How results are stored, and whether blocks are re-laid.
struct Approach {
  LoweringOptions lowering;
  bool relays_layouts = false;
};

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
    traced_ = trace_order(graph_);
    observe_("trace_order", &traced_);
    check_block_sizes(traced_, device_, needs_);
    tiles_ = static_cast<int>(device_.tiles(TileKind::Compute, widest_).size());

    const Approach modest{{.is_thorough = false}};
    std::optional<Mapping> mapping = graph_.operators.empty() ? try_all_cores({{}, true}) : try_overlay();
    const auto is_operator = [&](const Node& node) { return graph_.operator_at(node.line) != nullptr; };
    if (!mapping && !graph_.operators.empty() && std::ranges::all_of(graph_.nodes, is_operator))
      refuse(failures_);
    if (!mapping) mapping = try_all_cores(modest);
    // A depth that the user has pinned is no reason to send everything through memory.
    if (!mapping && failures_.size() == 1 &&
        failures_.begin()->second.error.diagnostic().id == "depth-too-small")
      refuse(failures_);
    if (!mapping && options_.allows_packets && graph_.run_time.empty()) mapping = try_packets();
    for (const int quarters : {4, 0}) {
      if (!mapping) mapping = try_all_cores({{Spill::Backlogs, quarters, false}});
    }
    const bool is_cramped = !mapping;
    if (!mapping) mapping = try_fewer_cores(modest, tiles_ - 1);
    if (!mapping) mapping = try_through_memory();
    if (!mapping) refuse(failures_);
    mapping->is_cramped = is_cramped;
    mapping->tiles = tiles_of_nodes(*mapping);
    observe_("lay_out", &*mapping);
    return std::move(*mapping);
  }

 private:
  // Searches that counting could not rule out, for each way of going about it. They bound the time that a
  // hard graph takes.
  static constexpr int kMaxSearches = 4;
  static constexpr int kMaxCrampedSearches = 8;

  Lowered& lowered(bool lockstep, const LoweringOptions& options) {
    const auto [found, is_new] = lowerings_.try_emplace({lockstep, options});
    if (!is_new) return *found->second;
    found->second = std::make_shared<Lowered>();
    if (lockstep && !lockstep_) {
      lockstep_ = lockstep_order(traced_);
      observe_("lockstep_order", &*lockstep_);
    }
    if (lockstep && std::ranges::is_sorted(lockstep_->steps, {}, &ScheduledStep::traced_at))
      return *found->second;
    try {
      auto schedule =
          std::make_shared<const Schedule>(lower(lockstep ? *lockstep_ : traced_, options, device_, widest_));
      // Options that changed nothing need not be tried.
      for (const auto& [key, other] : lowerings_) {
        if (key.first == lockstep && other->schedule && are_alike(*other->schedule, *schedule))
          return *(found->second = other);
      }
      observe_("lower", schedule.get());
      *found->second = {schedule, count_cores(*schedule)};
    } catch (const MappingError& error) {
      failures_.try_emplace(Attempt::NoNetlist, AttemptFailure{error});
    }
    return *found->second;
  }

  const Plan* plan_of(Lowered& lowered, const Tactics& tactics) {
    const auto [found, is_new] =
        lowered.plans.try_emplace({std::min(tactics.cores, lowered.kernels), tactics.broadcast_slack,
                                   tactics.relays, tactics.delays_writes});
    try {
      if (is_new && lowered.schedule)
        found->second =
            make_plan(*lowered.schedule, tactics, device_, needs_, options_.counted_cycles, observe_);
    } catch (const MappingError& error) {
      failures_.try_emplace(Attempt::NoNetlist, AttemptFailure{error});
    }
    return found->second ? &*found->second : nullptr;
  }

  // Everything of a Mapping but its layout; nothing if these tactics fail already.
  std::optional<Mapping> prepare(Lowered& lowered, Tactics tactics) {
    check_interruption();
    const Plan* first = plan_of(lowered, tactics);
    if (first == nullptr) return std::nullopt;
    try {
      Mapping mapping{&device_, lowered.schedule, fit_channels(*first, tactics, device_, widest_, observe_)};
      for (const CoreId core : mapping.plan.cores.ids()) {
        check_code(mapping.plan, core, device_, needs_);
        mapping.cores.push_back(find_core_data(mapping.plan, core, needs_));
      }
      mapping.netlist = netlist_of(mapping.plan, mapping.cores, device_);
      observe_("netlist_of", &mapping.netlist);
      mapping.host_streams = find_host_streams(mapping.plan, device_);
      return mapping;
    } catch (const HostOrderError& error) {
      if (!std::exchange(tactics.delays_writes, true)) return prepare(lowered, tactics);
      failures_.try_emplace(Attempt::NoNetlist, AttemptFailure{error});
    } catch (const MappingError& error) {
      failures_.try_emplace(Attempt::NoNetlist, AttemptFailure{error});
    }
    return std::nullopt;
  }

  std::optional<Mapping> try_all_cores(const Approach& approach) {
    const Attempt plain = std::exchange(has_tried_, true) ? Attempt::Remote : Attempt::Plain;
    // First, whatever gives each kernel its own tile and each flow its own channel.
    for (const bool lockstep : {false, true}) {
      Lowered& order = lowered(lockstep, approach.lowering);
      if (!order.schedule || order.kernels > tiles_) continue;
      if (std::optional<Mapping> mapping = try_each_width(order, approach, plain)) return mapping;
    }
    searches_left_ = kMaxSearches;
    return try_sharing(approach, tiles_, plain == Attempt::Plain ? Attempt::Shared : Attempt::Remote);
  }

  // Operators have chosen their blocks and their order, and their streams take the memory tiles' channels.
  std::optional<Mapping> try_overlay() {
    Lowered& order = lowered(false, {Spill::Necessary, 0, false});
    for (const int spare : {0, 1}) {
      const Tactics tactics{.cores = tiles_,
                            .spare_fifo_channels = spare,
                            .core_channels = device_.limits(TileKind::Compute).channels,
                            .shares_host_channels = true,
                            .relays_layouts = false};
      std::optional<Mapping> mapping = prepare(order, tactics);
      for (int columns = options_.columns.value_or(1); mapping && columns <= widest_; ++columns) {
        if (try_layout(*mapping, columns, Attempt::Shared)) return mapping;
      }
    }
    return std::nullopt;
  }

  std::optional<Mapping> try_each_width(Lowered& order, const Approach& approach, Attempt attempt) {
    std::vector<std::optional<Mapping>> prepared;
    for (int columns = options_.columns.value_or(1); columns <= widest_; ++columns) {
      // One spare channel lets a split and a concat share a memory tile.
      for (const int spare : {0, 1}) {
        if (spare == std::ssize(prepared)) {
          const bool is_new = spare == 0 || !prepared[0] || has_wide_fifo(prepared[0]->netlist);
          prepared.push_back(is_new ? prepare(order, {.spare_fifo_channels = spare,
                                                      .relays_layouts = approach.relays_layouts})
                                    : std::nullopt);
        }
        std::optional<Mapping>& mapping = prepared[spare];
        if (mapping && try_layout(*mapping, columns, attempt)) return std::move(mapping);
      }
    }
    return std::nullopt;
  }

  bool has_wide_fifo(const Netlist& netlist) const {
    return std::ranges::any_of(netlist.fifos, [&](const NetlistFifo& fifo) {
      return std::ssize(fifo.lane_bytes) >= device_.limits(TileKind::Memory).channels;
    });
  }

  // On all the columns allowed. The order that lets more reads be broadcast comes first.
  std::optional<Mapping> try_sharing(const Approach& approach, int cores, Attempt attempt) {
    std::array orders = {&lowered(false, approach.lowering), &lowered(true, approach.lowering)};
    const Plan* traced = plan_of(*orders[0], {.cores = cores});
    const Plan* lockstep = plan_of(*orders[1], {.cores = cores});
    if (traced != nullptr && lockstep != nullptr && bytes_read(*lockstep) < bytes_read(*traced))
      std::ranges::reverse(orders);
    for (Lowered* order : orders) {
      for (Tactics tactics : sharing_tactics(device_, cores, cores < order->kernels)) {
        if (searches_left_ <= 0) return std::nullopt;
        tactics.relays_layouts = approach.relays_layouts;
        std::optional<Mapping> mapping = prepare(*order, tactics);
        if (mapping && try_layout(*mapping, widest_, attempt)) {
          give_back_columns(*mapping, attempt);
          return mapping;
        }
        attempt = Attempt::Remote;
      }
    }
    return std::nullopt;
  }

  std::optional<Mapping> try_packets() {
    if (!short_of_links_) return std::nullopt;
    short_of_links_->netlist.may_use_packets = true;
    Mapping mapping = std::move(*short_of_links_);
    return try_layout(mapping, widest_, Attempt::Remote) ? std::optional(std::move(mapping)) : std::nullopt;
  }

  // Ever fewer and fuller cores need fewer channels.
  std::optional<Mapping> try_fewer_cores(const Approach& approach, int most) {
    searches_left_ = kMaxCrampedSearches;
    int cores = std::min(
        most, lowered(false, approach.lowering).kernels - (approach.lowering.spill == Spill::All ? 0 : 1));
    for (int fewer = 2; cores >= 1 && searches_left_ > 0; fewer *= 2) {
      if (std::optional<Mapping> mapping = try_sharing(approach, cores, Attempt::Remote)) return mapping;
      cores -= std::min(fewer, (cores + 2) / 3);
    }
    return std::nullopt;
  }

  // Each core then needs only a channel from the host and one to it, and copies need one more.
  std::optional<Mapping> try_through_memory() {
    const Approach approach{{Spill::All, 0, false}};
    const int channels = widest_ * device_.limits(TileKind::Interface).channels;
    Lowered& order = lowered(false, approach.lowering);
    for (int cores = std::max(channels - 1, 1); cores >= 1; cores /= 2) {
      for (const int core_channels : {1, 2}) {
        std::optional<Mapping> mapping = prepare(order, {.cores = cores,
                                                         .broadcast_slack = -1,
                                                         .relays = false,
                                                         .core_channels = core_channels,
                                                         .shares_host_channels = true,
                                                         .relays_layouts = false});
        if (!mapping || !try_layout(*mapping, widest_, Attempt::Remote)) continue;
        give_back_columns(*mapping, Attempt::Remote);
        return mapping;
      }
    }
    return std::nullopt;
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
      if (!count_shortfall(mapping.netlist, device_, columns)) --searches_left_;
      LayoutOptions search{columns, options_.seed};
      // There are many such variants, and the next may well be easier.
      if (attempt == Attempt::Remote) search.effort = 1;
      mapping.layout = lay_out(mapping.netlist, device_, search);
      return true;
    } catch (const LayoutError& error) {
      log(LogLevel::Debug,
          format("no fit in {}: {}", counted(columns, "column"), error.diagnostic().message));
      if (columns < widest_) return false;
      const bool lacks_links = error.reason() == LayoutFailure::SwitchPorts;
      if (lacks_links && !short_of_links_) short_of_links_ = mapping;
      failures_.try_emplace(
          attempt, AttemptFailure{error, lacks_links || error.reason() == LayoutFailure::DmaChannels});
      return false;
    }
  }

  const Graph& graph_;
  const MappingOptions& options_;
  MemoryNeeds needs_;
  const PassObserver& observe_;
  const Device& device_;
  int widest_;
  int tiles_ = 0;
  Schedule traced_;
  std::optional<Schedule> lockstep_;
  std::map<std::pair<bool, LoweringOptions>, std::shared_ptr<Lowered>> lowerings_;
  std::set<std::vector<int64_t>> tried_;
  bool has_tried_ = false;
  int searches_left_ = 0;
  std::optional<Mapping> short_of_links_;  // the first attempt that was
  std::map<Attempt, AttemptFailure> failures_;
};

}  // namespace

std::vector<Location> Mapping::places_of(StoreId store) const {
  const auto tiles_of = [&](int index) {
    return divide_up(schedule->storage.stores[StoreId(index)].bytes,
                     device->limits(TileKind::Memory).memory_bytes);
  };
  int64_t node = std::ssize(plan.cores) + std::ssize(plan.fifos);
  for (int earlier = 0; earlier < store.index; ++earlier) node += tiles_of(earlier);
  std::vector<Location> places;
  places.reserve(tiles_of(store.index));
  for (int64_t part = 0; part < tiles_of(store.index); ++part)
    places.push_back(layout.nodes[NetlistNodeId(node + part)].reservations[0]);
  return places;
}

Mapping map(const Graph& graph, const MappingOptions& options, MemoryNeeds needs,
            const PassObserver& observe) {
  return Mapper(graph, options, needs, observe).run();
}

}  // namespace tilewright
