#include "graph/rules/call_order.h"

#include <algorithm>

namespace tilewright {

void set_call_order(Graph& graph) {
  std::vector<int>& order = graph.call_order;
  std::vector<bool> is_listed(graph.buffers.size());
  // Forms are in the order of their first steps.
  for (const bool writes : {false, true}) {
    for (const StepForm& form : graph.forms) {
      if ((form.node == StepForm::kHostWrite) != writes) continue;
      for (const Operand& operand : form.operands) {
        if (operand.origin != Origin::Host || is_listed[operand.source]) continue;
        is_listed[operand.source] = true;
        order.push_back(operand.source);
      }
    }
  }
  std::ranges::stable_partition(order, [&](int buffer) { return graph.buffers[buffer].is_argument; });
}

}  // namespace tilewright
