#include "placer/ir/schedule.h"

#include <queue>

namespace tilewright {
namespace {

void list_firings(Schedule& schedule) {
  schedule.firings.assign(schedule.graph->nodes.size(), {});
  for (int step = 0; step < schedule.size(); ++step) {
    const int node = schedule.form(step).node;
    if (node != StepForm::kHostWrite) schedule.firings[node].push_back(step);
  }
}

}  // namespace

Schedule trace_order(const Graph& graph) {
  Schedule schedule{.graph = &graph};
  schedule.steps.reserve(graph.step_count);
  graph.for_each_step([&](const Step& step) {
    schedule.steps.push_back({step.form_index, static_cast<int>(step.time), schedule.values.size()});
    schedule.values.insert(schedule.values.end(), step.positions.begin(), step.positions.end());
    schedule.values.insert(schedule.values.end(), step.scalars.begin(), step.scalars.end());
  });
  list_firings(schedule);
  return schedule;
}

Schedule lockstep_order(const Schedule& traced) {
  // How far through its firings a step's node is, in fixed point. Host writes go as soon as they can.
  std::vector<int64_t> progress(traced.size(), -1);
  std::vector<int> waiting_for(traced.size());
  std::vector<std::vector<int>> followers(traced.size());
  const auto order = [&](int before, int after) {
    followers[before].push_back(after);
    ++waiting_for[after];
  };
  for (const std::vector<int>& steps : traced.firings) {
    for (int64_t firing = 0; firing < std::ssize(steps); ++firing) {
      progress[steps[firing]] = (firing << 32) / std::ssize(steps);
      if (firing > 0) order(steps[firing - 1], steps[firing]);
    }
  }

  using Candidate = std::pair<int64_t, int>;
  std::priority_queue<Candidate, std::vector<Candidate>, std::greater<>> ready;
  for (int step = 0; step < traced.size(); ++step) {
    const std::vector<Operand>& operands = traced.form(step).operands;
    for (int i = 0; i < std::ssize(operands); ++i) {
      if (operands[i].origin == Origin::Result) order(traced.producer(step, i), step);
    }
    if (waiting_for[step] == 0) ready.emplace(progress[step], step);
  }

  Schedule schedule{.graph = traced.graph, .values = traced.values};
  while (!ready.empty()) {
    const int step = ready.top().second;
    ready.pop();
    schedule.steps.push_back(traced.steps[step]);
    for (const int follower : followers[step]) {
      if (--waiting_for[follower] == 0) ready.emplace(progress[follower], follower);
    }
  }
  list_firings(schedule);
  return schedule;
}

}  // namespace tilewright
