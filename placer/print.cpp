#include "placer/print.h"

#include <algorithm>

#include "support/format.h"

namespace tilewright {
namespace {

// "[0, 4, 8, 12, 16, 20, ..., 2876]"
template <typename Item>
std::string short_list(const std::vector<Item>& items) {
  constexpr size_t kMaxShown = 7;
  std::vector<std::string> parts;
  for (size_t i = 0; i < std::min(items.size(), kMaxShown); ++i) parts.push_back(std::to_string(items[i]));
  if (items.size() > kMaxShown) parts.back() = format("..., {}", items.back());
  return format("[{}]", join(parts, ", "));
}

std::string text_of(const Terminal& end) {
  if (end.site == Site::Host)
    return format("{} '{}'", end.store() ? format("store{}", end.store().index) : "host", end.name);
  if (end.site == Site::Fifo) return format("fifo{} legs {}", end.index, short_list(end.legs));
  std::vector<Time> times;
  times.reserve(end.accesses.size());
  for (const ObjectAccess& access : end.accesses) times.push_back(access.time);
  std::ranges::sort(times);
  return format("core{} '{}' at {}", end.index, end.name, short_list(times));
}

}  // namespace

std::string to_text(const Schedule& schedule) {
  std::string text;
  for (const StepId step : schedule.steps.ids()) {
    const StepForm& form = schedule.form(step);
    const size_t scalars = form.node ? schedule.graph->nodes[form.node].scalars.size() : 0;
    std::vector<std::string> values(form.operands.size() + scalars);
    for (int i = 0; i < std::ssize(values); ++i) values[i] = std::to_string(schedule.position(step, i));
    text += format("{}: {}\n", firing_time(step), step_text(*schedule.graph, form, values));
  }
  return text;
}

std::string to_text(const Plan& plan) {
  std::string text;
  for (const CoreId core : plan.cores.ids()) {
    std::vector<std::string> names;
    for (const GraphNodeId node : plan.cores[core]) names.push_back(plan.graph().nodes[node].name);
    text += format("core{}: {}\n", core.index, join(names, ", "));
  }
  for (const FifoId id : plan.fifos.ids()) {
    const Fifo& fifo = plan.fifos[id];
    text += format("fifo{} '{}': legs of {} bytes\n", id.index, fifo.name, short_list(fifo.leg_bytes));
  }
  for (int index = 0; const Store& store : plan.schedule->storage.stores)
    text += format("store{} '{}': {} bytes\n", index++, store.name, store.bytes);
  for (const FlowId id : plan.flows.ids()) {
    const Flow& flow = plan.flows[id];
    text +=
        format("flow{}: {} of {} bytes", id.index, counted(flow.objects, "object"), short_list(flow.parts));
    if (!flow.transfers.empty()) text += ", moved at " + short_list(flow.transfers);
    text += format("\n  from {}\n", text_of(flow.source));
    for (const Terminal& sink : flow.sinks) text += format("  to {}\n", text_of(sink));
  }
  return text;
}

std::string to_text(const Mapping& mapping) {
  std::string text = to_text(mapping.netlist, mapping.layout);
  for (const HostStreamId id : mapping.host_streams.ids()) {
    const HostStream& stream = mapping.host_streams[id];
    text += format("stream{}: {} {} for net{}\n", id.index, stream.writes() ? "writes" : "reads",
                   counted(std::ssize(stream.moves), "view"), stream.flow.index);
    for (const auto& [before, other, after] : stream.waits)
      text += format("  view {} waits for view {} of stream{}\n", before, after, other.index);
  }
  return text;
}

}  // namespace tilewright
