// In: a Graph. Out: its steps, unrolled, in an order in which one processor could run them.
//
// Everything that the mapper derives (depths, core programs, the order of host tasks) is consistent with this
// one order. The array's queues are deterministic, so if they can finish in that order they finish in any.
//
//   traced      a(x[0])  a(x[1])  b(a[0])  y[0] = b[0]  b(a[1])  y[1] = b[1]
//   lockstep    a(x[0])  b(a[0])  y[0] = b[0]  a(x[1])  b(a[1])  y[1] = b[1]
#pragma once

#include <limits>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "graph/graph.h"
#include "placer/ir/storage.h"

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
  GuardId guard;
};

struct Schedule {
  const Graph* graph = nullptr;
  std::shared_ptr<const Graph> lowered;  // owns `graph`, if that is not the traced one
  Storage storage;
  IdVector<StepId, ScheduledStep> steps;
  std::vector<int64_t> values;
  IdVector<GraphNodeId, std::vector<StepId>> firings;
  IdVector<HostBufferId, std::vector<StepId>> writes;

  int size() const { return static_cast<int>(steps.size()); }
  const StepForm& form(StepId step) const { return graph->forms[steps[step].form]; }
  int64_t position(StepId step, int operand) const { return values[steps[step].first_value + operand]; }
  uint64_t scalar(StepId step, int index) const {
    return position(step, std::ssize(form(step).operands) + index);
  }
  GuardId guard_at(Time time) const {
    return step_at(time).index < size() ? steps[step_at(time)].guard : GuardId();
  }
  bool is_written_between(HostBufferId buffer, Time from, Time until) const;
  // The first and the last of the steps that run at once with this one, being joined by the cascade.
  std::pair<StepId, StepId> cascade_of(StepId step) const;
  // The step that gave a result operand.
  StepId producer(StepId step, int operand) const {
    return firings[form(step).operands[operand].node()][position(step, operand)];
  }
};

// Sets `firings` and `writes` from the steps.
void index_steps(Schedule& schedule);

Schedule trace_order(const Graph& graph);

// For each buffer, whether two writes to it may overlap.
IdVector<HostBufferId, bool> find_rewritten(const Schedule& schedule);

// The same steps with all nodes advancing together, each still in its own order. A callgraph that runs one
// kernel over every row before it starts the next then needs room for a few rows, not for all of them. No
// step passes one that uses its memory, nor leaves its iteration of a run-time loop.
Schedule lockstep_order(const Schedule& traced);

}  // namespace tilewright
