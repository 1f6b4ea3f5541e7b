// In: a Netlist and a device. Out: a tile for each node, a route for each net, and every address, channel,
// descriptor and lock that they use; or a LayoutError that says what ran out.
//
// lay_out() runs counting.h, search.h, router.h and allocator.h in turn. They share the model of a
// partition's resources that is in model/. docs/placement.md describes the search.
#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "device/device.h"
#include "placer/layout/netlist.h"

namespace tilewright {

using RingId = Id<struct Ring>;

struct Location {
  Tile tile;
  uint32_t address = 0;
};

// Slots in one tile's memory, each aligned for the device's widest access.
struct Ring {
  Tile tile;
  std::vector<uint32_t> slots;
  int64_t slot_bytes = 0;
};

// Two locks in a ring's tile, between its writer and one reader. `free` starts at the ring's depth.
struct LockPair {
  int free = 0;
  int full = 0;
};

struct ChannelUse {
  Channel channel;  // at a compute node, of the ring's tile, which may be a neighbour of the core's
  std::vector<int> descriptors;
};

// End                              Ring          Locks                     Channel
// interface or memory node         none          none                      yes
// compute source                   its own       with its channel, if any  if some sink is streamed
// compute sink, streamed           its own       with its channel          yes
// compute sink, in shared memory   the source's  with the source's core    none
// compute sink, the source's node  the source's  none                      none
struct EndLayout {
  RingId ring;
  std::optional<LockPair> locks;
  std::optional<ChannelUse> channel;
};

struct NetLayout {
  EndLayout source;
  std::vector<EndLayout> sinks;
  std::vector<Connection> route;  // a tree from the source's channel to the sinks'; empty if none is streamed
  std::optional<int> packet_id;   // if it shares a link with another net
};

struct LaneLayout {
  RingId ring;
  LockPair locks;
};

struct NodeLayout {
  Tile tile;
  std::vector<Location> reservations;
  std::vector<int> locks;
};

// What one tile has given out.
struct TileUse {
  Tile tile;
  int64_t memory_bytes = 0;
  int input_channels = 0;
  int output_channels = 0;
  int descriptors = 0;
  int locks = 0;
};

struct Layout {
  int columns = 1;
  IdVector<NetlistNodeId, NodeLayout> nodes;
  IdVector<NetlistFifoId, std::vector<LaneLayout>> fifos;
  IdVector<NetId, NetLayout> nets;
  IdVector<RingId, Ring> rings;
  std::vector<TileUse> use;  // of every tile that gives out anything
  int stream_hops = 0;       // for each net, the distinct switch-to-switch edges that it uses
};

enum class LayoutStyle {
  // A buffer stays in the tile of a core that uses it, unless that is full or another lets cores share it.
  Compiled,
  // For bare netlists: any memory is used that saves a hop, but each net has only one besides its ends' own,
  // and that one serves every end that reaches it.
  Bare,
};

struct LayoutOptions {
  int columns = 1;
  uint64_t seed = 0;
  LayoutStyle style = LayoutStyle::Compiled;
  int effort = 4;  // from 1 to 1024; the length of the search is in proportion
};

// What a netlist that does not fit is short of.
enum class LayoutFailure {
  BadPin,  // to a tile that does not exist, or that another node needs to itself
  Tiles,
  DmaChannels,
  SwitchPorts,
  Memory,
  Locks,
  Descriptors,
  RegisterField,  // a length or a depth that no descriptor or lock can hold
};

struct Shortfall {
  LayoutFailure reason;
  Diagnostic diagnostic;
};

class LayoutError : public MappingError {
 public:
  LayoutError(Shortfall shortfall, Certainty certainty)
      : MappingError(std::move(shortfall.diagnostic), certainty), reason_(shortfall.reason) {}
  LayoutFailure reason() const { return reason_; }

 private:
  LayoutFailure reason_;
};

// Throws MappingError unless the device can give a design that many.
void check_columns(const Device& device, int columns);

// Why the netlist cannot fit in `columns`, if counting alone shows it. Takes microseconds.
std::optional<Shortfall> count_shortfall(const Netlist& netlist, const Device& device, int columns);

// Throws LayoutError. The same inputs give the same layout on every machine.
Layout lay_out(const Netlist& netlist, const Device& device, const LayoutOptions& options);

// As `lay_out`. A refusal's hint starts with the nearest width or device in which a layout is found, if any
// is.
Layout lay_out_or_advise(const Netlist& netlist, const Device& device, const LayoutOptions& options);

}  // namespace tilewright
