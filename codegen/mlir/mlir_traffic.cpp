#include "codegen/mlir/mlir_traffic.h"

#include <algorithm>

namespace tilewright {

GraphTraffic traffic_of(const Graph& graph) {
  std::map<Edge, Traffic> traffic;
  IdVector<FormId, std::vector<Traffic*>> of_form;
  for (const StepForm& form : graph.forms) {
    std::vector<Traffic*>& carriers = of_form.emplace_back();
    for (const Edge& edge : edges_of(form)) {
      const Operand& view =
          edge.sink.origin == Origin::Host ? form.operands.back() : form.operands[carriers.size()];
      Traffic& carrier = traffic.try_emplace(edge, Traffic{form.line, &view}).first->second;
      carrier.is_uniform &= carrier.view->pattern == view.pattern;
      carriers.push_back(&carrier);
    }
  }
  IdVector<GraphNodeId, std::vector<int64_t>> firings(graph.nodes.size());
  int64_t number = 0;
  graph.for_each_step([&](const Step& step) {
    const bool is_write = step.form.is_host_write();
    for (size_t i = 0; i < of_form[step.form_id].size(); ++i) {
      Traffic& carrier = *of_form[step.form_id][i];
      const Operand& operand = step.form.operands[i];
      if (operand.origin == Origin::Result) {
        const Node& source = graph.nodes[operand.node()];
        carrier.is_in_step &= step.positions[i] == std::ssize(carrier.positions) &&
                              step.positions[i] + 1 == std::ssize(firings[operand.node()]);
        carrier.is_whole &= operand.type.bytes() == source.outputs[operand.port].type.bytes();
      }
      carrier.positions.push_back(step.positions[is_write ? 1 : i]);
      carrier.steps.push_back(number);
    }
    if (!is_write) firings[step.form.node].push_back(number);
    ++number;
  });
  return {std::move(traffic), std::move(firings)};
}

std::optional<AccessPattern> whole_pattern(const Traffic& traffic) {
  constexpr size_t kMaxOuterDimensions = 3;
  if (!traffic.is_uniform) return std::nullopt;
  AccessPattern pattern = traffic.view->pattern;
  pattern.offset = traffic.positions.front();
  for (std::vector<int64_t> starts = traffic.positions; starts.size() > 1;) {
    const int64_t stride = starts[1] - starts[0];
    size_t size = 2;
    while (size < starts.size() && starts[size] - starts[size - 1] == stride) ++size;
    if (stride <= 0 || starts.size() % size != 0) return std::nullopt;
    std::vector<int64_t> outer;
    for (size_t i = 0; i < starts.size(); ++i) {
      if (i % size == 0) outer.push_back(starts[i]);
      if (starts[i] != outer.back() + static_cast<int64_t>(i % size) * stride) return std::nullopt;
    }
    pattern.dimensions.insert(pattern.dimensions.begin(), {static_cast<int64_t>(size), stride});
    starts = std::move(outer);
  }
  pattern = pattern.simplified();
  const bool steps_forward = std::ranges::all_of(pattern.dimensions, [](Axis d) { return d.stride > 0; });
  if (!steps_forward || pattern.dimensions.size() > kMaxOuterDimensions) return std::nullopt;
  return pattern;
}

}  // namespace tilewright
