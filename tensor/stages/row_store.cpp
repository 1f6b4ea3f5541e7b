#include "tensor/stages/row_store.h"
#include "support/patterns/pattern_algebra.h"

#include <deque>
#include <numeric>

namespace tilewright::tensor {
namespace {

// The cores wait for the first batch, so it is short.
constexpr int64_t kFirstBatchBytes = 8 << 10;

}  // namespace

RowStore::RowStore(Tracer& tracer, int64_t block_bytes) : tracer_(tracer), block_bytes_(block_bytes) {}

void RowStore::expect(const HostBlock& block) {
  if (stage_.sent > 0) stage_ = {};
  const auto [found, is_new] =
      stage_.numbers.try_emplace({block.buffer, block.pattern, block.shift}, stage_.blocks.size());
  if (is_new) stage_.blocks.push_back(block);
  stage_.uses.push_back(found->second);
}

// Free slots are taken oldest first. So one has been free for two batches when it is filled again.
void RowStore::plan() {
  if (stage_.sent > 0) stage_ = {};
  std::vector<size_t> last_use(stage_.blocks.size());
  for (size_t use = 0; use < stage_.uses.size(); ++use) last_use[stage_.uses[use]] = use;
  std::deque<int> free(kBytes / block_bytes_);
  std::iota(free.begin(), free.end(), 0);
  std::vector<std::optional<int>> kept(stage_.blocks.size());
  for (size_t use = 0; use < stage_.uses.size(); ++use) {
    const int block = stage_.uses[use];
    if (!kept[block]) {
      const int64_t room = stage_.batches.size() == 1 ? kFirstBatchBytes : kPassingBytes / 2;
      if (stage_.batches.empty() || std::ssize(stage_.batches.back()) * block_bytes_ >= room)
        stage_.batches.emplace_back();
      stage_.batches.back().push_back({block, kept[block].emplace(free.front()), use});
      free.pop_front();
    }
    stage_.slots.push_back(kept[block].value());
    if (use == last_use[block] || std::ssize(free) * block_bytes_ < kPassingBytes) {
      free.push_back(stage_.slots.back());
      kept[block].reset();
    }
  }
}

Value RowStore::slot_view(int slot, int64_t bytes) {
  if (!memory_) memory_ = tracer_.resident_workspace({{kBytes}});
  return tracer_.block(*memory_, run_of(bytes, slot * block_bytes_), bytes, {});
}

void RowStore::fill(Line line) {
  if (stage_.filled == stage_.batches.size()) return;
  for (const SlotFill& fill : stage_.batches[stage_.filled++]) {
    const auto& [buffer, pattern, shift] = stage_.blocks[fill.block];
    tracer_.write(slot_view(fill.slot, pattern.bytes()),
                  tracer_.block(*buffer, pattern, pattern.bytes(), shift), line);
  }
}

void RowStore::send_next(const std::function<void(const Value&)>& send, Line line) {
  send(slot_view(stage_.slots.at(stage_.sent), block_bytes_));
  if (stage_.batches[stage_.filled - 1].front().use == stage_.sent++) fill(line);
}

}  // namespace tilewright::tensor
