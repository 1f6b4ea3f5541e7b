#include "simulator/timing/timeline.h"

#include <nlohmann/json.hpp>

#include "simulator/timing/estimate.h"
#include "simulator/timing/timed_call.h"

namespace tilewright {
namespace {

using Json = nlohmann::ordered_json;

// Of one configuration, which begins `start` microseconds into the call.
void add_events(const Manifest& manifest, const TimedCall& call, double start, int& thread, Json& events) {
  const auto microseconds = [&](int64_t cycles) {
    return static_cast<double>(cycles) / call.timing.clock_mhz;
  };
  for (const Track& track : call.tracks) {
    ++thread;
    const char* category = track.kind == Track::Kind::Core     ? "kernel"
                           : track.kind == Track::Kind::Stream ? "transfer"
                                                               : "instruction";
    events.push_back({{"ph", "M"},
                      {"name", "thread_name"},
                      {"pid", 1},
                      {"tid", thread},
                      {"args", {{"name", track.name(manifest)}}}});
    for (const Activity& activity : track.activities) {
      events.push_back(
          {{"ph", "X"},
           {"name", activity.instance < 0 ? category : manifest.instances[activity.instance].name},
           {"cat", category},
           {"pid", 1},
           {"tid", thread},
           {"ts", start + microseconds(activity.start)},
           {"dur", microseconds(activity.end - activity.start)},
           {"args",
            {{"count", activity.count}, {"busy", share(activity.busy, activity.end - activity.start)}}}});
    }
  }
}

}  // namespace

std::string timeline(const Bundle& bundle) {
  std::vector<TimedCall> calls;
  for (const Bundle* each : bundle.configurations()) calls.push_back(time_call(*each, kTimelineActivities));
  return timeline(bundle, calls);
}

std::string timeline(const Bundle& bundle, std::span<const TimedCall> calls) {
  const Timing timing = Timing::of(bundle.device());
  Json events = Json::array();
  events.push_back(
      {{"ph", "M"}, {"name", "process_name"}, {"pid", 1}, {"args", {{"name", bundle.manifest.application}}}});
  std::vector<Estimate> parts;
  int thread = 0;
  for (double start = 0; const Bundle* each : bundle.configurations()) {
    const TimedCall& call = calls[parts.size()];
    add_events(each->manifest, call, start, thread, events);
    parts.push_back(summarise(call, each->manifest));
    start += (parts.back().seconds - timing.python_seconds + timing.reconfiguration_seconds) * 1e6;
  }
  const Estimate summary = in_turn(parts, timing);
  const Json whole = {{"traceEvents", std::move(events)},
                      {"displayTimeUnit", "ns"},
                      {"otherData", {{"seconds", summary.seconds}, {"bottleneck", summary.bottleneck}}}};
  return whole.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace tilewright
