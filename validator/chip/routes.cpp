// Every stream, traced through the final switch settings, takes legal turns from one working channel to
// others.
#include <algorithm>
#include <map>
#include <set>

#include "validator/chip/rules.h"

namespace tilewright::validation::chip {
namespace {

std::string explain(const RouteBreak& cut) {
  switch (cut.cause) {
    case RouteBreak::Cause::InputDisabled:
      return format("input {} of {} is not enabled", cut.port.str(), cut.tile.str());
    case RouteBreak::Cause::NoOutput:
      return format("no output of {} takes input {}", cut.tile.str(), cut.port.str());
    default:
      return format("output {} of {} leads out of the partition", cut.port.str(), cut.tile.str());
  }
}

// The neighbour's output that feeds an input.
std::optional<std::pair<Tile, Port>> output_behind(const Configuration& configuration, Tile tile,
                                                   Port input) {
  const Device& device = configuration.device();
  const auto facing = device.across(tile, {input.kind, 0}, configuration.columns());
  if (!facing) return std::nullopt;
  return std::pair(facing->tile, Port{facing->input.kind, input.number});
}

class RouteChecker {
 public:
  RouteChecker(const DecodedBundle& decoded, Findings& findings)
      : decoded_(decoded),
        configuration_(decoded.configuration),
        findings_(findings),
        routes_(decoded.routes) {
    for (const Route& route : routes_) {
      if (route.source.channel) sending_.emplace(*route.source.channel, &route);
      for (const RouteEnd& sink : route.sinks) {
        if (sink.channel) fed_.insert(*sink.channel);
      }
    }
  }

  // A broken route also breaks the later rules, so it stops after the first that finds anything.
  void run() {
    const int64_t before = findings_.count();
    for (const auto rule : {&RouteChecker::check_turns, &RouteChecker::check_muxes,
                            &RouteChecker::check_senders, &RouteChecker::check_receivers}) {
      if (findings_.count() == before) (this->*rule)();
    }
  }

 private:
  std::vector<Channel> starved() const {
    std::vector<Channel> channels;
    for (const Channel channel : decoded_.started) {
      if (channel.direction == Direction::ToMemory && !fed_.contains(channel)) channels.push_back(channel);
    }
    return channels;
  }

  void check_turn(const Connection& hop) {
    const TileKind kind = decoded_.device.kind(hop.tile);
    if (decoded_.device.can_connect(kind, hop.input, hop.output)) return;
    findings_.add({.id = "route-turn",
                   .message = format("the switch of {} tile {} cannot connect input {} to output {}",
                                     name_of(kind), hop.tile.str(), hop.input.str(), hop.output.str())});
  }

  void check_turns() {
    decoded_.for_each_enabled_output(
        [&](const TileConfiguration& tile, Port output, const SwitchOutput& setting) {
          const std::span<const Port> inputs = input_ports(decoded_.device, tile.kind);
          if (setting.packet) return;
          if (setting.input < std::ssize(inputs))
            return check_turn({tile.tile, inputs[setting.input], output});
          findings_.add({.id = "route-input",
                         .message = format("output {} of {} takes input number {}, but the switch has {}",
                                           output.str(), tile.tile.str(), setting.input, inputs.size())});
        });
    for (const Route& route : routes_) {
      if (!route.packet_id) continue;
      for (const Connection& hop : route.hops) check_turn(hop);
      if (route.source.channel)
        findings_.leave_unchecked("that packet-switched data reaches every receiver meant for it");
    }
  }

  void check_muxes() {
    for (const Channel channel : decoded_.started) {
      if (configuration_.is_joined_to_switch(channel)) continue;
      const bool inward = channel.direction == Direction::ToStream;
      findings_.add(
          {.id = "route-mux",
           .message = format("{} is started, but the {} does not join it to {} of the switch", channel.str(),
                             inward ? "mux" : "demux", decoded_.device.port_of(channel).str())});
    }
  }

  void check_senders() {
    for (const Channel channel : decoded_.started) {
      if (channel.direction != Direction::ToStream) continue;
      const auto traced = sending_.find(channel);
      const Route route = traced != sending_.end() ? *traced->second : trace_route(configuration_, channel);
      if (route.breaks.empty() || (route.packet_id && !route.sinks.empty())) continue;
      Diagnostic fault{.id = "route-cut",
                       .message = format("the stream from {} is cut: {}", decoded_.describe(channel),
                                         explain(route.breaks.front()))};
      for (const Channel receiver : starved())
        fault.notes.push_back("nothing reaches " + decoded_.describe(receiver));
      findings_.add(std::move(fault));
    }
  }

  // Follows a circuit against its flow, to the setting at which it stops.
  std::string explain_upstream(Channel receiver) const {
    const Device& device = decoded_.device;
    Tile at = receiver.tile;
    Port output = device.port_of(receiver);
    for (size_t hops = 0; hops < configuration_.tiles().size() * kPortKinds; ++hops) {
      const TileConfiguration& tile = configuration_.at(at);
      const SwitchOutput setting =
          decode_switch_output(tile.outputs[output_index(device, tile.kind, output)]);
      if (!setting.enabled) return format("output {} of {} is not enabled", output.str(), at.str());
      if (setting.packet) return format("no packet goes to output {} of {}", output.str(), at.str());
      const Port input = input_ports(device, tile.kind)[setting.input];
      const auto upstream = output_behind(configuration_, at, input);
      if (!upstream || !decode_switch_input(tile.inputs[setting.input]).enabled) {
        return format("no stream enters input {} of {}", input.str(), at.str());
      }
      at = upstream->first;
      output = upstream->second;
    }
    return "its route is a loop";
  }

  void check_receivers() {
    for (const Channel channel : starved()) {
      findings_.add({.id = "route-no-source",
                     .message = format("nothing reaches {}: {}", decoded_.describe(channel),
                                       explain_upstream(channel))});
    }
  }

  const DecodedBundle& decoded_;
  const Configuration& configuration_;
  Findings& findings_;
  const std::vector<Route>& routes_;
  std::map<Channel, const Route*> sending_;
  std::set<Channel> fed_;
};

}  // namespace

void check_routes(const DecodedBundle& decoded, Findings& findings) {
  if (decoded.why_routes_are_unknown.empty()) RouteChecker(decoded, findings).run();
}

}  // namespace tilewright::validation::chip
