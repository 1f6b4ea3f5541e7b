// In: a Netlist and a device. Out: what each of its parts takes of a tile, wherever it is put. The counting
// proofs, the search, the allocator and the error messages all read these claims, so they cannot disagree.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "device/device.h"
#include "placer/layout/netlist.h"

namespace tilewright::layout {

// What is asked of a tile with every ring at its least depth. The `wanted_` fields are at the wanted depths.
struct Demand {
  int64_t bytes = 0;
  int64_t wanted_bytes = 0;
  int64_t descriptors = 0;
  int64_t wanted_descriptors = 0;
  int64_t traffic_in = 0;
  int64_t traffic_out = 0;
  int inputs = 0;
  int outputs = 0;
  int locks = 0;
  int overflows = 0;

  void add(const Demand& other, int times = 1) {
    bytes += times * other.bytes;
    wanted_bytes += times * other.wanted_bytes;
    descriptors += times * other.descriptors;
    wanted_descriptors += times * other.wanted_descriptors;
    traffic_in += times * other.traffic_in;
    traffic_out += times * other.traffic_out;
    inputs += times * other.inputs;
    outputs += times * other.outputs;
    locks += times * other.locks;
    overflows += times * other.overflows;
  }
  bool operator==(const Demand&) const = default;
};

int64_t descriptors_to_cover(int64_t bytes, const TileLimits& limits);

// A value that its register field cannot hold, in any tile.
enum class FieldOverflow { None, DescriptorLength, LockValue };

// What one ring, channel or reservation takes of the tile that it is put in.
struct Claim {
  const std::string* name = nullptr;
  const SourceLocation* where = nullptr;
  int ring = -1;  // claims with the same number have the same depth
  Depth depth{1, 1};
  int64_t slot_bytes = 0;    // with alignment padding
  int64_t object_bytes = 0;  // of its largest buffer, without padding
  int64_t descriptors_per_slot = 0;
  std::optional<Direction> channel;
  int end = -1;  // that the channel serves
  int locks = 0;
  int64_t traffic = 0;
  FieldOverflow overflow = FieldOverflow::None;
  bool is_reservation = false;

  Demand demand() const {
    const int inputs = channel == Direction::ToMemory ? 1 : 0;
    const int outputs = channel == Direction::ToStream ? 1 : 0;
    return {.bytes = depth.least * slot_bytes,
            .wanted_bytes = depth.wanted * slot_bytes,
            .descriptors = depth.least * descriptors_per_slot,
            .wanted_descriptors = depth.wanted * descriptors_per_slot,
            .traffic_in = inputs * traffic,
            .traffic_out = outputs * traffic,
            .inputs = inputs,
            .outputs = outputs,
            .locks = locks,
            .overflows = overflow == FieldOverflow::None ? 0 : 1};
  }
};

// The ends of all nets are numbered in one sequence, each net's source before its sinks.
struct EndClaim {
  NetlistNodeId node;
  bool at_core = false;
  bool loops_back = false;  // a sink on the source's own core
  Claim streamed;           // at a core: its ring and channel, if it is served by a stream
  Depth shared_depth;
};

inline bool is_exclusive(const NetlistNode& node) { return node.kind == TileKind::Compute || node.exclusive; }

// A floating reservation may go in any memory that its core reaches.
inline bool is_floating(const NetlistNode& node, int position) {
  return node.kind == TileKind::Compute && position > 0 && !node.reservations[position].own_tile;
}

struct FloatingReservation {
  NetlistNodeId node;
  int position = 0;  // among the node's
  Claim claim;
};

// The "home" of an end or a floating reservation is the number of the tile that holds its buffers and its
// channel, or one of these.
inline constexpr int kNowhere = -1;  // not placed yet
inline constexpr int kShared = -2;   // a sink that reads the source's ring

struct Placement {
  IdVector<NetlistNodeId, int> tiles;
  std::vector<int> homes;  // of the ends, and then of the floating reservations
};

struct PlacedClaim {
  int tile = 0;
  Claim claim;
};

class Claims {
 public:
  Claims(const Netlist& netlist, const Device& device);

  const Netlist& netlist() const { return netlist_; }
  const Device& device() const { return device_; }

  const std::vector<EndClaim>& ends() const { return ends_; }
  int source_of(NetId net) const { return first_ends_[net.index]; }
  int end_of(NetId net) const { return first_ends_[net.index + 1]; }  // one past its last sink
  const std::vector<FloatingReservation>& floating() const { return floating_; }

  // Values of Claim::ring.
  int fifo_ring(NetlistFifoId fifo) const { return static_cast<int>(ends_.size()) + fifo.index; }
  static int end_ring(int end) { return end; }

  // What a node takes of its own tile.
  std::span<const Claim> of_node(NetlistNodeId node) const { return of_nodes_[node]; }
  // The ring of a net whose source is a core. It depends on which sinks read it in place.
  Claim source_ring(NetId net, std::span<const int> homes) const;
  std::vector<PlacedClaim> all(const Placement& placement) const;

 private:
  void add_node(NetlistNodeId node);
  void add_net(NetId net);
  void add_fifo(NetlistFifoId fifo);
  EndClaim end_at_core(const Net& net, const NetEnd& end, Direction direction) const;

  const Netlist& netlist_;
  const Device& device_;
  std::vector<EndClaim> ends_;
  std::vector<int> first_ends_;
  std::vector<FloatingReservation> floating_;
  IdVector<NetlistNodeId, std::vector<Claim>> of_nodes_;
  IdVector<NetlistFifoId, std::vector<Claim>> fifo_channels_;
};

}  // namespace tilewright::layout
