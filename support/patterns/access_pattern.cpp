#include "support/patterns/access_pattern.h"

#include <algorithm>
#include <ranges>

namespace tilewright {

int64_t AccessPattern::bytes() const {
  int64_t total = run;
  for (const Axis& dimension : dimensions) total *= dimension.size;
  return total;
}

int64_t AccessPattern::begin() const {
  int64_t first = offset;
  for (const auto& [size, stride] : dimensions) first += (size - 1) * std::min<int64_t>(stride, 0);
  return first;
}

bool AccessPattern::lies_within(int64_t limit) const {
  // Below these, no sum or product overflows.
  constexpr size_t kMaxAxes = 64;
  constexpr int64_t kFar = int64_t{1} << 48;
  const auto is_near = [](int64_t value, int64_t times) {
    return value > -kFar / times && value < kFar / times;
  };
  if (run < 1 || !is_near(run, 1) || !is_near(offset, 1) || dimensions.size() > kMaxAxes) return false;
  int64_t total = run;
  for (const auto& [size, stride] : dimensions) {
    if (size < 1 || !is_near(total, size) || !is_near(stride, size)) return false;
    total *= size;
  }
  return begin() >= 0 && end() <= limit;
}

int64_t AccessPattern::end() const {
  int64_t last = offset + run;
  for (const auto& [size, stride] : dimensions) last += (size - 1) * std::max<int64_t>(stride, 0);
  return last;
}

AccessPattern AccessPattern::simplified() const {
  AccessPattern result{.offset = offset, .run = run};
  std::vector<Axis>& outward = result.dimensions;
  for (const auto& [size, stride] : std::views::reverse(dimensions)) {
    if (size == 1) continue;
    if (outward.empty() && stride == result.run) {
      result.run *= size;
    } else if (!outward.empty() && stride == outward.back().size * outward.back().stride) {
      outward.back().size *= size;
    } else {
      outward.push_back({size, stride});
    }
  }
  std::ranges::reverse(outward);
  return result;
}

std::optional<AccessPattern> AccessPattern::part(int64_t first, int64_t count) const {
  AccessPattern result = simplified();
  while (!result.dimensions.empty()) {
    Axis& outer = result.dimensions.front();
    const int64_t step_bytes = result.bytes() / outer.size;
    result.offset += first / step_bytes * outer.stride;
    first %= step_bytes;
    if (first + count > step_bytes) {
      if (first != 0 || count % step_bytes != 0) return std::nullopt;
      outer.size = count / step_bytes;
      return result;
    }
    result.dimensions.erase(result.dimensions.begin());
  }
  return AccessPattern{.offset = result.offset + first, .run = count};
}

void AccessPattern::for_each_run(const std::function<void(int64_t)>& visit) const {
  const auto descend = [&](const auto& self, size_t level, int64_t position) -> void {
    if (level == dimensions.size()) return visit(position);
    const auto [size, stride] = dimensions[level];
    for (int64_t i = 0; i < size; ++i) self(self, level + 1, position + i * stride);
  };
  descend(descend, 0, offset);
}

}  // namespace tilewright
