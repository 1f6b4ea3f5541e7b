#include "simulator/engine/walker.h"

#include "support/arithmetic.h"

namespace tilewright::simulation {
namespace {

// Steps are positive, so the highest word is the last, or ends a full sweep of the dimensions inside one.
int64_t reach_of(int64_t bytes, std::span<const Stride> dimensions) {
  if (bytes == 0) return 0;
  int64_t rest = bytes / kWordBytes - 1;
  int64_t highest = 0;  // of the words up to the last, within the dimensions so far
  int64_t sweep = 0;    // of all words within them
  for (const Stride& dimension : dimensions) {
    const bool wraps = dimension.count != 0 && &dimension != &dimensions.back();
    const int64_t index = wraps ? rest % dimension.count : rest;
    if (index > 0) highest = std::max(highest + dimension.step, sweep) + (index - 1) * dimension.step;
    if (!wraps) break;
    rest /= dimension.count;
    sweep += (dimension.count - 1) * dimension.step;
  }
  return highest + kWordBytes;
}

}  // namespace

RunPattern RunPattern::of(int64_t bytes, std::span<const Stride> dimensions) {
  RunPattern pattern{.bytes = bytes, .run = kWordBytes, .reach = reach_of(bytes, dimensions)};
  int used = 0;
  for (const Stride& dimension : dimensions) {
    const int64_t count = &dimension == &dimensions.back() ? 0 : dimension.count;
    if (used == 0 && dimension.step == pattern.run) {
      pattern.run = count == 0 ? bytes : pattern.run * count;
    } else if (count != 1) {
      pattern.strides.at(used++) = {count, dimension.step};
    }
    if (count == 0) break;
  }
  return pattern;
}

}  // namespace tilewright::simulation
