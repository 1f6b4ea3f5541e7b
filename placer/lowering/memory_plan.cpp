#include "placer/lowering/memory_plan.h"

#include <algorithm>

#include "support/arithmetic.h"

namespace tilewright {

int64_t MemoryPlan::first_fit(int64_t bytes, Life life) const {
  if (life.first < 0) return bytes_;
  int64_t offset = 0;
  for (const auto& [begin, tenant] : tenants_) {
    if (tenant.last < life.first) continue;
    if (offset + bytes <= begin) break;
    offset = tenant.end;
  }
  return offset;
}

int64_t MemoryPlan::take(int64_t bytes, Life life) {
  const int64_t offset = first_fit(bytes, life);
  const int64_t end = offset + round_up(bytes, kAlignment);
  if (life.first >= 0)
    std::erase_if(tenants_, [&](const auto& entry) { return entry.second.last < life.first; });
  if (bytes > 0) tenants_[offset] = {end, life.last};
  bytes_ = std::max(bytes_, end);
  return offset;
}

int64_t MemoryPlan::growth_for(int64_t bytes, Life life) const {
  return std::max<int64_t>(first_fit(bytes, life) + round_up(bytes, kAlignment) - bytes_, 0);
}

}  // namespace tilewright
