#include "simulator/timing/timed_call.h"

#include "simulator/dry_run.h"
#include "simulator/loader.h"
#include "simulator/timing/chip_delays.h"
#include "simulator/timing/stream_names.h"

namespace tilewright {
std::vector<std::string> names_of(const Manifest& manifest, const std::set<int>& instances) {
  std::vector<std::string> names;
  names.reserve(instances.size());
  for (const int instance : instances) names.push_back(manifest.instances[instance].name);
  return names;
}

std::string Track::name(const Manifest& manifest) const {
  if (kind == Kind::Sequencer) return "instruction stream";
  if (kind == Kind::Core && instances.empty()) return "core " + tile.str();
  if (kind == Kind::Core &&
      std::ranges::all_of(instances, [&](int instance) { return manifest.instances[instance].is_generated; }))
    return "the operators on tile " + tile.str();
  if (kind == Kind::Core) {
    return format("{} on tile {}", quoted_list(names_of(manifest, instances)), tile.str());
  }
  return stream_name;
}

int bytes_per_cycle(const Timing& timing, const Circuit& circuit) {
  return circuit.source.kind == Endpoint::Kind::Cascade ? timing.cascade_bytes_per_cycle
                                                        : timing.stream_bytes_per_cycle;
}

TimedCall time_call(const Bundle& bundle, int64_t activities, std::span<const CountedCall> counts) {
  ChipDelays delays(bundle.device(), activities, counts);
  const std::unique_ptr<simulation::Engine> engine = simulation::load(bundle, nullptr, &delays);
  engine->state().scheduler.limit_steps(kMaxDryRunSteps);
  engine->settle();
  engine->call(bundle.instructions, simulation::declared_buffers(bundle));
  TimedCall call = delays.result(engine->state().scheduler.now());
  name_streams(call, bundle);
  return call;
}

}  // namespace tilewright
