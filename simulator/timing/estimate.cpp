#include "simulator/timing/estimate.h"

#include <algorithm>

#include "simulator/timing/timed_call.h"

namespace tilewright {
namespace {

double seconds_of(const TimedCall& call, int64_t cycles) {
  return static_cast<double>(cycles) / (call.timing.clock_mhz * 1e6);
}

std::string bottleneck_of(const Manifest& manifest, const TimedCall& call) {
  const Track& busiest = *std::ranges::max_element(call.tracks, {}, &Track::busy_cycles);
  if (seconds_of(call, call.cycles) < call.timing.launch_seconds) return "launch";
  // Streams that wait their turn at host memory count as busy, so compare with what one would need alone.
  const int64_t alone = busiest.kind == Track::Kind::Stream
                            ? busiest.bytes / bytes_per_cycle(call.timing, busiest.circuit)
                            : busiest.busy_cycles;
  return call.host_cycles > alone ? "host memory" : busiest.name(manifest);
}

}  // namespace

Estimate estimate(const Bundle& bundle) {
  std::vector<Estimate> parts;
  for (const Bundle* each : bundle.configurations())
    parts.push_back(summarise(time_call(*each, 0), each->manifest));
  return in_turn(parts, Timing::of(bundle.device()));
}

Estimate in_turn(std::span<const Estimate> parts, const Timing& timing) {
  if (parts.size() == 1) return parts[0];
  // The next call begins with the first again, so there are as many changes as configurations.
  const double changes = static_cast<double>(parts.size()) * timing.reconfiguration_seconds;
  const Estimate& longest = *std::ranges::max_element(parts, {}, &Estimate::seconds);
  Estimate whole{.seconds = changes,
                 .bottleneck = changes > longest.seconds ? "changes of configuration" : longest.bottleneck,
                 .clock_mhz = timing.clock_mhz};
  for (const Estimate& part : parts) {
    whole.seconds += part.seconds;
    whole.launch_seconds += part.launch_seconds;
  }
  for (const Estimate& part : parts) {
    const double weight = (part.seconds - part.launch_seconds) / (whole.seconds - whole.launch_seconds);
    for (const CoreLoad& core : part.cores) whole.cores.emplace_back(core).use *= weight;
    for (const LinkLoad& link : part.links) whole.links.emplace_back(link).use *= weight;
    for (const std::string& name : part.bounded) {
      if (std::ranges::count(whole.bounded, name) == 0) whole.bounded.push_back(name);
    }
  }
  return whole;
}

Estimate summarise(const TimedCall& call, const Manifest& manifest) {
  Estimate estimate{.seconds = call.timing.launch_seconds + seconds_of(call, call.cycles),
                    .bottleneck = bottleneck_of(manifest, call),
                    .clock_mhz = call.timing.clock_mhz,
                    .launch_seconds = call.timing.launch_seconds,
                    .bounded = names_of(manifest, call.bounded)};
  for (const Track& track : call.tracks) {
    const double use = share(track.busy_cycles, call.cycles);
    if (track.kind == Track::Kind::Core)
      estimate.cores.push_back({track.tile, names_of(manifest, track.instances), use});
    if (track.kind == Track::Kind::Stream) estimate.links.push_back({track.circuit, track.bytes, use});
  }
  return estimate;
}

}  // namespace tilewright
