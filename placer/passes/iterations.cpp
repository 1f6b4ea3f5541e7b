#include "placer/passes/iterations.h"

#include <algorithm>
#include <vector>

#include "placer/ir/slots.h"
#include "placer/passes/timing.h"
#include "support/format.h"

namespace tilewright {

bool keeps_iterations(const Plan& plan, const Flow& flow) {
  if (plan.graph().run_time.loops.empty()) return true;
  const Schedule& schedule = *plan.schedule;
  // When each object is taken and given back, wherever that happens.
  std::vector<std::vector<Time>> events;
  if (!flow.is_local()) events.push_back(flow.transfers);
  if (flow.source.site == Site::Core) {
    events.push_back(first_needed(flow.source, flow.objects));
    for (Time& time : events.emplace_back(made_times(flow))) --time;
  }
  for (const Terminal& sink : flow.sinks) {
    if (sink.site != Site::Core) continue;
    std::vector<Time> finished = finished_times(flow, sink);
    std::vector<Time> needed = first_needed(sink, flow.objects);
    if (flow.is_local(sink)) {
      // Only its uses count, since it takes no lock.
      finished = events.front();
      for (const ObjectAccess& use : sink.accesses)
        finished[use.object] = std::max(finished[use.object], use.time);
    } else {
      std::ranges::transform(needed, finished, needed.begin(), std::ranges::min);
      events.push_back(std::move(needed));
    }
    events.push_back(std::move(finished));
  }
  Time latest = -1;
  for (int object = 0; object < flow.objects; ++object) {
    const GuardId guard = schedule.guard_at(events[0][object]);
    const bool follows_another = object > 0 && schedule.guard_at(events[0][object - 1]) != guard;
    Time end = latest;
    for (const std::vector<Time>& times : events) {
      if (schedule.guard_at(times[object]) != guard || (follows_another && times[object] < latest))
        return false;
      end = std::max(end, times[object]);
    }
    latest = end;
  }
  const auto is_on_time = [&](const Terminal& end) {
    return end.site != Site::Host || std::ranges::all_of(end.accesses, [&](const ObjectAccess& access) {
             return schedule.guard_at(access.time) == schedule.guard_at(flow.transfers[access.object]);
           });
  };
  return is_on_time(flow.source) && std::ranges::all_of(flow.sinks, is_on_time);
}

bool share_iterations(const Plan& plan, const Flow& first, const Flow& second) {
  const auto guard_at = [&](Time time) { return plan.schedule->guard_at(time); };
  return plan.graph().run_time.loops.empty() ||
         std::ranges::equal(first.transfers, second.transfers, {}, guard_at, guard_at);
}

void check_iterations(const Plan& plan) {
  if (plan.graph().run_time.loops.empty()) return;
  const auto require = [&](bool holds, const Flow& flow) {
    if (holds) return;
    throw MappingError(
        {.id = "transfer-order",
         .message = format("the blocks of '{}' cannot be kept apart by iteration", flow.source.name),
         .where = plan.graph().lines[flow.source.line],
         .hint = "use each result in the iteration that makes it"},
        Certainty::NotFound);
  };
  for (const Flow& flow : plan.flows) require(keeps_iterations(plan, flow), flow);
  for (const FifoId fifo : plan.fifos.ids()) {
    for (const Lane& lane : find_lanes(plan, fifo))
      require(!lane.reader || share_iterations(plan, plan.flows[lane.writer], plan.flows[lane.reader]),
              plan.flows[lane.writer]);
  }
}

}  // namespace tilewright
