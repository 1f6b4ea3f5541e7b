#include "graph/replication.h"

#include <map>
#include <set>

#include "support/format.h"

namespace tilewright {
namespace {

class Dealer {
 public:
  Dealer(const Graph& original, int copies)
      : original_(original),
        copies_(copies),
        graph_(original),
        firings_(original.nodes.size()),
        turns_(original.nodes.size()) {
    graph_.forms.clear();
    for (Node& node : graph_.nodes) {
      node.firings = 0;
      names_.insert(node.name);
    }
  }

  Graph run() && {
    original_.for_each_step([&](const Step& step) { deal(step); });
    graph_.steps = std::move(folder_).finish();
    return std::move(graph_);
  }

 private:
  struct Firing {
    int copy;
    int node;  // in the new graph
    int64_t number;
  };

  bool is_copied(int index) const {
    const Node& node = original_.nodes[index];
    return node.kind != NodeKind::Kernel || node.kernel.stateless;
  }

  int choose_copy(const Step& step) {
    const int node = step.form.node;
    if (!is_copied(node)) return 0;
    std::optional<int> chosen;
    for (int index = 0; const Operand& operand : step.form.operands) {
      const int64_t position = step.positions[index++];
      if (operand.origin != Origin::Result || !is_copied(operand.source)) continue;
      // A result that many firings share, or one of too few to reach every copy, says nothing of where
      // this firing belongs.
      const bool is_fresh = followed_.insert({node, operand.source, operand.port, position}).second;
      const bool is_spread = original_.nodes[operand.source].firings >= copies_;
      if (is_fresh && (operand.source == node || (is_spread && !chosen)))
        chosen = firings_[operand.source][position].copy;
    }
    return chosen ? *chosen : static_cast<int>(turns_[node]++ % copies_);
  }

  // The first copy to fire is the original node itself, so that every node of the new graph fires.
  int node_of(int original, int copy) {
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
    graph_.nodes.push_back(std::move(node));
    return found->second = static_cast<int>(graph_.nodes.size()) - 1;
  }

  void deal(const Step& step) {
    std::vector<int64_t> values(step.positions.begin(), step.positions.end());
    values.insert(values.end(), step.scalars.begin(), step.scalars.end());
    std::vector<int> key = {step.form_index, StepForm::kHostWrite};
    for (size_t index = 0; index < step.form.operands.size(); ++index) {
      const Operand& operand = step.form.operands[index];
      key.push_back(operand.source);
      if (operand.origin != Origin::Result) continue;
      const Firing& producer = firings_[operand.source][step.positions[index]];
      key.back() = producer.node;
      values[index] = producer.number;
    }
    if (const int node = step.form.node; node != StepForm::kHostWrite) {
      const int copy = choose_copy(step);
      key[1] = node_of(node, copy);
      firings_[node].push_back({copy, key[1], graph_.nodes[key[1]].firings++});
    }

    const auto [found, is_new] = forms_.try_emplace(key, graph_.forms.size());
    if (is_new) {
      StepForm& form = graph_.forms.emplace_back(step.form);
      form.node = key[1];
      for (size_t index = 0; index < form.operands.size(); ++index)
        form.operands[index].source = key[2 + index];
    }
    folder_.add(found->second, values);
  }

  const Graph& original_;
  int copies_;
  Graph graph_;
  std::vector<std::vector<Firing>> firings_;  // by original node
  std::vector<int64_t> turns_;
  std::set<std::tuple<int, int, int, int64_t>> followed_;  // a node, and a result that it has taken
  std::map<std::pair<int, int>, int> nodes_;               // by original node and copy
  std::map<std::vector<int>, int> forms_;                  // by original form, node and the operands' sources
  std::set<std::string> names_;
  LoopFolder folder_;
};

}  // namespace

Graph replicate(const Graph& graph, int copies) { return Dealer(graph, copies).run(); }

}  // namespace tilewright
