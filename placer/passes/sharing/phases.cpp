#include "placer/passes/sharing/phases.h"

#include <algorithm>
#include <unordered_map>
#include <vector>

#include "support/arithmetic.h"

namespace tilewright {

namespace {

int64_t cycles_of(const Graph& graph, const StepForm& form, const CountedCycles& counted) {
  // Keeps the sum over the longest trace within range.
  constexpr int64_t kHeaviestFiring = int64_t{1} << 36;
  int64_t bytes = 0;
  for (const Operand& operand : form.operands) bytes += operand.type.bytes();
  for (const ArrayType& result : form.results) bytes += result.bytes();
  int64_t cycles = form.cycles;
  if (cycles == 0 && counted && graph.is_kernel(form.node))
    cycles = counted(graph.original_of(form.node), form.line);
  return std::min(cycles > 0 ? cycles : divide_up(bytes, kWordBytes), kHeaviestFiring);
}

}  // namespace

IdVector<CoreId, CoreWork> find_phases(const Plan& plan, const CountedCycles& counted) {
  const Schedule& schedule = *plan.schedule;
  const Graph& graph = plan.graph();
  IdVector<GraphNodeId, CoreId> core_of(graph.nodes.size());
  for (const CoreId core : plan.cores.ids()) {
    for (const GraphNodeId node : plan.cores[core]) core_of[node] = core;
  }
  IdVector<CoreId, CoreWork> work(plan.cores.size());
  IdVector<CoreId, int64_t> starts(plan.cores.size());
  IdVector<CoreId, int64_t> ends(plan.cores.size());
  std::unordered_map<const StepForm*, int64_t> weights;
  IdVector<StepId, int64_t> done(schedule.size());
  IdVector<HostBufferId, int64_t> written(graph.buffers.size());
  for (const StepId step : schedule.steps.ids()) {
    const StepForm& form = schedule.form(step);
    int64_t& time = done[step];
    for (int i = 0; i < (form.is_host_write() ? 1 : std::ssize(form.operands)); ++i) {
      const Operand& operand = form.operands[i];
      if (operand.origin == Origin::Result) time = std::max(time, done[schedule.producer(step, i)]);
      if (operand.origin == Origin::Host) time = std::max(time, written[operand.buffer()]);
    }
    if (form.is_host_write()) {
      written[form.operands[1].buffer()] = std::max(written[form.operands[1].buffer()], time);
    } else if (const CoreId core = core_of[form.node]) {
      if (work[core].cycles == 0) starts[core] = time;
      const auto [known, is_new] = weights.try_emplace(&form);
      if (is_new) known->second = cycles_of(graph, form, counted);
      ends[core] = time = std::max(time, ends[core]) + known->second;
      work[core].cycles += known->second;
    }
  }

  std::vector<CoreId> by_start;
  for (const CoreId core : plan.cores.ids()) by_start.push_back(core);
  std::ranges::stable_sort(by_start, {}, [&](CoreId core) { return starts[core]; });
  int phase = -1;
  int64_t begin = 0;
  int64_t end = 0;
  for (const CoreId core : by_start) {
    // A phase may begin while the last of the one before drains.
    if (4 * (end - starts[core]) <= std::min(end - begin, ends[core] - starts[core])) {
      ++phase;
      begin = starts[core];
    }
    end = std::max(end, ends[core]);
    work[core].phase = phase;
  }
  return work;
}

}  // namespace tilewright
