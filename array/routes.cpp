#include "array/routes.h"

#include <algorithm>

#include "device/firmware.h"
#include "support/limit.h"

namespace tilewright {
namespace {

// Whether a port of this kind faces another switch, rather than something in or below its own tile.
bool faces_a_switch(TileKind tile, PortKind port) {
  if (port == PortKind::South) return tile != TileKind::Interface;
  return port == PortKind::West || port == PortKind::North || port == PortKind::East;
}

RouteEnd end_at(const Configuration& configuration, Tile tile, Port port, Direction direction) {
  const Device& device = configuration.device();
  for (Channel channel{tile, direction, 0}; channel.number < device.limits(tile).channels; ++channel.number) {
    if (device.port_of(channel) == port && configuration.is_joined_to_switch(channel))
      return {tile, port, channel};
  }
  return {tile, port};
}

bool matches(const SwitchSlot& slot, int packet_id) {
  return slot.enabled && ((packet_id ^ slot.id) & slot.mask) == 0;
}

// The outputs that an input feeds. Without a packet id, as after a circuit, the data may match any slot.
std::vector<int> outputs_fed(const TileConfiguration& tile, int input, std::optional<int> packet_id) {
  const bool packets = decode_switch_input(tile.inputs[input]).packet;
  const auto takes = [&](const SwitchOutput& output) {
    if (!output.enabled || output.packet != packets) return false;
    if (!packets) return output.input == input;
    return std::any_of(tile.slots[input].begin(), tile.slots[input].end(), [&](uint32_t word) {
      const SwitchSlot slot = decode_switch_slot(word);
      return matches(slot, packet_id.value_or(slot.id)) && slot.arbiter == output.arbiter &&
             (output.selects >> slot.select & 1) != 0;
    });
  };
  std::vector<int> fed;
  for (int output = 0; output < std::ssize(tile.outputs); ++output) {
    if (tile.outputs[output] != 0 && takes(decode_switch_output(tile.outputs[output]))) fed.push_back(output);
  }
  return fed;
}

Route trace(const Configuration& configuration, const RouteEnd& source, std::optional<int> packet_id) {
  const Device& device = configuration.device();
  Route route{.source = source, .packet_id = packet_id};
  // Packet routes can merge and loop, so each output is followed once.
  std::vector<uint32_t> followed(configuration.tiles().size());
  std::vector<Device::Link> reached = {{source.tile, source.port}};
  for (size_t next = 0; next < reached.size(); ++next) {
    const auto [at, input] = reached[next];
    const TileConfiguration& tile = configuration.at(at);
    const int index = input_index(device, tile.kind, input);
    if (!decode_switch_input(tile.inputs[index]).enabled) {
      route.breaks.push_back({RouteBreak::Cause::InputDisabled, at, input});
      continue;
    }
    const std::vector<int> fed = outputs_fed(tile, index, packet_id);
    if (fed.empty()) route.breaks.push_back({RouteBreak::Cause::NoOutput, at, input});
    uint32_t& seen = followed[&tile - configuration.tiles().data()];
    for (const int number : fed) {
      if ((seen >> number & 1) != 0) continue;
      seen |= 1U << number;
      const Port output = output_ports(device, tile.kind)[number];
      route.hops.push_back({at, input, output});
      if (output.kind == PortKind::Fifo) {
        reached.push_back({at, output});
      } else if (!faces_a_switch(tile.kind, output.kind)) {
        route.sinks.push_back(end_at(configuration, at, output, Direction::ToMemory));
      } else if (const auto link = device.across(at, output, configuration.columns())) {
        reached.push_back(*link);
      } else {
        route.breaks.push_back({RouteBreak::Cause::LeavesPartition, at, output});
      }
    }
  }
  return route;
}

// Packet routes can make each of thousands of traces cross the whole array, so their hops are counted.
class CountingTracer {
 public:
  explicit CountingTracer(const Configuration& configuration) : configuration_(configuration) {}

  Route operator()(const RouteEnd& source, std::optional<int> packet_id) {
    Route route = trace(configuration_, source, packet_id);
    require_at_most(hops_ += std::ssize(route.hops), kMaxRouteHops, "or more hops in the routes");
    return route;
  }

 private:
  const Configuration& configuration_;
  int64_t hops_ = 0;
};

// A slot's mask may admit ids that nothing sends, so an id counts as sent if it arrives somewhere. A slot
// none of whose ids arrive gives one broken route.
void trace_packets(CountingTracer& tracer, const RouteEnd& source, std::span<const uint32_t> slots,
                   std::vector<Route>& routes) {
  std::array<bool, kPacketIds> listed{};
  for (const uint32_t word : slots) {
    const SwitchSlot slot = decode_switch_slot(word);
    bool arrives = false;
    for (int id = 0; id < kPacketIds; ++id) {
      if (!matches(slot, id)) continue;
      if (!listed[id]) {
        Route route = tracer(source, id);
        if (route.sinks.empty()) continue;
        routes.push_back(std::move(route));
      }
      arrives = listed[id] = true;
    }
    if (slot.enabled && !arrives) routes.push_back(tracer(source, slot.id));
  }
}

}  // namespace

std::string RouteEnd::str() const {
  return channel ? channel->str() : format("{} of {}", port.str(), tile.str());
}

std::vector<Route> trace_routes(const Configuration& configuration) {
  std::vector<Route> routes;
  CountingTracer tracer(configuration);
  for (const TileConfiguration& tile : configuration.tiles()) {
    const std::span<const Port> ports = input_ports(configuration.device(), tile.kind);
    for (size_t index = 0; index < ports.size(); ++index) {
      const SwitchInput input = decode_switch_input(tile.inputs[index]);
      const Port port = ports[index];
      if (!input.enabled || port.kind == PortKind::Fifo || faces_a_switch(tile.kind, port.kind)) continue;
      const RouteEnd source = end_at(configuration, tile.tile, port, Direction::ToStream);
      if (input.packet) {
        trace_packets(tracer, source, tile.slots[index], routes);
      } else {
        routes.push_back(tracer(source, std::nullopt));
      }
    }
  }
  return routes;
}

Route trace_route(const Configuration& configuration, Channel source) {
  const RouteEnd end =
      end_at(configuration, source.tile, configuration.device().port_of(source), Direction::ToStream);
  if (end.channel) {
    const TileConfiguration& tile = configuration.at(source.tile);
    const int input = input_index(configuration.device(), tile.kind, end.port);
    std::vector<SwitchSlot> slots;
    for (const uint32_t word : tile.slots[input]) {
      if (decode_switch_slot(word).enabled) slots.push_back(decode_switch_slot(word));
    }
    const bool has_one_id = decode_switch_input(tile.inputs[input]).packet && slots.size() == 1 &&
                            slots[0].mask == kPacketIds - 1;
    return trace(configuration, end, has_one_id ? std::optional(slots[0].id) : std::nullopt);
  }
  return {.source = end, .breaks = {{RouteBreak::Cause::InputDisabled, end.tile, end.port}}};
}

Route trace_route(const Configuration& configuration, Tile tile, Port input, std::optional<int> packet_id) {
  return trace(configuration, {tile, input}, packet_id);
}

bool has_token_route(const Configuration& configuration, Tile tile, int controller_id) {
  const Route route = trace(configuration, {tile, {PortKind::Control, 0}}, controller_id);
  return std::any_of(route.sinks.begin(), route.sinks.end(), [&](const RouteEnd& sink) {
    return configuration.device().kind(sink.tile) == TileKind::Interface && sink.port == kFirmwarePort;
  });
}

}  // namespace tilewright
