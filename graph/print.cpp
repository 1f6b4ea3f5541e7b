#include "graph/print.h"

#include <array>

#include "support/format.h"

namespace tilewright {
namespace {

// In the order of NodeKind.
constexpr std::array kKindNames = {"kernel", "pass-through", "split", "concat", "pad", "copy"};

std::string pattern_text(const AccessPattern& pattern) {
  std::string text;
  for (const auto [size, stride] : pattern.dimensions) text += format("{} (stride {}) x ", size, stride);
  return text + format("{} bytes", pattern.run);
}

std::string operand_text(const Graph& graph, const Operand& operand, const std::string& position) {
  const AccessPattern& pattern = operand.pattern;
  const std::string shift = operand.shift ? format(" + formula{}", operand.shift.index) : "";
  if (operand.origin == Origin::Constant) return format("constant[{}]", position);
  if (operand.origin == Origin::Host)
    return format("{}[{}{}] {}", graph.buffers[operand.buffer()].shown_name(), position, shift,
                  pattern_text(pattern));
  const Node& node = graph.nodes[operand.node()];
  const NodePort& port = node.outputs[operand.port];
  std::string whole = format("{}.{}[{}]", node.name, port.name, position);
  if (pattern.run == port.type.bytes()) return whole;
  return format("{}[{}{}] {}", whole, pattern.offset, shift, pattern_text(pattern));
}

class StepPrinter {
 public:
  explicit StepPrinter(const Graph& graph) : graph_(graph) {}

  std::string print(std::span<const Term> terms) {
    std::string text;
    for (const Term& term : terms) {
      text.append(2 * loops_.size(), ' ');
      if (term.is_loop()) {
        text += format("for i{} < {}:\n", loops_.size(), term.count);
        loops_.emplace_back(term.strides);
        text += print(term.body);
        loops_.pop_back();
        continue;
      }
      std::vector<std::string> values;
      values.reserve(term.values.size());
      for (const int64_t base : term.values) values.push_back(next_value(base));
      const StepForm& form = graph_.forms[FormId(term.symbol)];
      text += step_text(graph_, form, values) +
              (form.is_guarded ? format(" if guard[{}]\n", values.back()) : "\n");
    }
    return text;
  }

 private:
  // Takes the next stride of each enclosing loop.
  std::string next_value(int64_t base) {
    std::vector<std::string> terms;
    for (size_t depth = 0; depth < loops_.size(); ++depth) {
      const int64_t stride = loops_[depth].front();
      loops_[depth] = loops_[depth].subspan(1);
      if (stride != 0) terms.push_back(stride == 1 ? format("i{}", depth) : format("{}*i{}", stride, depth));
    }
    if (base != 0 || terms.empty()) terms.push_back(std::to_string(base));
    return join(terms, " + ");
  }

  const Graph& graph_;
  std::vector<std::span<const int64_t>> loops_;  // the strides that each has left
};

}  // namespace

std::string step_text(const Graph& graph, const StepForm& form, std::span<const std::string> values) {
  std::vector<std::string> arguments;
  arguments.reserve(values.size());
  for (const Operand& operand : form.operands)
    arguments.push_back(operand_text(graph, operand, values[arguments.size()]));
  if (form.is_host_write()) return format("{} = {}", arguments[1], arguments[0]);
  const Node& node = graph.nodes[form.node];
  for (const ScalarPort& scalar : node.scalars) {
    arguments.push_back(
        format("{}={}", node.kernel.type->parameters[scalar.parameter].name, values[arguments.size()]));
  }
  return format("{}({})", node.name, join(arguments, ", "));
}

std::string to_text(const Graph& graph) {
  std::string text;
  for (const HostBufferId id : graph.buffers.ids())
    text +=
        format("buffer{} '{}': {}\n", id.index, graph.buffers[id].shown_name(), graph.buffers[id].type.str());
  for (const GraphNodeId id : graph.nodes.ids()) {
    const Node& node = graph.nodes[id];
    text += format("node{} '{}': {}, {}", id.index, node.name, kKindNames.at(static_cast<size_t>(node.kind)),
                   counted(node.firings, "firing"));
    if (node.copy_of) text += format(", a copy of node{}", node.copy_of.index);
    if (const auto& pin = node.kernel.tile) text += format(", pinned to ({}, {})", pin->first, pin->second);
    if (node.cascade_to) text += format(", cascaded to node{}", node.cascade_to.index);
    if (node.depth) text += format(", depth {}", *node.depth);
    text += '\n';
  }
  return text + StepPrinter(graph).print(graph.steps);
}

}  // namespace tilewright
