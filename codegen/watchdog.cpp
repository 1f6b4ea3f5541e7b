#include "codegen/watchdog.h"

#include <algorithm>
#include <cmath>

#include "device/driver.h"
#include "device/timing.h"
#include "simulator/timing/estimate.h"
#include "simulator/timing/timed_call.h"
#include "support/arithmetic.h"
#include "support/format.h"

namespace tilewright {
namespace {

// Of all the firings of a node. Each is charged for clearing and storing every buffer.
double cycles_of(const Schedule& schedule, GraphNodeId kernel, const Timing& timing,
                 const KernelCosts& costs) {
  const auto found = costs.find(schedule.graph->nodes[schedule.graph->original_of(kernel)].name);
  // Its locks and the call; and its dearest count, with a stall in every cycle.
  double more = 200;
  if (found != costs.end())
    more += 2 * static_cast<double>(std::ranges::max(found->second, {}, &CountedFiring::cycles).cycles);
  double cycles = 0;
  for (const StepId step : schedule.firings[kernel]) {
    const StepForm& form = schedule.form(step);
    int64_t bytes = 0;
    for (const Operand& operand : form.operands) bytes += operand.type.bytes();
    for (const ArrayType& result : form.results) bytes += result.bytes();
    cycles += more + static_cast<double>(form.cycles + divide_up(2 * bytes, timing.store_bytes_per_cycle));
    for (const StridedCopy& copy : form.copies) cycles += static_cast<double>(timing.copy_cycles(copy));
    if (!schedule.graph->is_kernel(kernel)) cycles += 2 * static_cast<double>(bytes);  // to clear the result
  }
  return cycles;
}

// The line of the kernel that works longest.
SourceLocation busiest_line(const Mapping& mapping, const Timing& timing, const KernelCosts& costs) {
  const Graph& graph = mapping.plan.graph();
  LineId line = graph.forms.front().line;
  double most = 0;
  for (const GraphNodeId node : graph.nodes.ids()) {
    const double cycles = graph.is_kernel(node) ? cycles_of(*mapping.schedule, node, timing, costs) : 0;
    if (cycles <= most) continue;
    most = cycles;
    line = graph.nodes[node].line;
  }
  return graph.lines[line];
}

double serial_seconds(const Mapping& mapping, const Bundle& bundle, const KernelCosts& costs) {
  const Timing timing = Timing::of(*mapping.device);
  double cycles = 0;
  for (const std::vector<GraphNodeId>& core : mapping.plan.cores) {
    for (const GraphNodeId kernel : core) cycles += cycles_of(*mapping.schedule, kernel, timing, costs);
  }
  for (const FlowId id : mapping.plan.flows.ids()) {
    const Flow& flow = mapping.plan.flows[id];
    // Each end is charged for the bytes, and for filling the whole route once for each piece that it moves.
    const int64_t crossing = std::ssize(mapping.layout_of(id).route) * timing.switch_cycles;
    const auto cost_at = [&](const Terminal& end) {
      return flow.bytes() / timing.stream_bytes_per_cycle +
             crossing * (std::ssize(flow.parts) + std::ssize(end.legs));
    };
    int64_t each = cost_at(flow.source);
    for (const Terminal& sink : flow.sinks) each += cost_at(sink);
    cycles += static_cast<double>(each) * flow.objects;
  }
  // No instruction costs more than one that starts a channel's first task.
  const int slowest = timing.mask_write_cycles + timing.read_task_cycles + timing.first_read_task_cycles;
  cycles += static_cast<double>(bundle.instructions.size()) * slowest;
  // At worst each word from the host takes a burst of its own.
  for (const HostStream& stream : mapping.host_streams) {
    const Flow& flow = mapping.plan.flows[stream.flow];
    cycles += static_cast<double>(divide_up(flow.bytes(), kWordBytes)) * flow.objects * timing.burst_bytes *
              timing.clock_mhz * 1e6 / timing.host_bytes_per_second;
  }
  return timing.launch_seconds + timing.python_seconds + cycles / (timing.clock_mhz * 1e6);
}

}  // namespace

double serial_seconds(const GeneratedDesign& design, const KernelCosts& costs) {
  const std::vector<const Bundle*> bundles = design.bundle.configurations();
  double seconds = bundles.size() == 1 ? 0
                                       : static_cast<double>(bundles.size()) *
                                             Timing::of(design.bundle.device()).reconfiguration_seconds;
  for (size_t index = 0; index < bundles.size(); ++index)
    seconds += serial_seconds(design.configurations[index], *bundles[index], costs);
  return seconds;
}

std::optional<Diagnostic> watchdog_warning(const GeneratedDesign& design, const KernelCosts& costs) {
  if (serial_seconds(design, costs) <= kWatchdogSeconds) return std::nullopt;
  // Each configuration is a launch of its own.
  double seconds = 0;
  Bundle counted = design.bundle;
  add_costs(counted, costs);
  for (const Bundle* each : counted.configurations())
    seconds = std::max(seconds, summarise(time_call(*each, 0), each->manifest).seconds);
  if (seconds <= kWatchdogSeconds) return std::nullopt;
  return Diagnostic{
      .id = "watchdog",
      .message =
          format("one call of '{}' is estimated at {:.2f} s, and the NPU's driver may stop a call after {} s",
                 design.graph->name, seconds, kWatchdogSeconds),
      .where = busiest_line(design.mapping(), Timing::of(*design.mapping().device), costs),
      .notes = {"the simulator has no such limit"},
      .hint = format("build it for 1/{} of the work or less, and call it that many times",
                     static_cast<int64_t>(std::floor(seconds / kWatchdogSeconds)) + 1),
      .severity = Severity::Warning};
}

}  // namespace tilewright
