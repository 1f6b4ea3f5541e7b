#include "array/circuit.h"

#include <algorithm>
#include <map>

#include "array/routes.h"
#include "support/arithmetic.h"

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

SwitchOutput output_of(const Configuration& configuration, const Connection& hop) {
  const TileConfiguration& settings = configuration.at(hop.tile);
  return decode_switch_output(
      settings.outputs[output_index(configuration.device(), settings.kind, hop.output)]);
}

// The words that an input, an output and the cascade hold (AMD's AM020 manual).
constexpr int kInputWords = 4;
constexpr int kCascadeWords = 4 * 16;
int output_words(Port output) {
  return output.kind == PortKind::Fifo                                   ? 16
         : output.kind == PortKind::Dma || output.kind == PortKind::Core ? 2
                                                                         : 4;
}

// A header must reach every switch on the way, and no memory.
void require_one_header(const Configuration& configuration, const Route& route, Circuit& circuit) {
  for (const Connection& hop : route.hops) {
    const SwitchOutput output = output_of(configuration, hop);
    const bool is_last = std::ranges::any_of(
        route.sinks, [&](const RouteEnd& sink) { return sink.tile == hop.tile && sink.port == hop.output; });
    if (circuit.fault.empty() &&
        (output.packet ? !route.packet_id || output.drops_header != is_last : route.packet_id && is_last))
      circuit.fault = format("its packets do not keep one header up to their last switch, at output {} of {}",
                             hop.output.str(), hop.tile.str());
  }
}

Circuit through_switches(const Configuration& configuration, Endpoint source, const Route& route) {
  Circuit circuit{.source = source, .switches = 1, .fault = fault_of(route), .packet_id = route.packet_id};
  for (const Connection& hop : route.hops) {
    const SwitchOutput output = output_of(configuration, hop);
    if (output.packet && std::ranges::count(circuit.arbiters, Arbiter{hop.tile, output.arbiter}) == 0)
      circuit.arbiters.push_back({hop.tile, output.arbiter});
  }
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
  const Route route = source.kind == Endpoint::Kind::Dma
                          ? trace_route(configuration, source.channel())
                          : trace_route(configuration, source.tile, {PortKind::Core, source.number});
  Circuit circuit = through_switches(configuration, source, route);
  require_one_header(configuration, route, circuit);
  return circuit;
}

StreamWay trace_way(const Configuration& configuration, Endpoint source, std::optional<int> packet_id) {
  const bool is_dma = source.kind == Endpoint::Kind::Dma;
  if (source.kind == Endpoint::Kind::Cascade ||
      (is_dma && !configuration.is_joined_to_switch(source.channel())))
    return {trace_circuit(configuration, source), {{kCascadeWords * kWordBytes}}};

  const Device& device = configuration.device();
  const Port first = is_dma ? device.port_of(source.channel()) : Port{PortKind::Core, source.number};
  const Route route = trace_route(configuration, source.tile, first, packet_id);
  StreamWay way{through_switches(configuration, source, route)};
  std::map<std::pair<Tile, Port>, StreamWay::ToSink> at_input;
  std::map<std::pair<Tile, Port>, StreamWay::ToSink> at_output;
  for (const Connection& hop : route.hops) {
    StreamWay::ToSink branch = at_input[{hop.tile, hop.input}];
    const SwitchOutput output = output_of(configuration, hop);
    if (output.packet && !branch.keeps_header && way.circuit.fault.empty())
      way.circuit.fault =
          format("its packets have lost their header before the switch of {}", hop.tile.str());
    branch.keeps_header &= !output.packet || !output.drops_header;
    branch.buffered_bytes += (kInputWords + output_words(hop.output)) * kWordBytes;
    at_output[{hop.tile, hop.output}] = branch;
    if (hop.output.kind == PortKind::Fifo) at_input[{hop.tile, hop.output}] = branch;
    if (const auto link = device.across(hop.tile, hop.output, configuration.columns()))
      at_input[{link->tile, link->input}] = branch;
  }
  for (const RouteEnd& sink : route.sinks) {
    if (endpoint_at(sink)) way.branches.push_back(at_output.at({sink.tile, sink.port}));
  }
  return way;
}

}  // namespace tilewright
