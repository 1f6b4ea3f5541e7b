#include "placer/passes/timing.h"

#include <algorithm>
#include <numeric>

#include "support/format.h"

namespace tilewright {
namespace {

constexpr Time kUnused = -1;

std::vector<Time> last_accesses(const Terminal& terminal, int objects) {
  std::vector<Time> times(objects, kUnused);
  for (const ObjectAccess& access : terminal.accesses)
    times[access.object] = std::max(times[access.object], access.time);
  return times;
}

class TransferTimer {
 public:
  explicit TransferTimer(Plan& plan)
      : plan_(plan), outputs_(plan.fifos.size()), is_timed_(plan.flows.size()) {
    for (const FlowId flow : plan.flows.ids()) {
      const Terminal& source = plan.flows[flow].source;
      if (source.site == Site::Fifo) outputs_[source.fifo()].push_back(flow);
    }
  }

  // The flows, each after those that feed its FIFO.
  std::vector<FlowId> run() && {
    for (size_t index = plan_.flows.size(); index-- > 0;) time(FlowId(index));
    std::ranges::reverse(finished_);
    return std::move(finished_);
  }

 private:
  // A depth-first walk that times a FIFO's outputs before its inputs. It follows legs, which the plan keeps
  // no graph of, and the order in which it ends is the new order of the flows.
  void time(FlowId index) {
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
      for (const ObjectAccess& access : sink.accesses)
        need(access.object, transfer_time(step_at(access.time)));
      if (sink.site != Site::Fifo) continue;
      for (const FlowId output : outputs_[sink.fifo()]) {
        const std::vector<int>& legs = plan_.flows[output].source.legs;
        if (std::ranges::find_first_of(legs, sink.legs) == legs.end()) continue;
        time(output);
        need_all(plan_.flows[output].transfers);
      }
    }

    const std::vector<Time> made = made_times(flow);
    for (int n = 0; n < flow.objects; ++n) {
      if (due[n] != kNever) continue;
      // An object that no sink uses must still be sent. A FIFO sends it after the one before, as an earlier
      // time would pull that one forward too; a core has no room to keep it.
      due[n] = flow.source.site == Site::Fifo && n > 0 ? std::max(made[n], due[n - 1] + kStepTime) : made[n];
    }
    suffix_min(due);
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
  IdVector<FifoId, std::vector<FlowId>> outputs_;  // the flows from each FIFO
  IdVector<FlowId, bool> is_timed_;
  std::vector<FlowId> finished_;
};

}  // namespace

void prefix_max(std::vector<Time>& times) {
  std::partial_sum(times.begin(), times.end(), times.begin(), [](Time a, Time b) { return std::max(a, b); });
}

void suffix_min(std::vector<Time>& times) {
  std::partial_sum(times.rbegin(), times.rend(), times.rbegin(),
                   [](Time a, Time b) { return std::min(a, b); });
}

void time_transfers(Plan& plan) {
  std::erase_if(plan.flows, [](const Flow& flow) { return flow.objects == 0; });
  IdVector<FlowId, Flow> ordered;
  for (const FlowId flow : TransferTimer(plan).run()) ordered.push_back(std::move(plan.flows[flow]));
  plan.flows = std::move(ordered);
}

std::vector<Time> made_times(const Flow& flow) {
  std::vector<Time> times = last_accesses(flow.source, flow.objects);
  if (flow.source.site == Site::Core) {
    for (Time& time : times) ++time;
  }
  prefix_max(times);
  return times;
}

std::vector<Time> first_needed(const Terminal& core, int objects) {
  std::vector<Time> times(objects, kNever);
  for (const ObjectAccess& access : core.accesses)
    times[access.object] = std::min(times[access.object], access.time);
  suffix_min(times);
  return times;
}

std::vector<Time> finished_times(const Flow& flow, const Terminal& sink) {
  std::vector<Time> times = last_accesses(sink, flow.objects);
  const std::vector<Time> arrivals = flow.is_local(sink) ? made_times(flow) : flow.transfers;
  for (int n = 0; n < flow.objects; ++n) times[n] = std::max(times[n], arrivals[n]);
  prefix_max(times);
  return times;
}

int max_live(std::span<const Time> from, std::span<const Time> until) {
  int most = 1;
  for (int newest = 0, oldest = 0; newest < std::ssize(from); ++newest) {
    while (oldest < newest && until[oldest] < from[newest]) ++oldest;
    most = std::max(most, newest - oldest + 1);
  }
  return most;
}

int source_depth(const Flow& flow) {
  return max_live(first_needed(flow.source, flow.objects), flow.transfers);
}

int sink_depth(const Flow& flow, const Terminal& sink) {
  return max_live(flow.transfers, finished_times(flow, sink));
}

int shared_depth(const Flow& flow, const Terminal& sink) {
  return max_live(first_needed(flow.source, flow.objects), finished_times(flow, sink));
}

int live_depth(const Flow& flow, const Terminal& sink) {
  std::vector<Time> finished = last_accesses(sink, flow.objects);
  prefix_max(finished);
  return max_live(first_needed(sink, flow.objects), finished);
}

bool can_read_early(const Plan& plan, const Flow& flow, const Flow& other) {
  return std::ranges::none_of(flow.source.accesses, [&](const ObjectAccess& read) {
    return plan.schedule->is_written_between(plan.views[read.view()].buffer, other.transfers[read.object],
                                             read.time);
  });
}

bool in_step(const Flow& first, const Flow& second, int slack) {
  return first.objects == second.objects && max_live(first.transfers, second.transfers) <= slack + 1 &&
         max_live(second.transfers, first.transfers) <= slack + 1;
}

}  // namespace tilewright
