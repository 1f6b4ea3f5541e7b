#include <algorithm>
#include <map>
#include <vector>

#include "placer/lowering/passes.h"
#include "support/patterns/byte_set.h"
#include "support/patterns/pattern_algebra.h"

namespace tilewright::lowering {
namespace {

// All that a view may visit.
AccessPattern reach_of(const StepList& list, Use use) {
  AccessPattern view = list.pattern_of(use);
  if (!list[use].shift) return view;
  const auto [least, most] = list.graph().run_time.bounds_of(list[use].shift);
  return run_of(view.end() + most - view.begin() - least, view.begin() + least);
}

}  // namespace

void find_zeroing(Lowering& lowering) {
  const StepList& list = lowering.list;
  const Graph& graph = list.graph();
  if (std::ranges::count(graph.buffers, BufferRole::Scratch, &HostBuffer::role) == 0) return;

  std::map<HostBufferId, std::map<GuardId, ByteSet>> written;  // so far, whenever that guard holds
  for (const ListedId step : list.order()) {
    for (int index = 0; index < list[step].use_count; ++index) {
      const Use use = list.use(step, index);
      if (list[use].origin != Origin::Host || graph.buffers[list[use].buffer()].role != BufferRole::Scratch)
        continue;
      const HostBufferId buffer = list[use].buffer();
      Zeroing& zeroing = lowering.facts[buffer].zeroing;
      if (zeroing != Zeroing::Never || graph.buffers[buffer].is_workspace) continue;
      if (list.is_write(step) && index == 1) {
        if (!list[use].shift) written[buffer][list[step].guard].add(list.pattern_of(use));
        continue;
      }
      const AccessPattern read = reach_of(list, use);
      GuardId guard = list[step].guard;
      while (guard && !written[buffer][guard].contains(read)) guard = graph.run_time.outer_of(guard);
      if (guard || written[buffer][guard].contains(read)) continue;
      zeroing = graph.buffers[buffer].bytes_written == 0 ? Zeroing::AtLoad : Zeroing::EachCall;
    }
  }
}

}  // namespace tilewright::lowering
