#include "device/dma_tasks.h"

#include <gtest/gtest.h>

#include "support/random.h"

namespace tilewright {
namespace {

const TileLimits& limits() { return Device::named("npu1").limits(TileKind::Interface); }

std::vector<int64_t> words_of(const AccessPattern& pattern) {
  std::vector<int64_t> words;
  pattern.for_each_run([&](int64_t run) {
    for (int64_t byte = 0; byte < pattern.run; byte += 4) words.push_back(run + byte);
  });
  return words;
}

// The chip's address rule, word by word, on descriptors that have been through the range-checked encoder.
std::vector<int64_t> words_of(const std::vector<DmaTask>& tasks) {
  std::vector<int64_t> words;
  for (const DmaTask& task : tasks) {
    const Descriptor descriptor =
        decode_descriptor(TileKind::Interface, encode(TileKind::Interface, task.descriptor));
    const int repeats =
        decode_task(TileKind::Interface, encode(TileKind::Interface, Task{0, task.repeats})).repeats;
    for (int64_t word = 0; word < repeats * descriptor.bytes / 4; ++word) {
      const int64_t run = word / (descriptor.bytes / 4);
      int64_t address = task.offset + run % descriptor.iterations * descriptor.iteration_step_bytes;
      int64_t rest = word % (descriptor.bytes / 4);
      for (const Dimension& dimension : descriptor.dimensions) {
        address += (dimension.wrap == 0 ? rest : rest % dimension.wrap) * dimension.step_bytes;
        rest = dimension.wrap == 0 ? 0 : rest / dimension.wrap;
      }
      words.push_back(address);
    }
  }
  return words;
}

size_t tasks_for(const AccessPattern& pattern) {
  const std::vector<DmaTask> tasks = lower(pattern, limits());
  EXPECT_EQ(words_of(tasks), words_of(pattern));
  return tasks.size();
}

TEST(HostTasks, WhatFitsOneDescriptorTakesOneTask) {
  EXPECT_EQ(tasks_for({0, {}, 4}), 1);
  EXPECT_EQ(tasks_for({64, {{720, 5120}}, 5120}), 1);
  EXPECT_EQ(tasks_for({0, {{8, 32768}, {8, 64}, {64, 512}}, 64}), 1);  // tiles of a matrix
  EXPECT_EQ(tasks_for({0, {{4, 0}, {8, 64}, {16, 16}, {16, 4096}}, 16}),
            1);                                             // the same, read again and again
  EXPECT_EQ(tasks_for({0, {{100, 4}, {200, 400}}, 4}), 1);  // a transpose
}

TEST(HostTasks, LongAxesAreFactoredOrIterated) {
  EXPECT_EQ(tasks_for({0, {{64, 16384}}, 8192}), 1);
  EXPECT_EQ(tasks_for({0, {{64, 16384}}, 1031 * 4}), 1);
  EXPECT_EQ(tasks_for({0, {{130, 16384}}, 1031 * 4}), 3);
  EXPECT_EQ(tasks_for({0, {{1000, 0}}, 64}), 4);
}

TEST(HostTasks, WhatNoFieldHoldsTakesATaskForEachOuterStep) {
  EXPECT_EQ(tasks_for({0, {{9, 256}, {2, 0}}, 256}), 9);
  EXPECT_EQ(tasks_for({4096, {{5, -1024}, {3, 64}}, 16}), 5);
  EXPECT_EQ(tasks_for({0, {{3, 8 << 20}}, 16}), 3);
}

TEST(HostTasks, RandomPatternsMoveTheSameWords) {
  Random random(2);
  const std::vector<int64_t> sizes = {1, 2, 3, 5, 65, 257, 1024, 1031};
  const std::vector<int64_t> strides = {-64, 0, 4, 8, 20, 4096, 4 << 20, (4 << 20) + 4};
  for (int trial = 0; trial < 400; ++trial) {
    AccessPattern pattern{1 << 20, {}, 4 * sizes[random.below(8)]};
    for (int axes = random.below(6); axes > 0; --axes) {
      const int64_t size = sizes[random.below(8)];
      if (pattern.bytes() * size <= 40'000) pattern.dimensions.push_back({size, strides[random.below(8)]});
    }
    tasks_for(pattern);
  }
}

TEST(HostTasks, ViewsOfALoopNestFoldIntoOnePattern) {
  std::vector<BufferPattern> tiles;
  for (int64_t row = 0; row < 2; ++row) {
    for (int64_t column = 0; column < 2; ++column)
      tiles.push_back({0, {row * 1024 + column * 16, {{8, 128}}, 16}});
  }
  tiles.push_back({1, {0, {{8, 128}}, 16}});
  const std::vector<BufferPattern> folded = fold_patterns(tiles);
  ASSERT_EQ(folded.size(), 2);
  EXPECT_EQ(folded[0].pattern, (AccessPattern{0, {{2, 1024}, {2, 16}, {8, 128}}, 16}));
}

}  // namespace
}  // namespace tilewright
