#include "graph/verify.h"

#include <algorithm>
#include <set>

#include "support/arithmetic.h"
#include "support/format.h"

namespace tilewright {
namespace {

using Firings = IdVector<GraphNodeId, int64_t>;

// Null if there is none.
const char* fault_of(const Graph& graph, const Operand& operand, int64_t position, const Firings& fired) {
  const bool is_short_block = !graph.operators.empty() && operand.origin != Origin::Result &&
                              operand.pattern.bytes() < operand.type.bytes();
  if (operand.pattern.bytes() != operand.type.bytes() && !is_short_block)
    return "an operand's pattern and type differ in size";
  if (operand.origin == Origin::Constant)
    return graph.constants.contains(ConstantId(position)) ? nullptr : "it takes no constant of the graph's";
  if (operand.origin == Origin::Host) {
    const bool is_inside =
        graph.buffers.contains(operand.buffer()) && position >= 0 &&
        position + operand.pattern.end() + graph.run_time.bounds_of(operand.shift).most <=
            round_up(graph.buffers[operand.buffer()].type.bytes(), graph.operators.empty() ? 1 : kWordBytes);
    return is_inside ? nullptr : "a view is outside its host buffer";
  }
  if (!graph.nodes.contains(operand.node()) ||
      operand.port >= std::ssize(graph.nodes[operand.node()].outputs))
    return "it takes an output that no node has";
  return position >= 0 && position < fired[operand.node()] ? nullptr
                                                           : "it takes a result that is not made yet";
}

const char* fault_of(const Graph& graph, const Step& step, const Firings& fired) {
  const StepForm& form = step.form;
  if (form.is_host_write()) {
    if (form.operands.size() != 2 || form.operands[1].origin != Origin::Host)
      return "it writes to no host view";
    if (form.operands[0].type.bytes() != form.operands[1].type.bytes())
      return "it writes to a view of another size";
  } else {
    if (!graph.nodes.contains(form.node)) return "it fires no node of the graph's";
    const Node& node = graph.nodes[form.node];
    if (form.operands.size() != node.inputs.size() || form.results.size() != node.outputs.size() ||
        step.scalars.size() != node.scalars.size())
      return "its arguments do not match its node's ports";
  }
  for (size_t index = 0; index < form.operands.size(); ++index) {
    if (const char* fault = fault_of(graph, form.operands[index], step.positions[index], fired)) return fault;
  }
  return nullptr;
}

}  // namespace

std::vector<std::string> find_faults(const Graph& graph) {
  std::vector<std::string> faults;
  Firings fired(graph.nodes.size());
  int64_t steps = 0;
  graph.for_each_step([&](const Step& step) {
    // One fault in a loop would be listed for each iteration.
    if (const char* fault = faults.empty() ? fault_of(graph, step, fired) : nullptr)
      faults.push_back(format("step {}: {}", step.time, fault));
    if (fired.contains(step.form.node)) ++fired[step.form.node];
    ++steps;
  });
  if (steps != graph.step_count) faults.push_back(format("it has {} steps, not {}", steps, graph.step_count));
  std::set<std::string> names;
  for (const GraphNodeId id : graph.nodes.ids()) {
    const Node& node = graph.nodes[id];
    if (fired[id] != node.firings)
      faults.push_back(format("node{}: it fires {} times, not {}", id.index, fired[id], node.firings));
    if (!names.insert(node.name).second) faults.push_back(format("node{}: it has another's name", id.index));
  }
  return faults;
}

}  // namespace tilewright
