#include "support/patterns/strided_copy.h"

#include <algorithm>
#include <cstring>

namespace tilewright {
namespace {

// Innermost first, starting with the bytes of a run.
std::vector<Axis> outward(const AccessPattern& pattern) {
  std::vector<Axis> axes = {{pattern.run, 1}};
  axes.insert(axes.end(), pattern.dimensions.rbegin(), pattern.dimensions.rend());
  return axes;
}

AccessPattern side_of(const StridedCopy& copy, int64_t offset, int64_t CopyAxis::* stride) {
  AccessPattern pattern{.offset = offset, .run = copy.run};
  for (const CopyAxis& axis : copy.axes) pattern.dimensions.push_back({axis.size, axis.*stride});
  return pattern;
}

// With a constant size, the copy of an element is one instruction.
template <size_t kBytes>
void apply_in_runs(const StridedCopy& copy, const std::byte* source, std::byte* destination) {
  copy.for_each_run([=](int64_t from, int64_t to) { std::memmove(destination + to, source + from, kBytes); });
}

}  // namespace

std::optional<StridedCopy> StridedCopy::between(const AccessPattern& source,
                                                const AccessPattern& destination) {
  if (source.bytes() != destination.bytes()) return std::nullopt;
  std::vector<Axis> from = outward(source.simplified());
  std::vector<Axis> to = outward(destination.simplified());
  StridedCopy copy{.from = source.offset, .to = destination.offset};
  for (auto a = from.begin(), b = to.begin(); a != from.end() && b != to.end();) {
    const int64_t size = std::min(a->size, b->size);
    if (a->size % size != 0 || b->size % size != 0) return std::nullopt;
    if (copy.run == 0) {
      copy.run = size;
    } else {
      copy.axes.insert(copy.axes.begin(), {size, a->stride, b->stride});
    }
    for (auto* axis : {&a, &b}) {
      **axis = {(*axis)->size / size, (*axis)->stride * size};
      if ((*axis)->size == 1) ++*axis;
    }
  }
  return copy;
}

AccessPattern StridedCopy::source() const { return side_of(*this, from, &CopyAxis::from); }

AccessPattern StridedCopy::destination() const { return side_of(*this, to, &CopyAxis::to); }

int64_t StridedCopy::unit(int64_t most) const {
  int64_t bits = most | from | to | run;
  for (const CopyAxis& axis : axes) bits |= axis.from | axis.to;
  return bits & -bits;
}

bool StridedCopy::fits(int64_t source_bytes, int64_t destination_bytes) const {
  return source().lies_within(source_bytes) && destination().lies_within(destination_bytes) &&
         destination().bytes() <= destination_bytes;
}

void StridedCopy::apply(const std::byte* source, std::byte* destination) const {
  if (run == 1) return apply_in_runs<1>(*this, source, destination);
  if (run == 2) return apply_in_runs<2>(*this, source, destination);
  if (run == 4) return apply_in_runs<4>(*this, source, destination);
  for_each_run(
      [&](int64_t first, int64_t second) { std::memmove(destination + second, source + first, run); });
}

}  // namespace tilewright
