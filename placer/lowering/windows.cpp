#include <algorithm>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "placer/lowering/passes.h"
#include "support/arithmetic.h"
#include "support/patterns/pattern_algebra.h"

namespace tilewright::lowering {
namespace {

using Consumer = Consumers::Consumer;

// A fill is long enough to pay for its task and its waits, and short enough to start the cores soon.
constexpr int64_t kFillBytes = 32 << 10;

// What the host would send. Ports that read the same views share a broadcast, and a port that reads one view
// again is not reading a window.
int64_t distinct_bytes(const StepList& list, const std::vector<Consumer>& reads) {
  std::map<std::pair<GraphNodeId, int>, std::vector<Use>> by_port;
  for (const auto [step, index] : reads) by_port[{list.node(step), index}].push_back(list.use(step, index));
  std::set<std::vector<Use>> streams;
  for (auto& [port, views] : by_port) {
    std::ranges::sort(views);
    views.erase(std::ranges::unique(views).begin(), views.end());
    // One-shot nodes, and kernels that each take a block or two, share nothing that slides.
    if (views.size() > 2) streams.insert(std::move(views));
  }
  int64_t bytes = 0;
  for (const std::vector<Use>& views : streams) {
    for (const Use view : views) bytes += footprint(list[view].pattern).bytes();
  }
  return bytes;
}

void cache(Lowering& lowering, HostBufferId source, const std::vector<Consumer>& reads) {
  StepList& list = lowering.list;
  int64_t begin = INT64_MAX;
  int64_t end = 0;
  int64_t reach = 0;  // how far back from the farthest byte so far a read goes
  for (const auto [step, index] : reads) {
    const Use use = list.use(step, index);
    const AccessPattern view = list.pattern_of(use);
    if (list[step].guard || list[use].shift || !moves_whole_words(view)) return;
    begin = std::min(begin, view.begin());
    end = std::max(end, view.end());
    reach = std::max(reach, end - view.begin());
  }
  const int64_t bytes = end - begin;
  if (distinct_bytes(list, reads) <= bytes + bytes / 32) return;
  // The ring also holds the rest of the fill that a read ends in, and the fill after that.
  const int64_t ring_bytes = std::min(bytes, round_up(reach, kFillBytes) + 2 * kFillBytes);
  if (ring_bytes > lowering.memory_tile().memory_bytes * 7 / 8 * lowering.options.store_quarters / 4) return;

  const HostBufferId ring = list.add_buffer("windows of " + list.graph().buffers[source].shown_name(), bytes);
  lowering.facts[ring].ring_bytes = ring_bytes;
  int64_t filled = 0;
  for (const auto [step, index] : reads) {
    const AccessPattern view = shifted(list.pattern_of(list.use(step, index)), -begin);
    for (; filled < std::min(view.end() + kFillBytes, bytes); filled += kFillBytes) {
      const AccessPattern fill = run_of(std::min(kFillBytes, bytes - filled), filled);
      list.put_before(step, list.add_write(list.view(source, shifted(fill, begin)), list.view(ring, fill),
                                           list.head(step).line, {}));
    }
    list.set_use(step, index, list.view(ring, view));
  }
}

}  // namespace

void cache_windows(Lowering& lowering) {
  const StepList& list = lowering.list;
  std::map<HostBufferId, std::vector<Consumer>> reads;
  for (const ListedId step : list.order()) {
    for (int index = 0; !list.is_write(step) && index < list[step].use_count; ++index) {
      const Use use = list.use(step, index);
      if (list[use].origin == Origin::Host && !list.is_written(use) &&
          list[use].buffer() != lowering.constants)
        reads[list[use].buffer()].push_back({step, index});
    }
  }
  for (const auto& [buffer, of_buffer] : reads) cache(lowering, buffer, of_buffer);
}

}  // namespace tilewright::lowering
