#include "simulator/engine/walker.h"

#include <gtest/gtest.h>

#include <vector>

#include "support/random.h"

namespace tilewright::simulation {
namespace {

// The rule as the registers state it, one word at a time.
std::vector<int64_t> addresses_by_rule(int64_t words, const std::vector<Stride>& dimensions) {
  std::vector<int64_t> addresses;
  for (int64_t word = 0; word < words; ++word) {
    int64_t address = 0;
    int64_t rest = word;
    for (size_t d = 0; d < dimensions.size(); ++d) {
      const bool wraps = dimensions[d].count != 0 && d + 1 < dimensions.size();
      address += (wraps ? rest % dimensions[d].count : rest) * dimensions[d].step;
      rest = wraps ? rest / dimensions[d].count : 0;
    }
    addresses.push_back(address);
  }
  return addresses;
}

TEST(Walker, VisitsWhatTheRuleSaysInPiecesOfAnySize) {
  Random random(1);
  for (int trial = 0; trial < 3000; ++trial) {
    std::vector<Stride> dimensions(3 + random.below(2));
    int64_t dense = 4;
    for (Stride& dimension : dimensions) {
      dimension = {random.below(5), random.below(2) == 0 ? dense : 4 * (1 + random.below(20))};
      dense = dimension.step * std::max<int64_t>(dimension.count, 1);
    }
    const int words = 1 + random.below(150);
    const std::vector<int64_t> expected = addresses_by_rule(words, dimensions);

    const RunPattern pattern = RunPattern::of(4 * words, dimensions);
    Walker walker;
    walker.start(pattern, 0);
    std::vector<int64_t> visited;
    while (std::ssize(visited) < words) {
      walker.walk(4 * (1 + random.below(words - static_cast<int>(visited.size()))),
                  [&](int64_t offset, int64_t size) {
                    for (int64_t at = offset; at < offset + size; at += 4) visited.push_back(at);
                  });
    }
    ASSERT_EQ(visited, expected) << "trial " << trial;
    ASSERT_EQ(pattern.reach, *std::ranges::max_element(expected) + 4) << "trial " << trial;
  }
}

TEST(Walker, MergesDenseDimensionsIntoOneRun) {
  const std::vector<Stride> dense = {{16, 4}, {8, 64}, {0, 512}};
  EXPECT_EQ(RunPattern::of(1 << 20, dense).run, 1 << 20);
}

}  // namespace
}  // namespace tilewright::simulation
