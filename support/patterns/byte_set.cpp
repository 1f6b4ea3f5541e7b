#include "support/patterns/byte_set.h"

#include <algorithm>

#include "support/patterns/pattern_algebra.h"

namespace tilewright {
namespace {

template <typename Visit>
void for_each_range(const AccessPattern& view, Visit visit) {
  const AccessPattern covered = footprint(view);
  covered.for_each_run([&](int64_t begin) { visit(begin, begin + covered.run); });
}

}  // namespace

bool ByteSet::add(const AccessPattern& view) {
  bool is_new = true;
  for_each_range(view, [&](int64_t begin, int64_t end) {
    auto next = ranges_.upper_bound(begin);
    const bool joins = next != ranges_.begin() && std::prev(next)->second >= begin;
    const auto range = joins ? std::prev(next) : ranges_.emplace_hint(next, begin, begin);
    is_new &= range->second == begin;
    for (; next != ranges_.end() && next->first <= end; next = ranges_.erase(next)) {
      is_new &= next->first == end;
      range->second = next->second;
    }
    range->second = std::max(range->second, end);
  });
  return is_new;
}

bool ByteSet::contains(const AccessPattern& view) const {
  const auto holds = [&](int64_t begin, int64_t end) {
    const auto next = ranges_.upper_bound(begin);
    return next != ranges_.begin() && std::prev(next)->second >= end;
  };
  if (holds(view.begin(), view.end())) return true;
  bool has_all = true;
  for_each_range(view, [&](int64_t begin, int64_t end) { has_all = has_all && holds(begin, end); });
  return has_all;
}

bool ByteSet::meets(int64_t begin, int64_t end) const {
  const auto next = ranges_.lower_bound(end);
  return next != ranges_.begin() && std::prev(next)->second > begin;
}

bool ByteSet::meets(const AccessPattern& view) const {
  if (!meets(view.begin(), view.end())) return false;
  bool has_any = false;
  for_each_range(view, [&](int64_t begin, int64_t end) { has_any = has_any || meets(begin, end); });
  return has_any;
}

}  // namespace tilewright
