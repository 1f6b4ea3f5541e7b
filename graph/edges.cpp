#include "graph/edges.h"

#include "support/format.h"

namespace tilewright {

std::string EdgeNames::joined() const {
  return format("{}___{}___{}___{}", source, source_port, sink, sink_port);
}

std::vector<Edge> edges_of(const StepForm& form) {
  const auto end_at = [&](int index) {
    const Operand& operand = form.operands[index];
    return EdgeEnd{operand.origin, operand.source, operand.port};
  };
  if (form.is_host_write()) return {{end_at(0), end_at(1)}};
  std::vector<Edge> edges;
  edges.reserve(form.operands.size());
  for (int port = 0; port < std::ssize(form.operands); ++port) {
    edges.push_back({end_at(port), EdgeEnd::at(form.node, port)});
  }
  return edges;
}

EdgeNames names_of(const Graph& graph, const Edge& edge) {
  const auto named = [&](const EdgeEnd& end, bool is_source) -> std::pair<std::string, std::string> {
    if (end.origin == Origin::Constant) return {"constant", "read"};
    if (end.origin == Origin::Host) return {graph.buffers[end.buffer()].name, is_source ? "ITout" : "ITin"};
    const Node& node = graph.nodes[end.node()];
    return {node.name, (is_source ? node.outputs : node.inputs)[end.port].name};
  };
  auto [source, source_port] = named(edge.source, true);
  auto [sink, sink_port] = named(edge.sink, false);
  return {std::move(source), std::move(source_port), std::move(sink), std::move(sink_port)};
}

}  // namespace tilewright
