// In: the views that one channel moves, in order. Out: as few DMA tasks as move the same bytes in
// the same order, with every field within its limit.
//
//   x[r, :32] for r in 0..719 of a (720, 64) uint8 array  ->  one descriptor: 8 words, then a step of 16
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "device/registers.h"
#include "support/patterns/access_pattern.h"

namespace tilewright {

struct BufferPattern {
  int buffer = 0;
  AccessPattern pattern;
};

// Joins each run of equal patterns at equal distances into one with a further axis, again and again.
std::vector<BufferPattern> fold_patterns(std::vector<BufferPattern> patterns);

struct DmaTask {
  int64_t offset = 0;     // in its buffer
  Descriptor descriptor;  // without its address
  int repeats = 1;

  int64_t bytes() const { return descriptor.bytes * repeats; }
};

// One descriptor, without its address, if its dimensions alone can hold the pattern.
std::optional<Descriptor> describe(const AccessPattern& pattern, const TileLimits& limits);

// A pattern that fits one descriptor, with its iteration and repeats, takes one task. Any other takes one for
// each outer step, or for as many as iteration covers. Its offset, run and strides are whole words.
std::vector<DmaTask> lower(const AccessPattern& pattern, const TileLimits& limits);

}  // namespace tilewright
