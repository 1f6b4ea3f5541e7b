#include "placer/passes/wiring.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "support/format.h"

namespace tilewright {
namespace {

// Far more than any device's memory tiles have channels for.
constexpr int kMaxStages = 1024;
// Up to one for each column of the widest device, they may be meant to work side by side.
constexpr size_t kMaxSeparateOneShots = 8;

}  // namespace

Wiring::Wiring(const Schedule& schedule)
    : schedule_(schedule), graph_(*schedule.graph), stage_of_(schedule.size(), -1) {
  list_uses();
  join_one_shots();
  separate_stages();
}

int Wiring::object_of(const Use& use) const {
  return object_of(schedule_.producer(use.step, use.operand),
                   schedule_.form(use.step).operands[use.operand].port);
}

void Wiring::list_uses() {
  int objects = 0;
  for (int step = 0; step < schedule_.size(); ++step) {
    first_object_.push_back(objects);
    if (node_of(step) >= 0) objects += static_cast<int>(graph_.nodes[node_of(step)].outputs.size());
  }
  const auto for_each_use = [&](const auto& visit) {
    for (int step = 0; step < schedule_.size(); ++step) {
      const std::vector<Operand>& operands = schedule_.form(step).operands;
      for (int i = 0; i < std::ssize(operands); ++i) {
        if (operands[i].origin == Origin::Result) visit(Use{step, i});
      }
    }
  };
  first_use_.assign(objects + 1, 0);
  for_each_use([&](Use use) { ++first_use_[object_of(use) + 1]; });
  std::partial_sum(first_use_.begin(), first_use_.end(), first_use_.begin());
  uses_.resize(first_use_.back());
  std::vector<int> next = first_use_;
  for_each_use([&](Use use) { uses_[next[object_of(use)]++] = use; });
}

std::vector<Destination> Wiring::destinations(int object) const {
  std::vector<Destination> found;
  std::map<Destination, int> visits;
  for (const auto [step, operand] : uses(object)) {
    if (graph_.is_kernel(node_of(step))) {
      found.push_back({Site::Core, node_of(step)});
      continue;
    }
    Destination destination = node_of(step) == StepForm::kHostWrite
                                  ? Destination{Site::Host, schedule_.form(step).operands[1].source}
                                  : Destination{Site::Stage, stage_of_[step], operand};
    destination.visit = visits[destination]++;
    found.push_back(destination);
  }
  return found;
}

int Wiring::circuit_of(int object) {
  std::vector<Destination> circuit = destinations(object);
  std::erase_if(circuit, [](const Destination& destination) { return destination.site == Site::Core; });
  std::ranges::sort(circuit);
  return circuit.empty() ? 0 : 1 + circuits_(circuit);
}

// `MTSplit(x, 4)` in a loop makes a node in each pass. Where one line makes many that feed the same
// kernels, the first stands for them all.
void Wiring::join_one_shots() {
  firings_ = schedule_.firings;
  stand_in_.resize(graph_.nodes.size());
  std::iota(stand_in_.begin(), stand_in_.end(), 0);
  std::map<std::vector<int64_t>, std::vector<int>> alike;
  for (int step = 0; step < schedule_.size(); ++step) {
    if (node_of(step) < 0 || graph_.is_kernel(node_of(step)) || firings_[node_of(step)].size() > 1) continue;
    const Node& node = graph_.nodes[node_of(step)];
    std::vector<int64_t> key = {static_cast<int>(node.kind), node.line, node.depth.value_or(0)};
    for (const NodePort& input : node.inputs) key.push_back(input.type.bytes());
    for (int port = 0; port < std::ssize(node.outputs); ++port) {
      key.push_back(-1);
      for (const Use& use : uses(object_of(step, port))) {
        if (graph_.is_kernel(node_of(use.step))) key.push_back(node_of(use.step));
      }
    }
    alike[key].push_back(step);
  }
  for (const auto& [key, steps] : alike) {
    if (steps.size() <= kMaxSeparateOneShots) continue;
    for (const int step : steps) {
      stand_in_[node_of(step)] = node_of(steps[0]);
      firings_[node_of(step)].clear();
    }
    firings_[node_of(steps[0])] = steps;
  }
}

// Splits the firings of memory-tile nodes into classes until all of one class are wired alike.
void Wiring::separate_stages() {
  std::vector<int> steps;
  for (int step = 0; step < schedule_.size(); ++step) {
    if (node_of(step) < 0 || graph_.is_kernel(node_of(step))) continue;
    steps.push_back(step);
    stage_of_[step] = stand_in_[node_of(step)];
  }
  for (int classes = 0, before = -1; classes != before;) {
    Numbering<std::vector<int>> numbering;
    std::vector<int> refined = stage_of_;
    for (const int step : steps) {
      refined[step] = numbering(wiring_key(step));
      if (numbering.size() > kMaxStages) refuse_stages(step);
    }
    stage_of_ = std::move(refined);
    before = std::exchange(classes, numbering.size());
  }
}

std::vector<int> Wiring::wiring_key(int step) {
  std::vector<int> key = {stage_of_[step]};
  const std::vector<Operand>& operands = schedule_.form(step).operands;
  for (int i = 0; i < std::ssize(operands); ++i) {
    if (operands[i].origin == Origin::Host) {
      key.push_back(-1);
      continue;
    }
    const int producer = schedule_.producer(step, i);
    const int object = object_of(Use{step, i});
    const auto earlier_visits = std::ranges::count_if(uses(object), [&](const Use& use) {
      return use.step < step && use.operand == i && stage_of_[use.step] == stage_of_[step];
    });
    key.insert(key.end(), {stand_in_[operands[i].source], operands[i].port, stage_of_[producer],
                           circuit_of(object), static_cast<int>(earlier_visits)});
  }
  for (int port = 0; port < std::ssize(graph_.nodes[node_of(step)].outputs); ++port) {
    key.push_back(circuit_of(object_of(step, port)));
  }
  return key;
}

void Wiring::refuse_stages(int step) const {
  throw MappingError(
      {.id = "too-many-stages",
       .message =
           format("the callgraph needs more than {} separate buffers in memory tiles", grouped(kMaxStages)),
       .where = graph_.lines[schedule_.form(step).line],
       .notes = {"each memory-tile operation needs one for each source and destination that it is used with"},
       .hint = "create the operation once, outside the loop, and give it each result once"},
      Certainty::Proven);
}

}  // namespace tilewright
