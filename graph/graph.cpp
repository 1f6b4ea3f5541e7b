#include "graph/graph.h"

#include <algorithm>
#include <set>

#include "support/arithmetic.h"
#include "support/format.h"

namespace tilewright {
namespace {

[[noreturn]] void refuse_partial_words(const Graph& graph, LineId line, const std::string& problem,
                                       std::string hint) {
  throw GraphError({.id = "whole-words",
                    .message = "Cannot move non 4B array: " + problem,
                    .where = graph.lines[line],
                    .notes = {"a DMA's addresses, lengths and steps are all whole 4-byte words"},
                    .hint = std::move(hint)});
}

std::string view_name(const Graph& graph, const Operand& view) {
  return format("a {} view of '{}'", view.type.str(), graph.buffers[view.buffer()].shown_name());
}

void check_view(const Graph& graph, LineId line, const Operand& view) {
  const AccessPattern& pattern = view.pattern;
  if (pattern.run % kWordBytes != 0) {
    refuse_partial_words(
        graph, line, format("{} lies in runs of {}", view_name(graph, view), counted(pattern.run, "byte")),
        "pass whole words and pick out the elements in the kernel, or use a 32-bit dtype");
  }
  for (const Axis& dimension : pattern.dimensions) {
    if (dimension.stride % kWordBytes == 0) continue;
    refuse_partial_words(graph, line,
                         format("{} steps by {}", view_name(graph, view), counted(dimension.stride, "byte")),
                         "pad the array's rows to a multiple of 4 bytes");
  }
  if (pattern.run == view.type.item_bytes && !pattern.dimensions.empty() &&
      pattern.dimensions.back().stride < 0) {
    throw GraphError(
        {.id = "view-reversed",
         .message =
             view_name(graph, view) + " visits single elements backwards, and a DMA only steps forwards",
         .where = graph.lines[line],
         .hint = "reverse the elements in the kernel, or pass a reversed array to the application"});
  }
}

void check_transfers(const Graph& graph) {
  for (const StepForm& form : graph.forms) {
    for (const Operand& operand : form.operands) {
      if (operand.origin == Origin::Host) check_view(graph, form.line, operand);
    }
  }
  for (const Node& node : graph.nodes) {
    for (const NodePort& port : node.outputs) {
      if (port.type.bytes() % kWordBytes == 0) continue;
      refuse_partial_words(graph, node.line,
                           format("'{}' of '{}' is {}, or {}", port.name, node.name, port.type.str(),
                                  counted(port.type.bytes(), "byte")),
                           "pad the result to a multiple of 4 bytes");
    }
  }
  graph.for_each_step([&](const Step& step) {
    for (size_t i = 0; i < step.positions.size(); ++i) {
      const Operand& operand = step.form.operands[i];
      if (operand.origin != Origin::Host || step.positions[i] % kWordBytes == 0) continue;
      refuse_partial_words(
          graph, step.form.line,
          format("{} starts at byte {}", view_name(graph, operand), grouped(step.positions[i])),
          "start the slice at a multiple of 4 bytes, and skip the rest in the kernel");
    }
  });
}

constexpr const char* kRebindingNote =
    "`out = k(x)` and `out = [y]` only rebind a name; they write nothing to the array";

std::string result_name(const Node& node, int port) {
  return node.kind == NodeKind::Split ? format("piece {} of '{}'", port, node.name)
                                      : format("'{}' of '{}'", node.outputs[port].name, node.name);
}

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
      if (used.contains({index, port})) continue;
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
    return buffer.bytes_read == 0 && buffer.bytes_written == 0 && buffer.type.bytes() > 0;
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
      if (is_used[index][next[index]++]) continue;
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
  if (is_argument) return format("argument {}", position + 1);
  return position < 0 ? "result" : format("result_{}", position);
}

void Graph::for_each_step(const std::function<void(const Step&)>& visit) const {
  int64_t time = 0;
  unroll(steps, [&](int symbol, std::span<const int64_t> values) {
    const StepForm& form = forms[FormId(symbol)];
    visit({time++, FormId(symbol), form, values.first(form.operands.size()),
           values.subspan(form.operands.size())});
  });
}

void check_complete(const Graph& graph) {
  if (graph.nodes.empty()) {
    throw GraphError(
        {.id = "empty-graph",
         .message = format("'{}' calls no kernel, and the number of nodes cannot be zero", graph.name),
         .hint = "call a kernel or a memory-tile operation on the callgraph's arguments"});
  }
  check_transfers(graph);
  check_ports_are_used(graph);
  check_no_result_is_lost(graph);
  if (std::ranges::none_of(graph.buffers,
                           [](const HostBuffer& buffer) { return buffer.bytes_written > 0; })) {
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
