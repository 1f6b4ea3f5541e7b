#include "placer/lowering/lowering.h"

#include <algorithm>
#include <map>
#include <memory>
#include <vector>

#include "graph/listing/carries.h"
#include "graph/listing/form_writer.h"
#include "placer/lowering/passes.h"

namespace tilewright {

namespace lowering {
namespace {

// The farthest that a memory tile's DMA reaches: its own memory and both its neighbours'.
constexpr int kMaxSpannedTiles = 3;

Schedule schedule_of(const StepList& list) {
  FormWriter writer(list);
  Schedule schedule;
  for (const ListedId step : list.order()) {
    const size_t first_value = schedule.values.size();
    schedule.steps.push_back(
        {writer.add(step, schedule.values), schedule.size(), first_value, list[step].guard});
  }
  schedule.lowered = std::make_shared<const Graph>(std::move(writer).finish());
  schedule.graph = schedule.lowered.get();
  index_steps(schedule);
  return schedule;
}

}  // namespace

int64_t Lowering::largest_store() const {
  return std::min(kMaxSpannedTiles, columns) * memory_tile().memory_bytes * options.store_quarters / 4;
}

}  // namespace lowering

Schedule lower(const Schedule& schedule, const LoweringOptions& options, const Device& device, int columns) {
  using namespace lowering;
  Lowering lowering{StepList(*schedule.graph), options, device, columns};
  StepList& list = lowering.list;
  std::vector<ListedId> order;
  order.reserve(schedule.size());
  for (const ScheduledStep& step : schedule.steps) order.emplace_back(step.traced_at);
  list.reorder(order);

  pin_cascades(lowering);
  pair_cascades(list);
  find_zeroing(lowering);
  resolve_carries(list);
  invert_writes(list);
  place_pads(lowering);
  stream_constants(lowering);
  store_staged_results(lowering);
  spill_results(lowering);
  take_views(lowering);
  if (options.is_thorough && options.store_quarters > 0) {
    cache_windows(lowering);
    bank_arrays(lowering);
  }
  align_views(lowering);
  own_updated_operands(list);
  hold_invariants(list);
  pair_cascades(list);  // again, as steps have come between them
  find_homes(lowering);

  Schedule lowered = schedule_of(list);
  lowered.storage = std::move(lowering.storage);
  const IdVector<HostBufferId, bool> is_rewritten = find_rewritten(lowered);
  for (const HostBufferId id : is_rewritten.ids()) {
    const HostBuffer& buffer = lowered.graph->buffers[id];
    if (buffer.role == BufferRole::Scratch) continue;  // which may share its memory
    if (buffer.bytes_written == 0 || (buffer.bytes_read == 0 && !is_rewritten[id]))
      lowered.storage.unordered.insert(id);
  }
  return lowered;
}

}  // namespace tilewright
