#include "simulator/timing/estimate.h"

#include <algorithm>

#include "simulator/timing/timed_call.h"

namespace tilewright {
namespace {

double seconds_of(const TimedCall& call, int64_t cycles) {
  return static_cast<double>(cycles) / (call.timing.clock_mhz * 1e6);
}

std::string unknown_for(std::span<const std::string> bounded) {
  return format("unknown without a profile, as the cycles of {} could not be counted", quoted_list(bounded));
}

std::pair<Limit, std::string> bottleneck_of(const Manifest& manifest, const TimedCall& call,
                                            const std::set<int>& bounded) {
  const Track& busiest = *std::ranges::max_element(call.tracks, {}, &Track::busy_cycles);
  // Streams that wait their turn at host memory count as busy, so compare with what one would need alone.
  const bool is_stream = busiest.kind == Track::Kind::Stream;
  const int64_t alone =
      is_stream ? busiest.bytes / bytes_per_cycle(call.timing, busiest.circuit) : busiest.busy_cycles;
  std::pair<Limit, std::string> found(is_stream                           ? Limit::Stream
                                      : busiest.kind == Track::Kind::Core ? Limit::Core
                                                                          : Limit::Instructions,
                                      busiest.name(manifest));
  if (call.host_cycles > alone) found = {Limit::HostMemory, "host memory"};
  if (seconds_of(call, call.cycles) < call.timing.launch_seconds) found = {Limit::Launch, "launch"};
  // A kernel that costs more than its bound could outweigh anything but its own core.
  if (bounded.empty() || (found.first == Limit::Core && std::ranges::includes(busiest.instances, bounded)))
    return found;
  return {Limit::Unknown, unknown_for(names_of(manifest, bounded))};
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
  // Only the first launch comes from Python.
  const double spared = static_cast<double>(parts.size() - 1) * timing.python_seconds;
  const bool is_changes = changes > longest.seconds;
  Estimate whole{.seconds = changes - spared,
                 .bottleneck = is_changes ? "changes of configuration" : longest.bottleneck,
                 .clock_mhz = timing.clock_mhz,
                 .launch_seconds = -spared,
                 .limit = is_changes ? Limit::Configurations : longest.limit,
                 .burst_use = longest.burst_use};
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
  if (!whole.bounded.empty())
    std::tie(whole.limit, whole.bottleneck) = std::pair(Limit::Unknown, unknown_for(whole.bounded));
  return whole;
}

Estimate summarise(const TimedCall& call, const Manifest& manifest) {
  std::set<int> bounded;
  for (const auto& [instance, work] : call.kernels) {
    if (work.origin == CostOrigin::Bounded) bounded.insert(instance);
  }
  const auto [limit, bottleneck] = bottleneck_of(manifest, call, bounded);
  const double launch = call.timing.launch_seconds + call.timing.python_seconds;
  Estimate estimate{.seconds = launch + seconds_of(call, call.cycles),
                    .bottleneck = bottleneck,
                    .clock_mhz = call.timing.clock_mhz,
                    .launch_seconds = launch,
                    .bounded = names_of(manifest, bounded),
                    .limit = limit,
                    .burst_use = call.burst_use};
  for (const Track& track : call.tracks) {
    const double use = share(track.busy_cycles, call.cycles);
    if (track.kind == Track::Kind::Core)
      estimate.cores.push_back({track.tile, names_of(manifest, track.instances), use, track.busy_cycles});
    if (track.kind == Track::Kind::Stream)
      estimate.links.push_back({track.circuit, track.bytes, use, track.stream_name});
  }
  return estimate;
}

}  // namespace tilewright
