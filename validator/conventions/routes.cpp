// Data moves on circuits or as packets, between started DMA channels, and no switch has a setting left over.
#include <algorithm>
#include <set>
#include <utility>

#include "array/circuit.h"
#include "validator/conventions/rules.h"

namespace tilewright::validation::conventions {
namespace {

void check_both_ends_started(const DecodedBundle& decoded, Findings& findings) {
  for (const Route& route : decoded.routes) {
    const std::optional<Channel> source = route.source.channel;
    for (const RouteEnd& sink : route.sinks) {
      const bool sends = source && decoded.started.contains(*source);
      const bool receives = sink.channel && decoded.started.contains(*sink.channel);
      if (sends == receives) continue;
      // A loop with no iterations starts no task. The dry runs show whether anything waits for one.
      if (source && sink.channel && !decoded.bundle.host.run_time.loops.empty()) continue;
      if (!source) {
        findings.add(
            {.id = "route-no-source",
             .message = format("nothing reaches {}: its stream starts at {}, which is no DMA channel",
                               decoded.describe(*sink.channel), route.source.str())});
        continue;
      }
      findings.add({.id = "route-idle-end",
                    .message = format("the stream from {} goes to {}, but no task is started at its {}",
                                      decoded.describe(*source),
                                      sink.channel ? decoded.describe(*sink.channel) : sink.str(),
                                      sends ? "end" : "source")});
    }
  }
}

void check_no_stray_outputs(const DecodedBundle& decoded, Findings& findings) {
  std::set<std::pair<Tile, Port>> used;
  for (const Route& route : decoded.routes) {
    for (const Connection& hop : route.hops) used.emplace(hop.tile, hop.output);
  }
  decoded.for_each_enabled_output([&](const TileConfiguration& tile, Port output, const SwitchOutput&) {
    if (used.contains({tile.tile, output})) return;
    findings.add({.id = "route-stray",
                  .message = format("output {} of {} is enabled, but no stream reaches it", output.str(),
                                    tile.tile.str())});
  });
}

}  // namespace

void check_packets(const DecodedBundle& decoded, Findings& findings) {
  for (const Route& route : decoded.routes) {
    if (!route.source.channel) continue;
    const Channel source = *route.source.channel;
    const auto has_other_header = [&](const DescriptorUse& use) {
      return use.channel == source && (use.descriptor.packet ? std::optional(use.descriptor.packet_id)
                                                             : std::nullopt) != route.packet_id;
    };
    std::string fault;
    if (route.packet_id && route.breaks.empty())
      fault = trace_circuit(decoded.configuration, Endpoint::of(source)).fault;
    if (route.packet_id && decoded.configuration.at(source).tasks.empty())
      fault = "only what the configuration starts may send packets";
    if (std::ranges::any_of(decoded.descriptors, has_other_header))
      fault = "its descriptors and its switch differ on its packets' id";
    if (!fault.empty())
      findings.add(
          {.id = "route-packets",
           .message = format("the stream from {} cannot be followed: {}", decoded.describe(source), fault)});
  }
}

void check_cascades(const DecodedBundle& decoded, Findings& findings) {
  const std::vector<ManifestInstance>& instances = decoded.manifest.instances;
  std::set<int> receivers;
  for (const ManifestInstance& sender : instances) {
    if (sender.cascade_to == -1) continue;
    const Circuit link =
        trace_circuit(decoded.configuration, {sender.tile, Direction::ToStream, 0, Endpoint::Kind::Cascade});
    const bool is_joined = sender.cascade_to >= 0 && sender.cascade_to < std::ssize(instances) &&
                           link.fault.empty() && link.sinks[0].tile == instances[sender.cascade_to].tile;
    if (is_joined && receivers.insert(sender.cascade_to).second) continue;
    findings.add(
        {.id = "cascade-route",
         .message = format("the cascade of '{}' on {} does not lead to its receiver, and to it alone",
                           sender.name, sender.tile.str()),
         .notes = link.fault.empty() ? std::vector<std::string>() : std::vector{link.fault}});
  }
}

void check_route_ends(const DecodedBundle& decoded, Findings& findings) {
  const int64_t before = findings.count();
  check_both_ends_started(decoded, findings);
  if (findings.count() == before) check_no_stray_outputs(decoded, findings);
}

}  // namespace tilewright::validation::conventions
