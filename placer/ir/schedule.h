// In: a Graph. Out: its steps, unrolled, in an order in which one processor could run them.
//
// Everything that the mapper derives (depths, core programs, the order of host tasks) is consistent with this
// one order. The array's queues are deterministic, so if they can finish in that order they finish in any.
//
//   traced      a(x[0])  a(x[1])  b(a[0])  y[0] = b[0]  b(a[1])  y[1] = b[1]
//   lockstep    a(x[0])  b(a[0])  y[0] = b[0]  a(x[1])  b(a[1])  y[1] = b[1]
#pragma once

#include <limits>
#include <span>
#include <vector>

#include "graph/graph.h"

namespace tilewright {

using StepId = Id<struct ScheduledStep>;

// Step s runs at time 2s + 1, and the transfers that it needs happen at 2s.
using Time = int32_t;
inline constexpr Time kStepTime = 2;
inline constexpr Time kNever = std::numeric_limits<Time>::max();

constexpr Time transfer_time(StepId step) { return kStepTime * step.index; }
constexpr Time firing_time(StepId step) { return transfer_time(step) + 1; }
constexpr StepId step_at(Time time) { return StepId(time / kStepTime); }

struct ScheduledStep {
  FormId form;
  int traced_at = 0;  // its place in the trace
  size_t first_value = 0;
};

struct Schedule {
  const Graph* graph = nullptr;
  IdVector<StepId, ScheduledStep> steps;
  std::vector<int64_t> values;
  IdVector<GraphNodeId, std::vector<StepId>> firings;

  int size() const { return static_cast<int>(steps.size()); }
  const StepForm& form(StepId step) const { return graph->forms[steps[step].form]; }
  int64_t position(StepId step, int operand) const { return values[steps[step].first_value + operand]; }
  uint64_t scalar(StepId step, int index) const {
    return position(step, std::ssize(form(step).operands) + index);
  }
  // The step that gave a result operand.
  StepId producer(StepId step, int operand) const {
    return firings[form(step).operands[operand].node()][position(step, operand)];
  }
};

Schedule trace_order(const Graph& graph);

// The same steps with all nodes advancing together, each still in its own order. A callgraph that runs one
// kernel over every row before it starts the next then needs room for a few rows, not for all of them.
Schedule lockstep_order(const Schedule& traced);

}  // namespace tilewright
