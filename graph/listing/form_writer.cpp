#include "graph/listing/form_writer.h"

#include <algorithm>

namespace tilewright {

FormWriter::FormWriter(const StepList& list)
    : list_(list), graph_(list.graph()), firing_of_(list.id_count()) {
  for (Node& node : graph_.nodes) node.firings = 0;
  for (HostBuffer& buffer : graph_.buffers) {
    if (!buffer.is_callers()) buffer.bytes_read = buffer.bytes_written = 0;
  }
}

FormId FormWriter::add(ListedId step, std::vector<int64_t>& values) {
  const ListedStep& listed = list_[step];
  key_.assign({listed.head.index, listed.guard ? 1 : 0});
  for (int index = 0; index < listed.use_count; ++index) {
    const Use use = list_.use(step, index);
    const Operand& operand = list_[use];
    const bool is_result = operand.origin == Origin::Result;
    key_.insert(key_.end(),
                {use.operand.index, is_result ? list_.node(use.producer()).index : operand.source});
    values.push_back(is_result ? firing_of_[use.producer()] : use.position);
    if (operand.origin != Origin::Host) continue;
    HostBuffer& buffer = graph_.buffers[operand.buffer()];
    int64_t& extent = list_.is_write(step) && index == 1 ? buffer.bytes_written : buffer.bytes_read;
    extent = std::max(extent,
                      use.position + operand.pattern.end() + graph_.run_time.bounds_of(operand.shift).most);
    if (buffer.is_callers())
      extent = std::min(extent, buffer.type.bytes());  // an operator's block may take its whole last word
  }
  std::ranges::copy(list_.scalars(step), std::back_inserter(values));
  if (const GraphNodeId node = list_.node(step)) firing_of_[step] = graph_.nodes[node].firings++;
  ++graph_.step_count;
  return form_of(step);
}

FormId FormWriter::form_of(ListedId step) {
  const auto [found, is_new] = forms_.try_emplace(key_, graph_.forms.size());
  if (!is_new) return found->second;
  StepForm& form = graph_.forms.emplace_back(list_.head(step));
  form.is_guarded = key_[1] != 0;
  for (int index = 0; index < list_[step].use_count; ++index)
    form.operands.emplace_back(list_[list_.use(step, index)]).source = key_[3 + 2 * index];
  return found->second;
}

}  // namespace tilewright
