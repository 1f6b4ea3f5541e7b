#include "placer/layout/model/claims.h"

#include <algorithm>

#include "support/arithmetic.h"

namespace tilewright::layout {
namespace {

constexpr int kLocksPerPair = 2;

// Lowers the wanted depth to what an empty tile could give. The search would otherwise pay for a depth that
// no placement can reach.
Depth capped(Depth depth, int64_t supply, int64_t per_slot) {
  const int64_t most = supply / std::max<int64_t>(per_slot, 1);
  return {depth.least,
          static_cast<int>(std::max<int64_t>(depth.least, std::min<int64_t>(depth.wanted, most)))};
}

Depth capped(Depth depth, const TileLimits& limits, int64_t slot_bytes) {
  ensure(depth.least >= 1, "a ring has a slot");
  return capped(capped(depth, limits.max_lock_value, 1), limits.memory_bytes, slot_bytes);
}

}  // namespace

int64_t descriptors_to_cover(int64_t bytes, const TileLimits& limits) {
  return divide_up(bytes, limits.max_length_words * kWordBytes);
}

Claims::Claims(const Netlist& netlist, const Device& device)
    : netlist_(netlist),
      device_(device),
      of_nodes_(netlist.nodes.size()),
      fifo_channels_(netlist.fifos.size()) {
  for (const NetlistNodeId node : netlist.nodes.ids()) add_node(node);
  first_ends_.push_back(0);
  for (const NetId net : netlist.nets.ids()) add_net(net);
  for (const NetlistFifoId fifo : netlist.fifos.ids()) add_fifo(fifo);
}

void Claims::add_node(NetlistNodeId node) {
  const NetlistNode& described = netlist_.nodes[node];
  for (int position = 0; position < described.reservations.size(); ++position) {
    const Reservation& reservation = described.reservations[position];
    const Claim claim{.name = &reservation.name,
                      .where = &described.where,
                      .slot_bytes = round_up(reservation.bytes, device_.vector_alignment),
                      .object_bytes = reservation.bytes,
                      .is_reservation = true};
    if (is_floating(described, position)) {
      floating_.push_back({node, position, claim});
    } else {
      of_nodes_[node].push_back(claim);
    }
  }
  if (described.locks > 0) {
    of_nodes_[node].push_back({.name = &described.name, .where = &described.where, .locks = described.locks});
  }
}

EndClaim Claims::end_at_core(const Net& net, const NetEnd& end, Direction direction) const {
  const TileLimits& limits = device_.limits(TileKind::Compute);
  const int number = static_cast<int>(ends_.size());
  const int64_t slot_bytes = round_up(net.slot_bytes, device_.vector_alignment);
  const bool too_long = descriptors_to_cover(net.slot_bytes, limits) > end.descriptors_per_slot;
  return {.node = end.node,
          .at_core = true,
          .loops_back = direction == Direction::ToMemory && end.node == net.source.node,
          .streamed = {.name = &end.name,
                       .where = &net.where,
                       .ring = end_ring(number),
                       .depth = capped(capped(end.depth, limits, slot_bytes), limits.descriptors,
                                       end.descriptors_per_slot),
                       .slot_bytes = slot_bytes,
                       .object_bytes = net.slot_bytes,
                       .descriptors_per_slot = end.descriptors_per_slot,
                       .channel = direction,
                       .end = number,
                       .locks = kLocksPerPair,
                       .overflow = too_long ? FieldOverflow::DescriptorLength : FieldOverflow::None},
          .shared_depth = capped(end.shared_depth, limits, slot_bytes)};
}

void Claims::add_net(NetId net) {
  const Net& described = netlist_.nets[net];
  ensure(!described.sinks.empty(), "a net has a sink");
  const auto add_end = [&](const NetEnd& end, Direction direction) {
    const TileKind kind = netlist_.nodes.at(end.node).kind;
    if (kind == TileKind::Compute) {
      ends_.push_back(end_at_core(described, end, direction));
      return;
    }
    Claim channel{.name = &end.name,
                  .where = &described.where,
                  .descriptors_per_slot = end.descriptors_per_slot,
                  .channel = direction,
                  .end = static_cast<int>(ends_.size()),
                  .traffic = described.traffic};
    if (!end.fifo) {
      channel.descriptors_per_slot = device_.limits(kind).queue_depth;
      of_nodes_[end.node].push_back(channel);
    } else {
      ensure(netlist_.fifos.at(end.fifo).node == end.node,
             "an end at a memory node names one of that node's fifos");
      fifo_channels_[end.fifo].push_back(channel);
    }
    ends_.push_back({.node = end.node});
  };
  add_end(described.source, Direction::ToStream);
  for (const NetEnd& sink : described.sinks) add_end(sink, Direction::ToMemory);
  first_ends_.push_back(static_cast<int>(ends_.size()));
}

void Claims::add_fifo(NetlistFifoId fifo) {
  const NetlistFifo& described = netlist_.fifos[fifo];
  const TileLimits& limits = device_.limits(TileKind::Memory);
  Claim rings{.name = &described.name,
              .where = &netlist_.nodes.at(described.node).where,
              .ring = fifo_ring(fifo),
              .locks = kLocksPerPair * static_cast<int>(described.lane_bytes.size())};
  int64_t covering = 0;
  for (const int64_t bytes : described.lane_bytes) {
    rings.slot_bytes += round_up(bytes, device_.vector_alignment);
    rings.object_bytes = std::max(rings.object_bytes, bytes);
    covering += descriptors_to_cover(bytes, limits);
  }
  rings.depth = capped(described.depth, limits, rings.slot_bytes);

  int64_t writing = 0;
  int64_t reading = 0;
  for (const Claim& channel : fifo_channels_[fifo]) {
    (channel.channel == Direction::ToMemory ? writing : reading) += channel.descriptors_per_slot;
    rings.depth =
        capped(rings.depth, limits.descriptors / limits.descriptor_pools, channel.descriptors_per_slot);
  }
  rings.depth = capped(rings.depth, limits.descriptors, writing + reading);
  const auto falls_short = [&](int64_t descriptors) { return descriptors > 0 && descriptors < covering; };
  if (descriptors_to_cover(rings.object_bytes, limits) > 1 &&
      (falls_short(writing) || falls_short(reading))) {
    rings.overflow = FieldOverflow::DescriptorLength;
  }
  if (rings.depth.least > limits.max_lock_value) rings.overflow = FieldOverflow::LockValue;

  std::vector<Claim>& claims = of_nodes_[described.node];
  claims.push_back(rings);
  for (Claim channel : fifo_channels_[fifo]) {
    channel.ring = rings.ring;
    channel.depth = rings.depth;
    claims.push_back(channel);
  }
}

Claim Claims::source_ring(NetId net, std::span<const int> homes) const {
  Claim ring = ends_[source_of(net)].streamed;
  Depth shared{1, 1};
  int readers = 0;
  bool streamed = false;
  for (int sink = source_of(net) + 1; sink < end_of(net); ++sink) {
    streamed |= homes[sink] >= 0;
    if (homes[sink] != kShared) continue;
    const EndClaim& end = ends_[sink];
    shared = {std::max(shared.least, end.shared_depth.least),
              std::max(shared.wanted, end.shared_depth.wanted)};
    if (!end.loops_back) ++readers;
  }
  if (streamed) {
    ring.depth = {std::max(ring.depth.least, shared.least), std::max(ring.depth.wanted, shared.wanted)};
  } else {
    ring.depth = shared;
    ring.descriptors_per_slot = 0;
    ring.channel.reset();
    ring.locks = 0;
    ring.overflow = FieldOverflow::None;
  }
  ring.locks += kLocksPerPair * readers;
  if (ring.locks > 0 && ring.depth.least > device_.limits(TileKind::Compute).max_lock_value) {
    ring.overflow = FieldOverflow::LockValue;
  }
  return ring;
}

std::vector<PlacedClaim> Claims::all(const Placement& placement) const {
  const std::vector<int>& homes = placement.homes;
  std::vector<PlacedClaim> placed;
  for (const NetlistNodeId node : of_nodes_.ids()) {
    for (const Claim& claim : of_nodes_[node]) placed.push_back({placement.tiles[node], claim});
  }
  for (int i = 0; i < floating_.size(); ++i) placed.push_back({homes[ends_.size() + i], floating_[i].claim});
  for (const NetId net : netlist_.nets.ids()) {
    for (int end = source_of(net); end < end_of(net); ++end) {
      if (!ends_[end].at_core || homes[end] == kShared) continue;
      placed.push_back({homes[end], end == source_of(net) ? source_ring(net, homes) : ends_[end].streamed});
    }
  }
  return placed;
}

}  // namespace tilewright::layout
