// The third stage. In: streams, each from one tile's DMA to those of others. Out: for each, channel numbers
// and a tree of switch settings, with no port used twice; or the links that too many of them want.
//
//   in:  from (0, 2) to (0, 3)
//   out: channels 0 and 0; at (0, 2), DMA 0 -> North 0; at (0, 3), South 0 -> DMA 0
//
// Negotiated congestion, after McMurchie and Ebeling's PathFinder: streams may share a port at first, and its
// price rises until all but one have left it. If that fails, those that may share links do, as packets.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "placer/layout/model/tile_grid.h"
#include "placer/layout/netlist.h"

namespace tilewright::layout {

// Any free channel of a tile, or any that draws on one descriptor pool.
struct RouteTerminal {
  int tile = 0;
  std::optional<int> pool;
  bool reaches_neighbours = false;
};

struct RouteRequest {
  NetId net;
  RouteTerminal source;
  std::vector<RouteTerminal> sinks;
  bool may_share = false;  // links, as packets
};

struct RoutedStream {
  std::vector<int> channels;            // the source's, then the sinks'
  std::vector<Connection> connections;  // each after the one that feeds it
  int hops = 0;
  std::optional<int> packet_id;
};

// The outputs of one switch in one direction, with more streams on them than there are ports.
struct CongestedLink {
  Tile tile;
  PortKind heading = PortKind::North;
  std::vector<int> streams;
};

struct Routing {
  std::vector<RoutedStream> routes;  // parallel to the streams, if no link is congested
  std::vector<CongestedLink> congested;
};

// No stream takes the link for tokens from any of `token_tiles`.
Routing route(const TileGrid& grid, const std::vector<RouteRequest>& streams, uint64_t seed,
              std::span<const int> token_tiles = {});

}  // namespace tilewright::layout
