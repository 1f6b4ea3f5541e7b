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

Estimate estimate(const Bundle& bundle) { return summarise(time_call(bundle, 0), bundle.manifest); }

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
