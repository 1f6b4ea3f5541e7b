#include "graph/rules/call_order.h"

#include <algorithm>

namespace tilewright {

void set_call_order(Graph& graph) {
  std::vector<HostBufferId>& order = graph.call_order;
  IdVector<HostBufferId, bool> is_listed(graph.buffers.size());
  // Forms are in the order of their first steps.
  for (const bool writes : {false, true}) {
    for (const StepForm& form : graph.forms) {
      if (form.is_host_write() != writes) continue;
      for (const Operand& operand : form.operands) {
        if (operand.origin != Origin::Host || is_listed[operand.buffer()] ||
            !graph.buffers[operand.buffer()].is_callers())
          continue;
        is_listed[operand.buffer()] = true;
        order.push_back(operand.buffer());
      }
    }
  }
  std::ranges::stable_partition(
      order, [&](HostBufferId buffer) { return graph.buffers[buffer].role == BufferRole::Argument; });
  // Operators read in an order of their own choosing, and no program for Riallto has any.
  if (!graph.operators.empty()) std::ranges::sort(order);
  // Riallto has no arrays of indices. Each takes the place that the callgraph's own order gives it.
  for (const HostBufferId buffer : graph.buffers.ids()) {
    if (!graph.buffers[buffer].is_index || is_listed[buffer]) continue;
    order.insert(std::ranges::find_if(order, [&](HostBufferId other) { return other > buffer; }), buffer);
  }
}

}  // namespace tilewright
