// The placement problem, with no kernels or data in it: nodes that each need a tile, and nets that carry
// objects of one size from one node to others.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "device/tile.h"
#include "support/error.h"
#include "support/id.h"

namespace tilewright {

using NetlistNodeId = Id<struct NetlistNode>;
using NetlistFifoId = Id<struct NetlistFifo>;
using NetId = Id<struct Net>;

// How many slots a ring has. `least` avoids deadlock; `wanted` lets work overlap, where there is room.
struct Depth {
  int least = 1;
  int wanted = 2;
};

// Memory of a node that is no ring.
struct Reservation {
  std::string name;
  int64_t bytes = 0;
  bool own_tile = false;  // if not, any memory that the core reaches will do
};

struct NetlistNode {
  std::string name;  // for messages only: no result depends on a name
  TileKind kind = TileKind::Compute;
  SourceLocation where;
  std::optional<Tile> pin;
  // A compute node always has its tile to itself. Others share tiles, as resources allow, unless exclusive.
  bool exclusive = false;
  // At a compute node, the first is the stack, and goes at address 0.
  std::vector<Reservation> reservations;
  int locks = 0;               // of its own tile, besides those of its nets
  bool issues_tokens = false;  // at a memory node: it needs a link to the interface tile for them
};

// Buffering in a memory node: one ring for each lane, all of one depth, each with a pair of locks.
// A pass-through has one lane, and a split or a concat has one for each leg.
struct NetlistFifo {
  std::string name;
  NetlistNodeId node;
  std::vector<int64_t> lane_bytes;
  Depth depth;
};

// Where a net meets a node. It takes a DMA channel, unless it is served through shared memory.
struct NetEnd {
  NetlistNodeId node;
  std::string name;  // for messages: "blend_0.a"
  // Ignored at an interface node, and at a memory node without `fifo`. The host gives such a channel its
  // tasks, and it takes as many descriptors as its queue holds.
  int descriptors_per_slot = 1;
  NetlistFifoId fifo;  // at a memory node: the FIFO whose rings it moves
  Depth depth;         // at a compute node: of the ring at this end of a stream
  // For a compute sink of a compute source: the depth of the source's ring if the sink reads it in place.
  // A ring with several readers is as deep as the deepest of them needs, the source's `depth` counting only
  // if some sink is streamed.
  Depth shared_depth;
  bool reaches_neighbours = false;  // at a memory node: only some channels do
};

struct Net {
  std::string name;
  SourceLocation where;
  NetEnd source;
  // A compute node may be a sink of its own net, and then always reads the source's ring, without locks.
  std::vector<NetEnd> sinks;
  int64_t slot_bytes = 0;  // of a ring at a compute node
  int64_t traffic = 0;     // bytes in one host call
};

struct Netlist {
  IdVector<NetlistNodeId, NetlistNode> nodes;
  IdVector<NetlistFifoId, NetlistFifo> fifos;
  IdVector<NetId, Net> nets;
  bool may_use_packets = false;  // so that streams share links, where there are too few
};

}  // namespace tilewright
