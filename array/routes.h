// In: the switch settings of a configuration. Out: where each stream really goes, hop by hop.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "array/configuration.h"

namespace tilewright {

inline constexpr int64_t kMaxRouteHops = 1 << 14;  // of all routes; only packets can share a hop

// A switch port at which a stream starts or stops.
struct RouteEnd {
  Tile tile;
  Port port;
  std::optional<Channel> channel;  // the DMA channel there; in an interface tile, only if the mux joins it

  std::string str() const;
  auto operator<=>(const RouteEnd&) const = default;
};

// Where a branch of a route is cut.
struct RouteBreak {
  enum class Cause { InputDisabled, NoOutput, LeavesPartition };

  Cause cause = Cause::NoOutput;
  Tile tile;
  Port port;  // an output for LeavesPartition, else an input
};

// A tree from one source. It is complete when it has no breaks.
struct Route {
  RouteEnd source;
  std::optional<int> packet_id;  // if the source is packet-switched
  std::vector<RouteEnd> sinks;
  std::vector<Connection> hops;  // each after the one that feeds it
  std::vector<RouteBreak> breaks;
};

// The routes from every source whose switch input is enabled: DMA channels, cores, control and trace ports.
// Throws BundleError past kMaxRouteHops.
std::vector<Route> trace_routes(const Configuration& configuration);

// The circuit from a ToStream channel, or the way of its packets if its switch takes one id. It breaks at
// once if the channel is joined to nothing.
Route trace_route(const Configuration& configuration, Channel source);

// The way from any input of a switch. Without an id, a packet may take any slot.
Route trace_route(const Configuration& configuration, Tile tile, Port input,
                  std::optional<int> packet_id = {});

// Whether the tokens that `tile` issues under `controller_id` reach the firmware.
bool has_token_route(const Configuration& configuration, Tile tile, int controller_id);

}  // namespace tilewright
