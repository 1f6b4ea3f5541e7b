#include "graph/graph.h"

#include <algorithm>
#include <set>

#include "support/arithmetic.h"
#include "support/format.h"

namespace tilewright {
namespace {

constexpr const char* kRebindingNote =
    "`out = k(x)` and `out = [y]` only rebind a name; they write nothing to the array";

std::string result_name(const Node& node, int port) {
  return node.kind == NodeKind::Split ? format("piece {} of '{}'", port, node.name)
                                      : format("'{}' of '{}'", node.outputs[port].name, node.name);
}

// A kernel that sends on the cascade has that for a result.
void check_ports_are_used(const Graph& graph) {
  std::set<std::pair<GraphNodeId, int>> used;
  for (const StepForm& form : graph.forms) {
    for (const Operand& operand : form.operands) {
      if (operand.origin == Origin::Result) used.emplace(operand.node(), operand.port);
    }
  }
  for (const GraphNodeId index : graph.nodes.ids()) {
    const Node& node = graph.nodes[index];
    for (int port = 0; port < std::ssize(node.outputs); ++port) {
      if (used.contains({index, port}) || node.cascade_to || node.kernel.is_generated) continue;
      throw GraphError({.id = "unused-result",
                        .message = format("{} goes nowhere, so it either has no inputs or output objfifos",
                                          result_name(node, port)),
                        .where = graph.lines[node.line],
                        .notes = {kRebindingNote},
                        .hint = "write `out[:] = ...`, return the result, or pass it to another kernel"});
    }
  }
}

// Dropping a result is fine, as when a filter fills its lines, and so is ignoring an argument. Both at once
// are the mark of `out = k(x)`.
void check_no_result_is_lost(const Graph& graph) {
  const auto untouched = std::ranges::find_if(graph.buffers, [](const HostBuffer& buffer) {
    return buffer.is_callers() && !buffer.is_index && buffer.bytes_read == 0 && buffer.bytes_written == 0 &&
           buffer.type.bytes() > 0;
  });
  if (untouched == graph.buffers.end()) return;

  IdVector<GraphNodeId, std::vector<bool>> is_used;  // by firing and port
  is_used.reserve(graph.nodes.size());
  for (const Node& node : graph.nodes) is_used.emplace_back(node.firings * node.outputs.size());
  graph.for_each_step([&](const Step& step) {
    for (size_t i = 0; i < step.positions.size(); ++i) {
      const Operand& operand = step.form.operands[i];
      if (operand.origin != Origin::Result) continue;
      const int64_t ports = std::ssize(graph.nodes[operand.node()].outputs);
      is_used[operand.node()][step.positions[i] * ports + operand.port] = true;
    }
  });
  IdVector<GraphNodeId, size_t> next(graph.nodes.size());
  graph.for_each_step([&](const Step& step) {
    const GraphNodeId index = step.form.node;
    if (!index) return;
    for (int port = 0; port < std::ssize(graph.nodes[index].outputs); ++port) {
      if (is_used[index][next[index]++] || graph.nodes[index].cascade_to ||
          graph.nodes[index].kernel.is_generated)
        continue;
      throw GraphError(
          {.id = "unused-result",
           .message = format("{} goes nowhere from this call, and '{}' is never read or written",
                             result_name(graph.nodes[index], port), untouched->shown_name()),
           .where = graph.lines[step.form.line],
           .notes = {kRebindingNote},
           .hint =
               format("write `{0}[:] = ...`; or, if the result is not wanted, do not pass '{0}' as an array",
                      untouched->shown_name())});
    }
  });
}

}  // namespace

std::string HostBuffer::shown_name() const {
  if (!label.empty()) return label;
  if (role == BufferRole::Argument) return format("argument {}", position + 1);
  return position < 0 ? "result" : format("result_{}", position);
}

const OperatorLine* Graph::operator_at(LineId line) const {
  const auto found = std::ranges::lower_bound(operators, line, {}, &OperatorLine::line);
  return found != operators.end() && found->line == line ? &*found : nullptr;
}

std::optional<int> Graph::output_in_place(GraphNodeId node, int input) const {
  if (!node || nodes[node].kernel.in_place.empty()) return std::nullopt;
  const std::vector<NodePort>& outputs = nodes[node].outputs;
  const auto same = std::ranges::find(outputs, nodes[node].inputs[input].parameter, &NodePort::parameter);
  return same == outputs.end() ? std::nullopt : std::optional<int>(same - outputs.begin());
}

void Graph::for_each_step(const std::function<void(const Step&)>& visit) const {
  int64_t time = 0;
  unroll(steps, [&](int symbol, std::span<const int64_t> values) {
    const StepForm& form = forms[FormId(symbol)];
    visit({time++, FormId(symbol), form, values.first(form.operands.size()),
           values.subspan(form.operands.size(), values.size() - form.operands.size() - form.is_guarded),
           form.is_guarded ? GuardId(values.back()) : GuardId()});
  });
}

void check_complete(const Graph& graph) {
  if (graph.forms.empty()) {
    throw GraphError(
        {.id = "empty-graph",
         .message = format("'{}' calls no kernel, and the number of nodes cannot be zero", graph.name),
         .hint = "call a kernel or a memory-tile operation on the callgraph's arguments"});
  }

  check_ports_are_used(graph);
  check_no_result_is_lost(graph);
  if (std::ranges::none_of(graph.buffers, [](const HostBuffer& buffer) {
        return buffer.is_callers() && buffer.bytes_written > 0;
      })) {
    throw GraphError({.id = "unused-result",
                      .message = format("no result of '{}' reaches the host", graph.name),
                      .where = graph.lines[graph.forms.back().line],
                      .hint = "write `out[:] = ...`, or return the result"});
  }
  if (graph.call_order.size() > kMaxHostBuffers) {
    throw GraphError({.id = "too-many-buffers",
                      .message = format("'{}' uses {} host buffers, and a call takes at most {}", graph.name,
                                        graph.call_order.size(), kMaxHostBuffers),
                      .hint = "put several arrays in one, and pass slices of it to the kernels"});
  }
}

}  // namespace tilewright
