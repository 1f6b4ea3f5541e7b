#include "simulator/memory/block_moves.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <vector>

namespace tilewright {
namespace {

TEST(BlockMoves, TouchExactlyTheirRange) {
  std::vector<uint8_t> from(256);
  std::iota(from.begin(), from.end(), 1);
  for (int bytes = 0; bytes <= 200; ++bytes) {
    std::vector<uint8_t> expected(256);
    std::vector<uint8_t> actual(256);
    std::copy_n(&from[5], bytes, &expected[3]);
    copy_block(&actual[3], &from[5], bytes);
    ASSERT_EQ(actual, expected);
    std::fill_n(&expected[3], bytes, 0xAB);
    fill_block(&actual[3], 0xAB, bytes);
    ASSERT_EQ(actual, expected);
  }
}

TEST(BlockMoves, CopyPastTheCacheAtAnyAlignment) {
  std::vector<uint8_t> from(2048);
  std::iota(from.begin(), from.end(), 1);
  for (const int offset : {0, 4, 64}) {
    for (const int bytes : {60, 1024, 1028, 1920}) {
      alignas(64) std::array<uint8_t, 2048> actual{};
      std::array<uint8_t, 2048> expected{};
      std::copy_n(&from[4], bytes, &expected[offset]);
      copy_past_cache(&actual[offset], &from[4], bytes);
      ASSERT_EQ(actual, expected);
    }
  }
}

TEST(BlockMoves, SeeAnyByteThatIsNotZero) {
  for (const int bytes : {0, 1, 63, 64, 65, 130}) {
    for (int set = 0; set < 140; ++set) {
      std::vector<uint8_t> block(140);
      block[set] = 1;
      ASSERT_EQ(is_zero_block(&block[1], bytes), set < 1 || set > bytes);
    }
  }
}

}  // namespace
}  // namespace tilewright
