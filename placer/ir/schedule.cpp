#include "placer/ir/schedule.h"

#include <queue>

namespace tilewright {
namespace {

void list_firings(Schedule& schedule) {
  schedule.firings.assign(schedule.graph->nodes.size(), {});
  for (const StepId step : schedule.steps.ids()) {
    const GraphNodeId node = schedule.form(step).node;
    if (node) schedule.firings[node].push_back(step);
  }
}

}  // namespace

Schedule trace_order(const Graph& graph) {
  Schedule schedule{.graph = &graph};
  schedule.steps.reserve(graph.step_count);
  graph.for_each_step([&](const Step& step) {
    schedule.steps.push_back({step.form_id, static_cast<int>(step.time), schedule.values.size()});
    schedule.values.insert(schedule.values.end(), step.positions.begin(), step.positions.end());
    schedule.values.insert(schedule.values.end(), step.scalars.begin(), step.scalars.end());
  });
  list_firings(schedule);
  return schedule;
}

Schedule lockstep_order(const Schedule& traced) {
  // How far through its firings a step's node is, in fixed point. Host writes go as soon as they can.
  IdVector<StepId, int64_t> progress(traced.size(), -1);
  IdVector<StepId, int> waiting_for(traced.size());
  IdVector<StepId, std::vector<StepId>> followers(traced.size());
  const auto order = [&](StepId before, StepId after) {
    followers[before].push_back(after);
    ++waiting_for[after];
  };
  for (const std::vector<StepId>& steps : traced.firings) {
    for (int64_t firing = 0; firing < std::ssize(steps); ++firing) {
      progress[steps[firing]] = (firing << 32) / std::ssize(steps);
      if (firing > 0) order(steps[firing - 1], steps[firing]);
    }
  }

  // List scheduling by progress. Boost's topological sort takes no priority.
  using ReadyStep = std::pair<int64_t, StepId>;
  std::priority_queue<ReadyStep, std::vector<ReadyStep>, std::greater<>> ready;
  for (const StepId step : traced.steps.ids()) {
    const std::vector<Operand>& operands = traced.form(step).operands;
    for (int i = 0; i < std::ssize(operands); ++i) {
      if (operands[i].origin == Origin::Result) order(traced.producer(step, i), step);
    }
    if (waiting_for[step] == 0) ready.emplace(progress[step], step);
  }

  Schedule schedule{.graph = traced.graph, .values = traced.values};
  while (!ready.empty()) {
    const StepId step = ready.top().second;
    ready.pop();
    schedule.steps.push_back(traced.steps[step]);
    for (const StepId follower : followers[step]) {
      if (--waiting_for[follower] == 0) ready.emplace(progress[follower], follower);
    }
  }
  list_firings(schedule);
  return schedule;
}

}  // namespace tilewright
