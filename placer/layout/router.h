// In: streams, each from one tile's DMA to those of others. Out: a tree of switch settings and the channel
// numbers for each, with no port used twice; or the link that too many of them want.
//
// Negotiated congestion, after McMurchie and Ebeling's PathFinder: streams may share a port at first, and the
// port grows dearer until all but one have left it.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "placer/layout/fabric.h"
#include "placer/layout/netlist.h"

namespace tilewright::layout {

// Any free channel of a tile, or any that draws on one descriptor pool.
struct Terminal {
  int tile = 0;
  std::optional<int> pool;
};

struct Stream {
  NetId net;
  Terminal source;
  std::vector<Terminal> sinks;
};

struct Route {
  std::vector<int> channels;            // the source's, then the sinks'
  std::vector<Connection> connections;  // each after the one that feeds it
  int hops = 0;
};

// The outputs of one switch in one direction, with more streams on them than there are ports.
struct Jam {
  Tile tile;
  PortKind heading = PortKind::North;
  std::vector<int> streams;
};

struct Routing {
  std::vector<Route> routes;  // parallel to the streams, if there is no jam
  std::vector<Jam> jams;
};

Routing route(const Fabric& fabric, const std::vector<Stream>& streams, uint64_t seed);

}  // namespace tilewright::layout
