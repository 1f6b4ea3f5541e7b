#include "placer/layout/allocator.h"

#include <algorithm>

#include "support/arithmetic.h"

namespace tilewright::layout {
namespace {

// Left after each buffer where there is room, so that a checked run can catch an overrun.
constexpr int64_t kWidestGap = 256;
// A gap ends on a multiple of this, so that the next buffer starts a cache line of the simulator's host.
constexpr int64_t kRegisterBytes = 64;

}  // namespace

Allocator::Allocator(const TileGrid& grid, const Claims& claims, const Placement& placement)
    : grid_(grid),
      claims_(claims),
      placement_(placement),
      ledger_(grid, claims),
      placed_(claims.all(placement)),
      depths_(claims.ends().size() + claims.netlist().fifos.size()),
      channel_claims_(claims.ends().size(), -1),
      pools_(claims.ends().size()) {
  for (int i = 0; i < placed_.size(); ++i) {
    const auto& [tile, claim] = placed_[i];
    ledger_.book(tile, claim.demand(), 1);
    if (claim.channel) channel_claims_[claim.end] = i;
  }
  ensure(ledger_.cost().violation == 0, "the allocator is given what fits");
  deepen_rings();
  choose_pools();
  list_streams();
}

// One slot at a time and the shallowest first, since a second slot gains more than a third.
void Allocator::deepen_rings() {
  std::vector<std::vector<PlacedClaim*>> rings(depths_.size());
  int deepest = 0;
  for (PlacedClaim& placed : placed_) {
    if (placed.claim.ring < 0) continue;
    rings[placed.claim.ring].push_back(&placed);
    depths_[placed.claim.ring] = placed.claim.depth.least;
    if (placed.claim.depth.least < placed.claim.depth.wanted)
      deepest = std::max(deepest, placed.claim.depth.wanted);
  }
  const auto set_depth = [&](int ring, int depth) {
    depths_[ring] = depth;
    for (PlacedClaim* placed : rings[ring]) {
      ledger_.book(placed->tile, placed->claim.demand(), -1);
      placed->claim.depth.least = depth;
      ledger_.book(placed->tile, placed->claim.demand(), 1);
    }
  };
  for (int depth = 1; depth < deepest; ++depth) {
    for (int ring = 0; ring < rings.size(); ++ring) {
      if (depths_[ring] != depth || depth >= rings[ring].front()->claim.depth.wanted) continue;
      set_depth(ring, depth + 1);
      if (ledger_.cost().violation > 0) set_depth(ring, depth);
    }
  }
}

// Where one pool could hold all of a tile's descriptors, the router may take any channel.
void Allocator::choose_pools() {
  for (int tile = 0; tile < grid_.size(); ++tile) {
    const TileLimits& limits = grid_.device().limits(grid_.kind(tile));
    if (ledger_.use(tile).descriptors * limits.descriptor_pools <= limits.descriptors) continue;
    ensure(try_pools(tile, true) || try_pools(tile, false), "the ledger has checked the descriptor pools");
  }
}

// A switch can join a tile's DMA to itself only between channels of the same number. With `pairs_loops`, the
// two ends of such a stream get the same pool, so that it need not leave the tile.
bool Allocator::try_pools(int tile, bool pairs_loops) {
  std::vector<Demand> groups;
  std::vector<std::pair<int, size_t>> members;  // an end, and its group
  for (const NetId net : claims_.netlist().nets.ids()) {
    const int source = claims_.source_of(net);
    bool joins_source = false;
    for (int end = source; end < claims_.end_of(net); ++end) {
      if (placement_.homes[end] != tile) continue;
      if (!joins_source) groups.emplace_back();
      groups.back().add(placed_[channel_claims_[end]].claim.demand());
      members.emplace_back(end, groups.size() - 1);
      joins_source = pairs_loops && end == source;
    }
  }
  const auto pools = assign_pools(groups, grid_.device().limits(grid_.kind(tile)));
  if (!pools) return false;
  for (const auto& [end, group] : members) pools_[end] = (*pools)[group];
  return true;
}

void Allocator::list_streams() {
  for (const NetId net : claims_.netlist().nets.ids()) {
    const Net& described = claims_.netlist().nets[net];
    const auto terminal = [&](int end) {
      const int sink = end - claims_.source_of(net) - 1;
      return RouteTerminal{placement_.homes[end], pools_[end],
                           (sink < 0 ? described.source : described.sinks[sink]).reaches_neighbours};
    };
    RouteRequest stream{.net = net, .source = terminal(claims_.source_of(net))};
    for (int end = claims_.source_of(net) + 1; end < claims_.end_of(net); ++end) {
      if (placement_.homes[end] != kShared) stream.sinks.push_back(terminal(end));
    }
    if (stream.sinks.empty()) continue;
    // A packet holds its links until it ends, and a task of the host's may be the whole call.
    const bool sends_objects = described.source.fifo || claims_.ends()[claims_.source_of(net)].at_core;
    stream.may_share = claims_.netlist().may_use_packets && stream.sinks.size() == 1 && sends_objects;
    streams_.push_back(std::move(stream));
  }
}

void Allocator::start_allocations() {
  std::vector<int64_t> buffers(grid_.size());
  for (const auto& [tile, claim] : placed_) {
    if (claim.slot_bytes > 0) buffers[tile] += claim.depth.least;
  }
  for (const NetlistFifoId fifo : claims_.netlist().fifos.ids()) {
    const NetlistFifo& described = claims_.netlist().fifos[fifo];
    buffers[placement_.tiles[described.node]] +=
        (std::ssize(described.lane_bytes) - 1) * depths_[claims_.fifo_ring(fifo)];
  }
  const int64_t alignment = grid_.device().vector_alignment;
  for (int tile = 0; tile < grid_.size(); ++tile) {
    const TileLimits& limits = grid_.device().limits(grid_.kind(tile));
    const int64_t spare = limits.memory_bytes - ledger_.use(tile).bytes;
    const int64_t even_gap = spare / std::max<int64_t>(buffers[tile], 1) / alignment * alignment;
    allocations_.push_back({.spare_bytes = spare,
                            .gap_bytes = std::clamp(even_gap, alignment, kWidestGap),
                            .descriptors = std::vector<int>(limits.descriptor_pools)});
  }
}

uint32_t Allocator::take_bytes(int tile, int64_t bytes) {
  TileAllocation& allocation = allocations_[tile];
  const int64_t address = allocation.address;
  const int64_t end = address + round_up(bytes, grid_.device().vector_alignment);
  int64_t gap = bytes == 0 ? 0 : std::min(allocation.gap_bytes, allocation.spare_bytes);
  if (gap >= kRegisterBytes) gap -= (end + gap) % kRegisterBytes;
  allocation.spare_bytes -= gap;
  allocation.address = end + gap;
  return static_cast<uint32_t>(address);
}

LockPair Allocator::take_locks(int tile) {
  const int first = allocations_[tile].locks;
  allocations_[tile].locks += 2;
  return {first, first + 1};
}

RingId Allocator::take_ring(int tile, int64_t slot_bytes, int depth) {
  Ring ring{.tile = grid_.tile(tile), .slot_bytes = slot_bytes};
  for (int slot = 0; slot < depth; ++slot) ring.slots.push_back(take_bytes(tile, slot_bytes));
  return layout_.rings.add(std::move(ring));
}

ChannelUse Allocator::take_channel(int end, int number) {
  const auto& [tile, claim] = placed_[channel_claims_[end]];
  const TileLimits& limits = grid_.device().limits(grid_.kind(tile));
  const int pool = number % limits.descriptor_pools;
  const int first_of_pool = pool * (limits.descriptors / limits.descriptor_pools);
  ChannelUse use{.channel = {grid_.tile(tile), *claim.channel, number}};
  for (int i = 0; i < claim.demand().descriptors; ++i) {
    use.descriptors.push_back(first_of_pool + allocations_[tile].descriptors[pool]++);
  }
  return use;
}

// Stacks must be at address 0, so the floating reservations come after all the others.
void Allocator::allocate_nodes() {
  const auto& nodes = claims_.netlist().nodes;
  for (const NetlistNodeId node : nodes.ids()) {
    const int tile = placement_.tiles[node];
    NodeLayout& result = layout_.nodes.emplace_back(NodeLayout{.tile = grid_.tile(tile)});
    for (int position = 0; position < nodes[node].reservations.size(); ++position) {
      Location& location = result.reservations.emplace_back(Location{.tile = result.tile});
      if (is_floating(nodes[node], position)) continue;
      location.address = take_bytes(tile, nodes[node].reservations[position].bytes);
    }
    for (int i = 0; i < nodes[node].locks; ++i) result.locks.push_back(allocations_[tile].locks++);
  }
  for (int i = 0; i < claims_.floating().size(); ++i) {
    const FloatingReservation& floating = claims_.floating()[i];
    const int tile = placement_.homes[claims_.ends().size() + i];
    layout_.nodes[floating.node].reservations[floating.position] = {
        grid_.tile(tile), take_bytes(tile, floating.claim.object_bytes)};
  }
}

void Allocator::allocate_fifos() {
  for (const NetlistFifoId fifo : claims_.netlist().fifos.ids()) {
    const NetlistFifo& described = claims_.netlist().fifos[fifo];
    const int tile = placement_.tiles[described.node];
    std::vector<LaneLayout>& lanes = layout_.fifos.emplace_back();
    for (const int64_t bytes : described.lane_bytes) {
      lanes.push_back({take_ring(tile, bytes, depths_[claims_.fifo_ring(fifo)]), take_locks(tile)});
    }
  }
}

void Allocator::allocate_rings(NetId net) {
  const int64_t slot_bytes = claims_.netlist().nets[net].slot_bytes;
  const int source = claims_.source_of(net);
  NetLayout& result = layout_.nets.emplace_back();
  for (int end = source; end < claims_.end_of(net); ++end) {
    EndLayout& served = end == source ? result.source : result.sinks.emplace_back();
    if (!claims_.ends()[end].at_core) continue;
    const int home = placement_.homes[end];
    if (home == kShared) {
      served.ring = result.source.ring;
      if (!claims_.ends()[end].loops_back) served.locks = take_locks(placement_.homes[source]);
    } else {
      served.ring = take_ring(home, slot_bytes, depths_[Claims::end_ring(end)]);
      if (channel_claims_[end] >= 0) served.locks = take_locks(home);
    }
  }
}

Layout Allocator::finish(const std::vector<RoutedStream>& routes) {
  layout_.columns = grid_.columns();
  start_allocations();
  allocate_nodes();
  allocate_fifos();
  for (const NetId net : claims_.netlist().nets.ids()) allocate_rings(net);
  for (int stream = 0; stream < routes.size(); ++stream) {
    const int source = claims_.source_of(streams_[stream].net);
    NetLayout& result = layout_.nets[streams_[stream].net];
    auto number = routes[stream].channels.begin();
    result.source.channel = take_channel(source, *number++);
    for (int sink = 0; sink < result.sinks.size(); ++sink) {
      const int end = source + 1 + sink;
      if (channel_claims_[end] >= 0) result.sinks[sink].channel = take_channel(end, *number++);
    }
    result.route = routes[stream].connections;
    result.packet_id = routes[stream].packet_id;
    layout_.stream_hops += routes[stream].hops;
  }
  for (int tile = 0; tile < grid_.size(); ++tile) {
    const Demand& use = ledger_.use(tile);
    if (use == Demand{}) continue;
    layout_.use.push_back(
        {grid_.tile(tile), use.bytes, use.inputs, use.outputs, static_cast<int>(use.descriptors), use.locks});
  }
  return std::move(layout_);
}

}  // namespace tilewright::layout
