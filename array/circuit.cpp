#include "array/circuit.h"

#include <algorithm>

#include "array/routes.h"

namespace tilewright {
namespace {

std::optional<Endpoint> endpoint_at(const RouteEnd& sink) {
  if (sink.channel) return Endpoint::of(*sink.channel);
  if (sink.port.kind != PortKind::Core) return std::nullopt;
  return Endpoint{sink.tile, Direction::ToMemory, sink.port.number, Endpoint::Kind::CorePort};
}

std::string fault_of(const Route& route) {
  if (!route.breaks.empty()) {
    const RouteBreak& cut = route.breaks.front();
    const char* cause = cut.cause == RouteBreak::Cause::InputDisabled ? "input {} is disabled"
                        : cut.cause == RouteBreak::Cause::NoOutput    ? "no output takes input {}"
                                                                   : "output {} leads out of the partition";
    return format("its route is cut in the switch of {}, where {}", cut.tile.str(),
                  format(cause, cut.port.str()));
  }
  for (const RouteEnd& sink : route.sinks) {
    if (!endpoint_at(sink)) return format("its route leads to {}, where nothing reads it", sink.str());
  }
  return route.sinks.empty() ? "its route leads nowhere" : "";
}

// A header must reach every switch on the way, and no memory.
void add_arbiters(const Configuration& configuration, const Route& route, Circuit& circuit) {
  for (const auto& [tile, input, port] : route.hops) {
    const TileConfiguration& settings = configuration.at(tile);
    const SwitchOutput output =
        decode_switch_output(settings.outputs[output_index(configuration.device(), settings.kind, port)]);
    if (output.packet && std::ranges::count(circuit.arbiters, Arbiter{tile, output.arbiter}) == 0)
      circuit.arbiters.push_back({tile, output.arbiter});
    const bool is_last = std::ranges::any_of(
        route.sinks, [&](const RouteEnd& sink) { return sink.tile == tile && sink.port == port; });
    if (circuit.fault.empty() &&
        (output.packet ? !route.packet_id || output.drops_header != is_last : route.packet_id && is_last))
      circuit.fault = format("its packets do not keep one header up to their last switch, at output {} of {}",
                             port.str(), tile.str());
  }
}

Circuit through_switches(const Configuration& configuration, Endpoint source, const Route& route) {
  Circuit circuit{.source = source, .switches = 1, .fault = fault_of(route), .packet_id = route.packet_id};
  add_arbiters(configuration, route, circuit);
  for (const RouteEnd& sink : route.sinks) {
    const int hops =
        std::abs(sink.tile.column - source.tile.column) + std::abs(sink.tile.row - source.tile.row);
    circuit.switches = std::max(circuit.switches, hops + 1);
    if (const std::optional<Endpoint> endpoint = endpoint_at(sink)) circuit.sinks.push_back(*endpoint);
  }
  return circuit;
}

// The sender and its neighbour must each face the other.
Circuit through_cascade(const Configuration& configuration, Endpoint source) {
  const bool eastward = decode_cascade_control(configuration.at(source.tile).cascade).sends_east;
  const Tile next{source.tile.column + (eastward ? 1 : 0), source.tile.row - (eastward ? 0 : 1)};
  if (!configuration.contains(next) || configuration.at(next).kind != TileKind::Compute) {
    return {.source = source, .fault = format("there is no core to its {}", eastward ? "east" : "south")};
  }
  if (decode_cascade_control(configuration.at(next).cascade).receives_west != eastward) {
    return {.source = source,
            .fault = format("the cascade input of {} faces {}", next.str(), eastward ? "north" : "west")};
  }
  return {.source = source, .sinks = {{next, Direction::ToMemory, 0, Endpoint::Kind::Cascade}}};
}

}  // namespace

std::string Endpoint::str() const {
  if (kind == Kind::Dma) return channel().str();
  return format("the {} {} of {}", kind == Kind::Cascade ? "cascade" : "stream",
                direction == Direction::ToStream ? "output" : "input", tile.str());
}

Circuit trace_circuit(const Configuration& configuration, Endpoint source) {
  if (source.kind == Endpoint::Kind::Cascade) return through_cascade(configuration, source);
  return through_switches(configuration, source,
                          source.kind == Endpoint::Kind::Dma
                              ? trace_route(configuration, source.channel())
                              : trace_route(configuration, source.tile, {PortKind::Core, source.number}));
}

}  // namespace tilewright
