#include "placer/passes/core_data.h"

#include <algorithm>

#include "support/arithmetic.h"
#include "support/format.h"

namespace tilewright {
namespace {

// Whether loops of a few statements give the sequence, so that the core's program stays short.
bool is_regular(std::span<const int64_t> sequence) {
  constexpr int64_t kMaxTerms = 8;
  LoopFolder folder;
  for (const int64_t& value : sequence) folder.add(0, {&value, 1});
  return folded_size(std::move(folder).finish()) <= kMaxTerms;
}

int reserve(CoreData& data, std::string name, std::string contents) {
  contents.resize(round_up(std::ssize(contents), kWordBytes));
  data.reservations.push_back({std::move(name), std::ssize(contents)});
  data.contents.push_back(std::move(contents));
  return static_cast<int>(data.reservations.size()) - 1;
}

// Stores each value once if the order of the entries is then still regular, and otherwise one for each
// firing.
void tabulate(CoreData& data, ScalarSource& source, std::string name, const std::vector<int64_t>& values) {
  std::string table;
  const auto append = [&](int64_t value) {
    for (int byte = 0; byte < source.bytes; ++byte) table.push_back(static_cast<char>(value >> 8 * byte));
  };
  std::map<int64_t, int64_t> stored;
  for (const int64_t value : values) {
    const auto [entry, is_new] = stored.try_emplace(value, table.size());
    if (is_new) append(value);
    source.offsets.push_back(entry->second);
  }
  if (!is_regular(source.offsets)) {
    table.clear();
    for (size_t firing = 0; firing < values.size(); ++firing) {
      source.offsets[firing] = std::ssize(table);
      append(values[firing]);
    }
  }
  source.kind = ScalarSource::Kind::Table;
  source.reservation = reserve(data, std::move(name), std::move(table));
}

// Each distinct value has an entry, and the host writes those that are formulas.
void tabulate_formulas(CoreData& data, ScalarSource& source, std::string name, const Schedule& schedule,
                       GraphNodeId kernel, int scalar) {
  const Node& node = schedule.graph->nodes[kernel];
  const ElementType element = *node.kernel.type->parameters[node.scalars[scalar].parameter].element;
  source.kind = ScalarSource::Kind::Table;
  source.reservation = static_cast<int>(data.reservations.size());
  std::string table;
  std::map<std::pair<bool, uint64_t>, int64_t> entries;
  for (const StepId step : schedule.firings[kernel]) {
    const bool is_formula = std::ranges::count(schedule.form(step).run_time_scalars, scalar) > 0;
    const uint64_t value = schedule.scalar(step, scalar);
    const auto [entry, is_new] = entries.try_emplace({is_formula, value}, table.size());
    source.offsets.push_back(entry->second);
    if (!is_new) continue;
    for (int byte = 0; byte < source.bytes; ++byte) table.push_back(static_cast<char>(value >> 8 * byte));
    if (is_formula) data.bound.push_back({source.reservation, entry->second, FormulaId(value), element});
  }
  reserve(data, std::move(name), std::move(table));
}

// A core follows the loops in which it fires, and those in which it only lets objects pass.
void add_counts(CoreData& data, const Plan& plan, CoreId core) {
  const RunTimeTable& table = plan.graph().run_time;
  if (table.loops.empty()) return;
  const auto reservation = static_cast<int>(data.reservations.size());
  const auto follow = [&](Time time) {
    for (GuardId guard = plan.schedule->guard_at(time); guard; guard = table.outer_of(guard)) {
      const FormulaId count = table.loops[table.guards[guard].loop].count;
      if (data.counts.try_emplace(count, data.bound.size()).second)
        data.bound.push_back({reservation, (std::ssize(data.counts) - 1) * kWordBytes, count});
    }
  };
  for (const GraphNodeId node : plan.cores[core]) {
    for (const StepId step : plan.schedule->firings[node]) follow(firing_time(step));
  }
  for (const Flow& flow : plan.flows) {
    if (std::ranges::count(flow.sinks, PlanNode(core), &Terminal::place) > 0)
      std::ranges::for_each(flow.transfers, follow);
  }
  if (data.counts.empty()) return;
  data.reservations.push_back({"loop counts", std::ssize(data.counts) * kWordBytes, true});
  data.contents.emplace_back();
}

void add_scalars(CoreData& data, const Schedule& schedule, GraphNodeId kernel) {
  const Node& node = schedule.graph->nodes[kernel];
  std::vector<ScalarSource>& sources = data.scalars[kernel];
  int64_t runtime_bytes = 0;
  for (int index = 0; index < std::ssize(node.scalars); ++index) {
    const Parameter& parameter = node.kernel.type->parameters[node.scalars[index].parameter];
    ScalarSource& source = sources.emplace_back();
    source.bytes = std::max(kWordBytes, size_of(*parameter.element));
    if (!node.scalars[index].varies) {
      source.offsets = {round_up(runtime_bytes, source.bytes)};
      runtime_bytes = source.offsets[0] + source.bytes;
      continue;
    }
    const auto takes_formula = [&](StepId step) {
      return std::ranges::count(schedule.form(step).run_time_scalars, index) > 0;
    };
    if (std::ranges::any_of(schedule.firings[kernel], takes_formula)) {
      tabulate_formulas(data, source, format("{}.{} table", node.name, parameter.name), schedule, kernel,
                        index);
      continue;
    }
    std::vector<int64_t> values;
    for (const StepId step : schedule.firings[kernel])
      values.push_back(static_cast<int64_t>(schedule.scalar(step, index)));
    source.kind = ScalarSource::Kind::Computed;
    // Those of operators follow the loops of their stages, and a table of them would soon fill the core.
    if (!node.kernel.is_generated && !is_regular(values))
      tabulate(data, source, format("{}.{} table", node.name, parameter.name), values);
  }
  if (runtime_bytes == 0) return;
  for (ScalarSource& source : sources) {
    if (source.kind == ScalarSource::Kind::Runtime)
      source.reservation = static_cast<int>(data.reservations.size());
  }
  data.reservations.push_back({node.name + " parameters", runtime_bytes, true});
  data.contents.emplace_back();
}

void add_constants(CoreData& data, const Schedule& schedule, GraphNodeId kernel) {
  const Node& node = schedule.graph->nodes[kernel];
  for (const StepId step : schedule.firings[kernel]) {
    for (int port = 0; port < std::ssize(node.inputs); ++port) {
      const ConstantId constant(schedule.position(step, port));
      if (schedule.form(step).operands[port].origin != Origin::Constant || data.constants.contains(constant))
        continue;
      data.constants[constant] = reserve(data, format("{}.{} constant", node.name, node.inputs[port].name),
                                         std::string(schedule.graph->constants[constant].view()));
    }
  }
}

}  // namespace

CoreData find_core_data(const Plan& plan, CoreId core, MemoryNeeds needs) {
  const Schedule& schedule = *plan.schedule;
  const Graph& graph = plan.graph();
  const std::vector<GraphNodeId>& kernels = plan.cores[core];
  CoreData data{.reservations = {{"stack", stack_bytes(graph, kernels, needs), true}}, .contents = {""}};
  if (const int64_t bytes = statics_bytes(graph, kernels, needs); bytes > 0) {
    const auto owner = std::ranges::max(
        kernels, {}, [&](const GraphNodeId& kernel) { return statics_bytes(graph, {&kernel, 1}, needs); });
    data.statics = static_cast<int>(data.reservations.size());
    data.reservations.push_back({graph.nodes[owner].name + " statics", bytes});
    data.contents.emplace_back();
  }
  data.pads_outputs = pads_outputs(graph, kernels, needs);
  StepId first_step(schedule.size());
  for (const GraphNodeId kernel : kernels) {
    if (graph.is_kernel(kernel)) add_scalars(data, schedule, kernel);
    add_constants(data, schedule, kernel);
    first_step = std::min(first_step, schedule.firings[kernel].front());
  }
  add_counts(data, plan, core);
  data.needs_start_lock = !data.counts.empty() ||
                          std::ranges::all_of(schedule.form(first_step).operands, [](const Operand& operand) {
                            return operand.origin == Origin::Constant;
                          });
  return data;
}

}  // namespace tilewright
