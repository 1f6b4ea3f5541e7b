// What the engine itself does to memory: copies, and words from the instruction stream. The replay of a
// recorded call acts through these too, so the two cannot differ.
#pragma once

#include <algorithm>
#include <cstring>

#include "simulator/memory/block_moves.h"
#include "simulator/memory/guarded_memory.h"
#include "support/arithmetic.h"
#include "support/patterns/strided_copy.h"

namespace tilewright::simulation {

// A host buffer is seldom in the cache, and is mostly visited in order.
enum class CopyKind : uint8_t { Local, FromHost, ToHost, ToLargeHost, BetweenHosts };

// From this size on, an output would push everything else out of the cache before anyone reads it.
inline constexpr int64_t kLargeHostBytes = 4 << 20;

// `address` is null in a run without data.
struct HostRange {
  std::byte* address = nullptr;
  int64_t bytes = 0;
};

// Where a copy starts or ends.
struct Place {
  std::byte* address = nullptr;
  int host_buffer = -1;

  Place operator+(int64_t bytes) const { return {address + bytes, host_buffer}; }
};

// Is told of each, in order.
class MemoryLog {
 public:
  virtual void add_copy(Place to, Place from, int64_t bytes, CopyKind kind) = 0;
  // A core's own copy; or, from nowhere, zeros.
  virtual void add_rearrangement(std::byte* to, const std::byte* from, const StridedCopy& copy) = 0;
  virtual void add_word(std::byte* memory, uint32_t value, uint32_t mask) = 0;

 protected:
  ~MemoryLog() = default;
};

// `buffer` is that of the host's end, if there is one.
inline void carry_marks(const Marks& marks, std::byte* to, const std::byte* from, int64_t bytes,
                        CopyKind kind, int buffer) {
  if (kind == CopyKind::BetweenHosts) return;
  if (kind == CopyKind::FromHost) return fill_block(to + kMarkDistance, 0, bytes);
  const std::byte* const from_marks = from + kMarkDistance;
  if (kind == CopyKind::Local) return copy_block(to + kMarkDistance, from_marks, bytes);
  if (!is_zero_block(from_marks, bytes))
    marks.reached_host(buffer, *std::max_element(from_marks, from_marks + bytes));
}

[[gnu::always_inline]] inline void copy_run(const Marks& marks, std::byte* to, const std::byte* from,
                                            int64_t bytes, CopyKind kind, int buffer) {
  if (marks.are_carried()) [[unlikely]] {
    carry_marks(marks, to, from, bytes, kind, buffer);
  }
  constexpr int64_t kShortRun = 64;
  // A transposition moves single words, which are not worth a call. A tile may stream to its own memory.
  if (bytes == kWordBytes) {
    std::memmove(to, from, kWordBytes);
  } else if (kind == CopyKind::Local) {
    copy_block(to, from, bytes);
  } else if (kind == CopyKind::FromHost && bytes >= kShortRun && bytes <= 2 * kShortRun) {
    // Nor are the rows of a block of a matrix.
    std::memcpy(to, from, kShortRun);
    std::memcpy(to + bytes - kShortRun, from + bytes - kShortRun, kShortRun);
  } else if (kind == CopyKind::ToLargeHost) {
    copy_past_cache(to, from, bytes);
  } else {
    copy_block(to, from, bytes, (kind == CopyKind::FromHost ? from : to) + bytes);
  }
}

inline void rearrange(const Marks& marks, std::byte* to, const std::byte* from, const StridedCopy& copy) {
  const auto move = [&](int64_t distance) {
    from == nullptr ? fill_block(to + distance, 0, copy.run) : copy.apply(from + distance, to + distance);
  };
  move(0);
  if (marks.are_carried()) move(kMarkDistance);
}

inline void write_word(std::byte* memory, uint32_t value, uint32_t mask) {
  uint32_t word = 0;
  std::memcpy(&word, memory, kWordBytes);
  word = (word & ~mask) | (value & mask);
  std::memcpy(memory, &word, kWordBytes);
}

}  // namespace tilewright::simulation
