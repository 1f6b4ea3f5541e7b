#include "placer/ir/schedule.h"
#include "support/patterns/byte_set.h"
#include "support/patterns/pattern_algebra.h"

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <queue>
#include <tuple>

namespace tilewright {
namespace {

// Numbers the runs of steps within which the order does not matter to memory: no buffer is both read and
// written in one, nor written twice in one place.
IdVector<StepId, int> find_stretches(const Schedule& schedule) {
  const IdVector<HostBufferId, bool> is_rewritten = find_rewritten(schedule);
  IdVector<HostBufferId, int> read_in(is_rewritten.size(), -1);
  IdVector<HostBufferId, int> written_in(is_rewritten.size(), -1);
  IdVector<StepId, int> stretches;
  int stretch = 0;
  for (GuardId guard; const StepId step : schedule.steps.ids()) {
    const StepForm& form = schedule.form(step);
    bool ends = std::exchange(guard, schedule.steps[step].guard) != schedule.steps[step].guard;
    for (const bool is_noting : {false, true}) {
      for (size_t i = 0; i < form.operands.size(); ++i) {
        if (form.operands[i].origin != Origin::Host) continue;
        const HostBufferId buffer = form.operands[i].buffer();
        const bool writes = form.is_host_write() && i == 1;
        ends |= writes ? read_in[buffer] == stretch || (written_in[buffer] == stretch && is_rewritten[buffer])
                       : written_in[buffer] == stretch;
        if (is_noting) (writes ? written_in : read_in)[buffer] = stretch;
      }
      if (!is_noting && ends) ++stretch;
    }
    stretches.push_back(stretch);
  }
  return stretches;
}

}  // namespace

void index_steps(Schedule& schedule) {
  schedule.firings.assign(schedule.graph->nodes.size(), {});
  schedule.writes.assign(schedule.graph->buffers.size(), {});
  for (const StepId step : schedule.steps.ids()) {
    const StepForm& form = schedule.form(step);
    (form.node ? schedule.firings[form.node] : schedule.writes[form.operands[1].buffer()]).push_back(step);
  }
}

bool Schedule::is_written_between(HostBufferId buffer, Time from, Time until) const {
  const auto next = std::ranges::lower_bound(writes[buffer], step_at(from));
  return next != writes[buffer].end() && *next < step_at(until);
}

Schedule trace_order(const Graph& graph) {
  Schedule schedule{.graph = &graph};
  schedule.steps.reserve(graph.step_count);
  graph.for_each_step([&](const Step& step) {
    schedule.steps.push_back({step.form_id, static_cast<int>(step.time), schedule.values.size(), step.guard});
    schedule.values.insert(schedule.values.end(), step.positions.begin(), step.positions.end());
    schedule.values.insert(schedule.values.end(), step.scalars.begin(), step.scalars.end());
  });
  index_steps(schedule);
  return schedule;
}

std::pair<StepId, StepId> Schedule::cascade_of(StepId step) const {
  const auto sends = [&](int index) {
    const GraphNodeId node = index < 0 ? GraphNodeId() : form(StepId(index)).node;
    return node && graph->nodes[node].cascade_to;
  };
  std::pair<StepId, StepId> ends{step, step};
  while (sends(ends.first.index - 1)) --ends.first.index;
  while (sends(ends.second.index)) ++ends.second.index;
  return ends;
}

IdVector<HostBufferId, bool> find_rewritten(const Schedule& schedule) {
  IdVector<HostBufferId, bool> is_rewritten(schedule.graph->buffers.size());
  IdVector<HostBufferId, ByteSet> written(is_rewritten.size());
  for (const StepId step : schedule.steps.ids()) {
    if (!schedule.form(step).is_host_write()) continue;
    const Operand& view = schedule.form(step).operands[1];
    if (is_rewritten[view.buffer()]) continue;
    is_rewritten[view.buffer()] =
        view.shift || !written[view.buffer()].add(shifted(view.pattern, schedule.position(step, 1)));
  }
  return is_rewritten;
}

Schedule lockstep_order(const Schedule& traced) {
  const IdVector<StepId, int> stretches = find_stretches(traced);
  // How far through its firings in the stretch a step's node is, in fixed point. Host writes go as soon as
  // they can.
  IdVector<StepId, int64_t> progress(traced.size(), -1);
  IdVector<StepId, int> waiting_for(traced.size());
  IdVector<StepId, boost::container::small_vector<StepId, 2>> followers(traced.size());
  const auto order = [&](StepId before, StepId after) {
    followers[before].push_back(after);
    ++waiting_for[after];
  };
  for (const std::vector<StepId>& steps : traced.firings) {
    for (auto first = steps.begin(); first != steps.end();) {
      const auto last =
          std::find_if(first, steps.end(), [&](StepId step) { return stretches[step] != stretches[*first]; });
      for (auto step = first; step != last; ++step) {
        progress[*step] = ((step - first) << 32) / (last - first);
        if (step != first) order(step[-1], *step);
      }
      first = last;
    }
  }

  // List scheduling by progress. Boost's topological sort takes no priority.
  using ReadyStep = std::tuple<int, int64_t, StepId>;
  std::priority_queue<ReadyStep, std::vector<ReadyStep>, std::greater<>> ready;
  for (const StepId step : traced.steps.ids()) {
    const std::vector<Operand>& operands = traced.form(step).operands;
    for (int i = 0; i < std::ssize(operands); ++i) {
      if (operands[i].origin == Origin::Result) order(traced.producer(step, i), step);
    }
    if (waiting_for[step] == 0) ready.emplace(stretches[step], progress[step], step);
  }

  Schedule schedule{.graph = traced.graph, .values = traced.values};
  while (!ready.empty()) {
    const StepId step = std::get<StepId>(ready.top());
    ready.pop();
    schedule.steps.push_back(traced.steps[step]);
    for (const StepId follower : followers[step]) {
      if (--waiting_for[follower] == 0) ready.emplace(stretches[follower], progress[follower], follower);
    }
  }
  index_steps(schedule);
  return schedule;
}

}  // namespace tilewright
