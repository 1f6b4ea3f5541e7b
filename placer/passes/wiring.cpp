#include "placer/passes/wiring.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "support/format.h"

namespace tilewright {
namespace {

// Far more than any device's memory tiles have channels for.
constexpr int kMaxFifos = 1024;
// Up to one for each column of the widest device, they may be meant to work in parallel.
constexpr size_t kMaxSeparateOneShots = 8;

}  // namespace

Wiring::Wiring(const Schedule& schedule)
    : schedule_(schedule), graph_(*schedule.graph), fifo_of_(schedule.size(), -1) {
  Numbering<std::pair<std::vector<int64_t>, std::vector<AccessPattern>>> shapes;
  for (const StepForm& form : graph_.forms) {
    std::vector<int64_t> sizes;
    sizes.reserve(form.operands.size());
    for (const Operand& operand : form.operands) sizes.push_back(operand.type.bytes());
    shape_of_.push_back(shapes({std::move(sizes), form.layouts}));
  }
  list_uses();
  join_one_shots();
  separate_fifos();
}

ResultId Wiring::result_of(const ResultUse& use) const {
  return result_of(schedule_.producer(use.step, use.operand),
                   schedule_.form(use.step).operands[use.operand].port);
}

void Wiring::list_uses() {
  int results = 0;
  for (const StepId step : schedule_.steps.ids()) {
    first_result_.push_back(results);
    results += static_cast<int>(schedule_.form(step).results.size());
  }
  const auto for_each_use = [&](const auto& visit) {
    for (const StepId step : schedule_.steps.ids()) {
      const std::vector<Operand>& operands = schedule_.form(step).operands;
      for (int i = 0; i < std::ssize(operands); ++i) {
        if (operands[i].origin == Origin::Result) visit(ResultUse{step, i});
      }
    }
  };
  first_use_.assign(results + 1, 0);
  for_each_use([&](ResultUse use) { ++first_use_[result_of(use).index + 1]; });
  std::partial_sum(first_use_.begin(), first_use_.end(), first_use_.begin());
  uses_.resize(first_use_.back());
  std::vector<int> next = first_use_;
  for_each_use([&](ResultUse use) { uses_[next[result_of(use).index]++] = use; });
}

std::vector<Destination> Wiring::destinations(ResultId result) const {
  std::vector<Destination> found;
  std::map<Destination, int> visits;
  for (const auto [step, operand] : uses(result)) {
    if (graph_.runs_on_core(node_of(step))) {
      found.push_back({Site::Core, node_of(step).index});
      continue;
    }
    Destination destination = !node_of(step)
                                  ? Destination{Site::Host, schedule_.form(step).operands[1].source}
                                  : Destination{Site::Fifo, fifo_of_[step], operand};
    destination.visit = visits[destination]++;
    found.push_back(destination);
  }
  return found;
}

int Wiring::circuit_of(ResultId result) {
  const auto is_at_core = [&](const ResultUse& use) { return graph_.runs_on_core(node_of(use.step)); };
  if (std::ranges::all_of(uses(result), is_at_core)) return 0;
  std::vector<Destination> circuit = destinations(result);
  std::erase_if(circuit, [](const Destination& destination) { return destination.site == Site::Core; });
  std::ranges::sort(circuit);
  return circuit.empty() ? 0 : 1 + circuits_(circuit);
}

// `MTSplit(x, 4)` in a loop makes a node in each pass. Where one line makes many that feed the same
// kernels, they are joined into the first.
void Wiring::join_one_shots() {
  firings_ = schedule_.firings;
  for (const GraphNodeId node : graph_.nodes.ids()) representative_.push_back(node);
  std::map<std::vector<int64_t>, std::vector<StepId>> alike;
  for (const StepId step : schedule_.steps.ids()) {
    if (!node_of(step) || graph_.runs_on_core(node_of(step)) || firings_[node_of(step)].size() > 1) continue;
    const Node& node = graph_.nodes[node_of(step)];
    std::vector<int64_t> key = {static_cast<int>(node.kind), node.line.index, node.depth.value_or(0)};
    key.push_back(shape_of_[schedule_.steps[step].form]);
    for (int port = 0; port < std::ssize(node.outputs); ++port) {
      key.push_back(-1);
      for (const ResultUse& use : uses(result_of(step, port))) {
        if (graph_.runs_on_core(node_of(use.step))) key.push_back(node_of(use.step).index);
      }
    }
    alike[key].push_back(step);
  }
  for (const auto& [key, steps] : alike) {
    if (steps.size() <= kMaxSeparateOneShots) continue;
    for (const StepId step : steps) {
      representative_[node_of(step)] = node_of(steps[0]);
      firings_[node_of(step)].clear();
    }
    firings_[node_of(steps[0])] = steps;
  }
}

// Partition refinement: splits the firings of memory-tile nodes into classes until all of one class are wired
// alike.
void Wiring::separate_fifos() {
  std::vector<StepId> steps;
  for (const StepId step : schedule_.steps.ids()) {
    if (!node_of(step) || graph_.runs_on_core(node_of(step))) continue;
    steps.push_back(step);
    fifo_of_[step] = representative_[node_of(step)].index;
  }
  for (int classes = 0, before = -1; classes != before;) {
    Numbering<std::vector<int>> numbering;
    IdVector<StepId, int> refined = fifo_of_;
    for (const StepId step : steps) {
      refined[step] = numbering(wiring_key(step));
      if (numbering.size() > kMaxFifos) refuse_fifos(step);
    }
    fifo_of_ = std::move(refined);
    before = std::exchange(classes, numbering.size());
  }
}

std::vector<int> Wiring::wiring_key(StepId step) {
  std::vector<int> key = {fifo_of_[step], shape_of_[schedule_.steps[step].form]};
  const std::vector<Operand>& operands = schedule_.form(step).operands;
  for (int i = 0; i < std::ssize(operands); ++i) {
    if (operands[i].origin == Origin::Host) {
      key.insert(key.end(), {-1, schedule_.storage.store_of(operands[i].buffer()).index});
      continue;
    }
    const StepId producer = schedule_.producer(step, i);
    const ResultId result = result_of(ResultUse{step, i});
    const auto earlier_visits = std::ranges::count_if(uses(result), [&](const ResultUse& use) {
      return use.step < step && use.operand == i && fifo_of_[use.step] == fifo_of_[step];
    });
    key.insert(key.end(), {representative_[operands[i].node()].index, operands[i].port, fifo_of_[producer],
                           circuit_of(result), static_cast<int>(earlier_visits)});
  }
  for (int port = 0; port < std::ssize(graph_.nodes[node_of(step)].outputs); ++port) {
    key.push_back(circuit_of(result_of(step, port)));
  }
  return key;
}

void Wiring::refuse_fifos(StepId step) const {
  throw MappingError(
      {.id = "too-many-stages",
       .message =
           format("the callgraph needs more than {} separate buffers in memory tiles", grouped(kMaxFifos)),
       .where = graph_.lines[schedule_.form(step).line],
       .notes = {"each memory-tile operation needs one for each source and destination that it is used with"},
       .hint = "create the operation once, outside the loop, and give it each result once"},
      Certainty::Proven);
}

}  // namespace tilewright
