// In: a Graph. Out: its steps, unrolled, in an order in which one processor could run them.
//
// Everything that the mapper derives (depths, core programs, the order of host tasks) is consistent with this
// one order. The array's queues are deterministic, so if they can finish in that order they finish in any.
#pragma once

#include <limits>
#include <span>
#include <vector>

#include "graph/graph.h"

namespace tilewright {

// Step s runs at time 2s + 1, and the transfers that it needs happen at 2s.
using Time = int32_t;
inline constexpr Time kStepTime = 2;
inline constexpr Time kNever = std::numeric_limits<Time>::max();

constexpr Time transfer_time(int step) { return kStepTime * step; }
constexpr Time firing_time(int step) { return transfer_time(step) + 1; }
constexpr int step_at(Time time) { return time / kStepTime; }

struct ScheduledStep {
  int form = 0;
  int traced_at = 0;  // its place in the trace
  size_t first_value = 0;
};

struct Schedule {
  const Graph* graph = nullptr;
  std::vector<ScheduledStep> steps;
  std::vector<int64_t> values;
  std::vector<std::vector<int>> firings;  // the steps of each node

  int size() const { return static_cast<int>(steps.size()); }
  const StepForm& form(int step) const { return graph->forms[steps[step].form]; }
  int64_t position(int step, int operand) const { return values[steps[step].first_value + operand]; }
  uint64_t scalar(int step, int index) const {
    return position(step, std::ssize(form(step).operands) + index);
  }
  // The step that gave a result operand.
  int producer(int step, int operand) const {
    return firings[form(step).operands[operand].source][position(step, operand)];
  }
};

Schedule trace_order(const Graph& graph);

// The same steps with all nodes advancing together, each still in its own order. A callgraph that runs one
// kernel over every row before it starts the next then needs room for a few rows, not for all of them.
Schedule lockstep_order(const Schedule& traced);

}  // namespace tilewright
