#include "support/patterns/pattern_algebra.h"

#include <algorithm>
#include <cstdlib>

#include "support/arithmetic.h"
#include "support/patterns/strided_copy.h"

namespace tilewright {
namespace {

// The positions of the axes that move, the shortest step first.
std::vector<size_t> by_step(const AccessPattern& pattern) {
  std::vector<size_t> order;
  for (size_t axis = 0; axis < pattern.dimensions.size(); ++axis) {
    if (pattern.dimensions[axis].stride != 0) order.push_back(axis);
  }
  std::ranges::stable_sort(order, {}, [&](size_t axis) { return std::abs(pattern.dimensions[axis].stride); });
  return order;
}

// `count` steps of the outermost axis, from the `first`.
AccessPattern steps_of(AccessPattern pattern, int64_t first, int64_t count) {
  pattern.offset += first * pattern.dimensions.front().stride;
  pattern.dimensions.front().size = count;
  return pattern.simplified();
}

void cut(const AccessPattern& pattern, int64_t bytes, std::vector<AccessPattern>& parts) {
  const auto stays = [&](const AccessPattern& part) {
    return part.begin() / bytes == (part.end() - 1) / bytes;
  };
  if (stays(pattern)) return parts.push_back(pattern);
  if (pattern.dimensions.empty()) {
    for (int64_t at = pattern.offset; at < pattern.end(); at = parts.back().end())
      parts.push_back(run_of(std::min(pattern.end(), (at / bytes + 1) * bytes) - at, at));
    return;
  }
  const auto [size, stride] = pattern.dimensions.front();
  for (int64_t done = 0; done < size;) {
    const AccessPattern step = steps_of(pattern, done, 1);
    int64_t count = 1;
    if (stays(step) && stride != 0) {
      const int64_t room = stride > 0 ? round_up(step.end(), bytes) - step.end() : step.begin() % bytes;
      count = std::min(size - done, 1 + room / std::abs(stride));
    }
    cut(steps_of(pattern, done, count), bytes, parts);
    done += count;
  }
}

}  // namespace

AccessPattern shifted(AccessPattern pattern, int64_t bytes) {
  pattern.offset += bytes;
  return pattern;
}

AccessPattern footprint(const AccessPattern& pattern) {
  AccessPattern covered = run_of(pattern.run, pattern.begin());
  for (const size_t axis : by_step(pattern)) {
    const int64_t size = pattern.dimensions[axis].size;
    const int64_t step = std::abs(pattern.dimensions[axis].stride);
    if (covered.dimensions.empty() && step <= covered.run) {
      covered.run += (size - 1) * step;
    } else {
      covered.dimensions.insert(covered.dimensions.begin(), {size, step});
    }
  }
  return covered.simplified();
}

bool moves_whole_words(const AccessPattern& pattern) {
  const std::vector<Axis>& axes = pattern.dimensions;
  const auto is_whole = [](int64_t bytes) { return bytes % kWordBytes == 0; };
  const bool is_reversed = pattern.run == kWordBytes && !axes.empty() && axes.back().stride < 0;
  return is_whole(pattern.offset) && is_whole(pattern.run) && !is_reversed &&
         std::ranges::all_of(axes, is_whole, &Axis::stride);
}

Hull hull_of(const AccessPattern& pattern) {
  const std::vector<size_t> order = by_step(pattern);
  const auto step_of = [&](size_t rank) { return std::abs(pattern.dimensions[order[rank]].stride); };
  const int64_t lead = pattern.begin() % kWordBytes;
  // The run takes in every axis up to the last that steps by part of a word, and then those that touch it.
  size_t inner = order.size();
  while (inner > 0 && step_of(inner - 1) % kWordBytes == 0) --inner;
  int64_t reach = lead + pattern.run;
  size_t rank = 0;
  for (; rank < order.size() && (rank < inner || step_of(rank) <= round_up(reach, kWordBytes)); ++rank)
    reach += (pattern.dimensions[order[rank]].size - 1) * step_of(rank);

  Hull hull{run_of(round_up(reach, kWordBytes), pattern.begin() - lead), pattern};
  for (; rank < order.size(); ++rank) {
    Axis& axis = hull.within.dimensions[order[rank]];
    axis.stride = axis.stride > 0 ? hull.outer.bytes() : -hull.outer.bytes();
    hull.outer.dimensions.insert(hull.outer.dimensions.begin(), {axis.size, step_of(rank)});
  }
  hull.within.offset += lead - hull.within.begin();
  return {hull.outer.simplified(), hull.within.simplified()};
}

std::optional<AccessPattern> in_source_order(const AccessPattern& view, int64_t bytes,
                                             const AccessPattern& destination) {
  std::optional<StridedCopy> copy = StridedCopy::between(view, destination);
  if (!copy || view.bytes() != bytes) return std::nullopt;
  for (CopyAxis& axis : copy->axes) {
    if (axis.from >= 0) continue;
    copy->from += (axis.size - 1) * axis.from;
    copy->to += (axis.size - 1) * axis.to;
    axis = {axis.size, -axis.from, -axis.to};
  }
  std::ranges::sort(copy->axes, std::greater{}, &CopyAxis::from);
  return copy->source().simplified() == run_of(bytes) ? std::optional(copy->destination().simplified())
                                                      : std::nullopt;
}

std::vector<AccessPattern> cut_at_multiples(const AccessPattern& pattern, int64_t bytes) {
  std::vector<AccessPattern> parts;
  cut(pattern, bytes, parts);
  return parts;
}

std::vector<AccessPattern> halve_until(const AccessPattern& pattern,
                                       const std::function<bool(const AccessPattern&, int64_t)>& is_small) {
  std::vector<AccessPattern> parts;
  std::vector<AccessPattern> waiting = {pattern.simplified()};
  for (int64_t done = 0; !waiting.empty();) {
    const AccessPattern part = std::move(waiting.back());
    waiting.pop_back();
    if (part.bytes() == 1 || is_small(part, done)) {
      done += parts.emplace_back(part).bytes();
    } else if (part.dimensions.empty()) {
      const int64_t half = part.run > 2 * kWordBytes ? round_up(part.run / 2, kWordBytes) : part.run / 2;
      waiting.insert(waiting.end(), {run_of(part.run - half, part.offset + half), run_of(half, part.offset)});
    } else {
      const int64_t size = part.dimensions.front().size;
      waiting.insert(waiting.end(), {steps_of(part, size / 2, size - size / 2), steps_of(part, 0, size / 2)});
    }
  }
  return parts;
}

}  // namespace tilewright
