#include "placer/passes/timing.h"

#include <algorithm>
#include <numeric>

#include "support/format.h"

namespace tilewright {
namespace {

constexpr Time kUnused = -1;

std::vector<Time> last_accesses(const Terminal& terminal, int objects) {
  std::vector<Time> times(objects, kUnused);
  for (const Access& access : terminal.accesses)
    times[access.object] = std::max(times[access.object], access.time);
  return times;
}

void hold_back(std::vector<Time>& times) {
  std::partial_sum(times.begin(), times.end(), times.begin(), [](Time a, Time b) { return std::max(a, b); });
}

void bring_forward(std::vector<Time>& times) {
  std::partial_sum(times.rbegin(), times.rend(), times.rbegin(),
                   [](Time a, Time b) { return std::min(a, b); });
}

class Timer {
 public:
  explicit Timer(Plan& plan) : plan_(plan), outputs_(plan.stages.size()), is_timed_(plan.flows.size()) {
    for (int flow = 0; flow < std::ssize(plan.flows); ++flow) {
      const Terminal& source = plan.flows[flow].source;
      if (source.site == Site::Stage) outputs_[source.index].push_back(flow);
    }
  }

  // The flows, each after those that feed its stage.
  std::vector<int> run() && {
    for (int flow = static_cast<int>(plan_.flows.size()); flow-- > 0;) time(flow);
    std::ranges::reverse(finished_);
    return std::move(finished_);
  }

 private:
  void time(int index) {
    if (is_timed_[index]) return;
    is_timed_[index] = true;
    Flow& flow = plan_.flows[index];
    std::vector<Time> due(flow.objects, kNever);
    const auto need = [&](int object, Time time) { due[object] = std::min(due[object], time); };
    const auto need_all = [&](const std::vector<Time>& times) {
      for (int n = 0; n < flow.objects; ++n) need(n, times[n]);
    };
    for (const Terminal& sink : flow.sinks) {
      if (flow.is_local(sink)) continue;
      if (sink.site == Site::Host) {
        // The host waits for nothing, so an object's first part can wait for its last.
        need_all(last_accesses(sink, flow.objects));
        continue;
      }
      for (const Access& access : sink.accesses) need(access.object, transfer_time(step_at(access.time)));
      if (sink.site != Site::Stage) continue;
      for (const int output : outputs_[sink.index]) {
        const std::vector<int>& legs = plan_.flows[output].source.legs;
        if (std::ranges::find_first_of(legs, sink.legs) == legs.end()) continue;
        time(output);
        need_all(plan_.flows[output].transfers);
      }
    }

    const std::vector<Time> made = made_times(flow);
    for (int n = 0; n < flow.objects; ++n) {
      if (due[n] != kNever) continue;
      // What no sink uses must still pass. A stage has the room to keep it from hurrying those before it.
      due[n] = flow.source.site == Site::Stage && n > 0 ? std::max(made[n], due[n - 1] + kStepTime) : made[n];
    }
    bring_forward(due);
    if (flow.source.site == Site::Core && !std::ranges::equal(made, due, std::less_equal{})) refuse(flow);
    flow.transfers = std::move(due);
    finished_.push_back(index);
  }

  [[noreturn]] void refuse(const Flow& flow) const {
    throw MappingError(
        {.id = "transfer-order",
         .message =
             format("the results of '{}' are needed in orders that one queue cannot serve", flow.source.name),
         .where = plan_.graph().lines[flow.source.line],
         .hint = "use and write the results in the order in which they are made"},
        Certainty::NotFound);
  }

  Plan& plan_;
  std::vector<std::vector<int>> outputs_;  // the flows from each stage
  std::vector<bool> is_timed_;
  std::vector<int> finished_;
};

}  // namespace

void time_transfers(Plan& plan) {
  std::erase_if(plan.flows, [](const Flow& flow) { return flow.objects == 0; });
  std::vector<Flow> ordered;
  for (const int flow : Timer(plan).run()) ordered.push_back(std::move(plan.flows[flow]));
  plan.flows = std::move(ordered);
}

std::vector<Time> made_times(const Flow& flow) {
  std::vector<Time> times = last_accesses(flow.source, flow.objects);
  if (flow.source.site == Site::Core) {
    for (Time& time : times) ++time;
  }
  hold_back(times);
  return times;
}

std::vector<Time> first_needed(const Terminal& core, int objects) {
  std::vector<Time> times(objects, kNever);
  for (const Access& access : core.accesses)
    times[access.object] = std::min(times[access.object], access.time);
  bring_forward(times);
  return times;
}

std::vector<Time> finished_times(const Flow& flow, const Terminal& sink) {
  std::vector<Time> times = last_accesses(sink, flow.objects);
  const std::vector<Time> arrivals = flow.is_local(sink) ? made_times(flow) : flow.transfers;
  for (int n = 0; n < flow.objects; ++n) times[n] = std::max(times[n], arrivals[n]);
  hold_back(times);
  return times;
}

int most_alive(std::span<const Time> from, std::span<const Time> until) {
  int most = 1;
  for (int newest = 0, oldest = 0; newest < std::ssize(from); ++newest) {
    while (oldest < newest && until[oldest] < from[newest]) ++oldest;
    most = std::max(most, newest - oldest + 1);
  }
  return most;
}

int source_depth(const Flow& flow) {
  return most_alive(first_needed(flow.source, flow.objects), flow.transfers);
}

int sink_depth(const Flow& flow, const Terminal& sink) {
  return most_alive(flow.transfers, finished_times(flow, sink));
}

int shared_depth(const Flow& flow, const Terminal& sink) {
  return most_alive(first_needed(flow.source, flow.objects), finished_times(flow, sink));
}

int unhurried_depth(const Flow& flow, const Terminal& sink) {
  std::vector<Time> finished = last_accesses(sink, flow.objects);
  hold_back(finished);
  return most_alive(first_needed(sink, flow.objects), finished);
}

bool in_step(const Flow& first, const Flow& second, int slack) {
  return first.objects == second.objects && most_alive(first.transfers, second.transfers) <= slack + 1 &&
         most_alive(second.transfers, first.transfers) <= slack + 1;
}

}  // namespace tilewright
