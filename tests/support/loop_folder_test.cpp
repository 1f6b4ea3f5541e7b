#include "support/patterns/loop_folder.h"

#include <gtest/gtest.h>

#include "support/random.h"

namespace tilewright {
namespace {

using Records = std::vector<std::pair<int, std::vector<int64_t>>>;

// Folds, and checks that unrolling gives the records back.
std::vector<Term> fold(const Records& records) {
  LoopFolder folder;
  for (const auto& [symbol, values] : records) folder.add(symbol, values);
  std::vector<Term> terms = std::move(folder).finish();
  Records unrolled;
  unroll(terms, [&](int symbol, std::span<const int64_t> values) {
    unrolled.push_back({symbol, {values.begin(), values.end()}});
  });
  EXPECT_EQ(unrolled, records);
  return terms;
}

TEST(LoopFolder, FindsTheNestOfATiledProduct) {
  Records records;
  for (int64_t i = 0; i < 7; ++i) {
    for (int64_t j = 0; j < 5; ++j) {
      records.push_back({0, {}});
      for (int64_t k = 0; k < 9; ++k) records.push_back({1, {100 * i + k, 100 * k + j}});
      records.push_back({2, {100 * i + j}});
    }
  }
  const std::vector<Term> terms = fold(records);
  EXPECT_EQ(folded_size(terms), 6);
  EXPECT_EQ(terms[0].count, 7);
  EXPECT_EQ(terms[0].strides, (std::vector<int64_t>{100, 0, 100}));
}

TEST(LoopFolder, FoldsALongBody) {
  Records records;
  for (int64_t row = 0; row < 20; ++row) {
    for (int kernel = 0; kernel < 700; ++kernel) records.push_back({kernel, {row}});
  }
  EXPECT_EQ(folded_size(fold(records)), 701);
}

TEST(LoopFolder, LosesNothingOfAnySequence) {
  Random random(1);
  for (int trial = 0; trial < 300; ++trial) {
    Records records;
    while (records.size() < 200) {
      const int symbol = random.below(3);
      const uint64_t stride = trial % 2 == 0 ? random.below(2) : random.next();
      for (int i = random.below(6); i > 0; --i)
        records.push_back({symbol, {static_cast<int64_t>(i * stride)}});
    }
    fold(records);
  }
}

}  // namespace
}  // namespace tilewright
