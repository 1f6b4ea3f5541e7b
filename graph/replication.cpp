#include "graph/replication.h"

#include <map>
#include <set>

#include "support/format.h"

namespace tilewright {
namespace {

class Replicator {
 public:
  Replicator(const Graph& original, int copies)
      : original_(original),
        copies_(copies),
        graph_(original),
        firings_(original.nodes.size()),
        round_robin_(original.nodes.size()) {
    graph_.forms.clear();
    for (Node& node : graph_.nodes) {
      node.firings = 0;
      names_.insert(node.name);
    }
  }

  Graph run() && {
    for (const GraphNodeId node : original_.nodes.ids()) {
      if (const GraphNodeId next = original_.nodes[node].cascade_to) cascaded_.insert({node, next});
    }
    original_.for_each_step([&](const Step& step) { deal(step); });
    graph_.steps = std::move(folder_).finish();
    return std::move(graph_);
  }

 private:
  struct CopyFiring {
    int copy;
    GraphNodeId node;  // in the new graph
    int64_t number;
  };

  bool is_copied(GraphNodeId index) const {
    const Node& node = original_.nodes[index];
    if (original_.operator_at(node.line) != nullptr) return false;
    return node.kind != NodeKind::Kernel || (node.kernel.stateless && !cascaded_.contains(index));
  }

  int choose_copy(const Step& step) {
    const GraphNodeId node = step.form.node;
    if (!is_copied(node)) return 0;
    std::optional<int> chosen;
    for (int index = 0; const Operand& operand : step.form.operands) {
      const int64_t position = step.positions[index++];
      if (operand.origin != Origin::Result || !is_copied(operand.node())) continue;
      // A result that many firings share, or one of too few to reach every copy, says nothing of where
      // this firing belongs.
      const bool is_fresh = followed_.insert({node, operand.node(), operand.port, position}).second;
      const bool is_spread = original_.nodes[operand.node()].firings >= copies_;
      if (original_.output_in_place(node, index - 1)) return firings_[operand.node()][position].copy;
      if (is_fresh && (operand.node() == node || (is_spread && !chosen)))
        chosen = firings_[operand.node()][position].copy;
    }
    return chosen ? *chosen : static_cast<int>(round_robin_[node]++ % copies_);
  }

  // The first copy to fire is the original node itself, so that every node of the new graph fires.
  GraphNodeId node_of(GraphNodeId original, int copy) {
    const auto [found, is_new] = nodes_.try_emplace({original, copy}, original);
    if (!is_new || firings_[original].empty()) return found->second;
    if (graph_.nodes.size() >= kMaxNodes) {
      throw GraphError({.id = "trace-limit",
                        .message = format("{} copies of the callgraph have more than {} nodes", copies_,
                                          grouped(kMaxNodes)),
                        .hint = "replicate it less"});
    }
    Node node = original_.nodes[original];
    node.name += format("__{}", copy);
    while (!names_.insert(node.name).second) node.name += '_';
    node.firings = 0;
    node.copy_of = original;
    node.kernel.tile.reset();
    return found->second = graph_.nodes.add(std::move(node));
  }

  void deal(const Step& step) {
    std::vector<int64_t> values(step.positions.begin(), step.positions.end());
    values.insert(values.end(), step.scalars.begin(), step.scalars.end());
    if (step.guard) values.push_back(step.guard.index);
    std::vector<int> key = {step.form_id.index, GraphNodeId().index};
    for (size_t index = 0; index < step.form.operands.size(); ++index) {
      const Operand& operand = step.form.operands[index];
      key.push_back(operand.source);
      if (operand.origin != Origin::Result) continue;
      const CopyFiring& producer = firings_[operand.node()][step.positions[index]];
      key.back() = producer.node.index;
      values[index] = producer.number;
    }
    if (const GraphNodeId node = step.form.node) {
      const int copy = choose_copy(step);
      const GraphNodeId fired = node_of(node, copy);
      key[1] = fired.index;
      firings_[node].push_back({copy, fired, graph_.nodes[fired].firings++});
    }

    const auto [found, is_new] = forms_.try_emplace(key, graph_.forms.size());
    if (is_new) {
      StepForm& form = graph_.forms.emplace_back(step.form);
      form.node = GraphNodeId(key[1]);
      for (size_t index = 0; index < form.operands.size(); ++index)
        form.operands[index].source = key[2 + index];
    }
    folder_.add(found->second, values);
  }

  const Graph& original_;
  int copies_;
  Graph graph_;
  IdVector<GraphNodeId, std::vector<CopyFiring>> firings_;  // by original node
  IdVector<GraphNodeId, int64_t> round_robin_;
  std::set<std::tuple<GraphNodeId, GraphNodeId, int, int64_t>>
      followed_;                                              // a node, and a result that it has taken
  std::map<std::pair<GraphNodeId, int>, GraphNodeId> nodes_;  // by original node and copy
  std::map<std::vector<int>, int> forms_;  // by original form, node and the operands' sources
  std::set<std::string> names_;
  std::set<GraphNodeId> cascaded_;  // which stay single, with their neighbours
  LoopFolder folder_;
};

}  // namespace

Graph replicate(const Graph& graph, int copies) { return Replicator(graph, copies).run(); }

}  // namespace tilewright
