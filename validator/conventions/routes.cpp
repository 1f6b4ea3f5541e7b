// Data moves on circuits between started DMA channels, and no switch has a setting left over.
#include <set>
#include <utility>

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

void check_no_data_packets(const DecodedBundle& decoded, Findings& findings) {
  for (const Route& route : decoded.routes) {
    if (!route.packet_id || !route.source.channel) continue;
    findings.add({.id = "route-packets",
                  .message = format("the stream from {} is packet-switched, which is not simulated",
                                    decoded.describe(*route.source.channel))});
  }
}

void check_route_ends(const DecodedBundle& decoded, Findings& findings) {
  const int64_t before = findings.count();
  check_both_ends_started(decoded, findings);
  if (findings.count() == before) check_no_stray_outputs(decoded, findings);
}

}  // namespace tilewright::validation::conventions
