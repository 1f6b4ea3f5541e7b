// All that a call does to memory: copies, words from the instruction stream, and firings. The array and the
// replay of a recorded call both act through these, so they cannot differ.
#pragma once

#include <algorithm>
#include <cstring>

#include "simulator/block_moves.h"
#include "simulator/kernel_host.h"
#include "support/arithmetic.h"

namespace tilewright::simulation {

// A host buffer is seldom in the cache, and is mostly visited in order.
enum class CopyKind : uint8_t { Local, FromHost, ToHost, ToLargeHost, BetweenHosts };

// From this size on, an output would push everything else out of the cache before anyone reads it.
inline constexpr int64_t kLargeHostBytes = 4 << 20;

// `buffer` is that of the host's end, if there is one.
inline void carry_marks(const KernelHost& host, std::byte* to, const std::byte* from, int64_t bytes,
                        CopyKind kind, int buffer) {
  if (kind == CopyKind::BetweenHosts) return;
  if (kind == CopyKind::FromHost) return fill_block(to + kMarkDistance, 0, bytes);
  const std::byte* const marks = from + kMarkDistance;
  if (kind == CopyKind::Local) return copy_block(to + kMarkDistance, marks, bytes);
  if (!is_zero_block(marks, bytes)) host.marked_output(buffer, *std::max_element(marks, marks + bytes));
}

[[gnu::always_inline]] inline void copy_run(const KernelHost& host, std::byte* to, const std::byte* from,
                                            int64_t bytes, CopyKind kind, int buffer) {
  if (host.carries_marks()) [[unlikely]] {
    carry_marks(host, to, from, bytes, kind, buffer);
  }
  // A transposition moves single words, which are not worth a call. A tile may stream to its own memory.
  if (bytes == kWordBytes) {
    std::memmove(to, from, kWordBytes);
  } else if (kind == CopyKind::Local) {
    copy_block(to, from, bytes);
  } else if (kind == CopyKind::ToLargeHost) {
    copy_past_cache(to, from, bytes);
  } else {
    copy_block(to, from, bytes, (kind == CopyKind::FromHost ? from : to) + bytes);
  }
}

inline void write_word(std::byte* memory, uint32_t value, uint32_t mask) {
  uint32_t word = 0;
  std::memcpy(&word, memory, kWordBytes);
  word = (word & ~mask) | (value & mask);
  std::memcpy(memory, &word, kWordBytes);
}

inline void run_kernel(const KernelHost& host, const Firing& firing, int64_t number) {
  Firing& latest = *host.latest;
  latest = firing;
  latest.number = number;
  for (const int output : firing.cleared) fill_block(firing.arguments[output], 0, firing.sizes[output]);
  if (host.observer != nullptr) host.observer->before(latest);
  host.entries[firing.instance](firing.arguments.data());
  if (host.observer != nullptr) host.observer->after(latest);
  latest.running = false;
}

}  // namespace tilewright::simulation
