// In: sizes. Out: zeroed, page-aligned memory with nothing near either end, so that an overrun faults.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <span>

namespace tilewright {

class GuardedMemory {
 public:
  // Wider than any tile's memory, so that no index which is valid on the chip lands in another mapping.
  static constexpr int64_t kGuardBytes = 1 << 20;

  // The size is rounded up to whole pages. Throws std::bad_alloc.
  explicit GuardedMemory(int64_t bytes, bool accessible = true);
  ~GuardedMemory();
  GuardedMemory(const GuardedMemory&) = delete;
  GuardedMemory& operator=(const GuardedMemory&) = delete;

  std::span<std::byte> bytes() const { return bytes_; }

 private:
  std::span<std::byte> bytes_;
};

// Of whole pages. Throws std::bad_alloc.
void set_accessible(std::span<std::byte> pages, bool accessible);

// Many blocks, with narrower guards to spare the address space. Each has its marks at kMarkDistance.
class GuardedBlocks {
 public:
  // At most kMarkDistance, and rounded up to whole pages. Throws std::bad_alloc.
  std::span<std::byte> allocate(int64_t bytes);

 private:
  std::deque<GuardedMemory> stretches_;
  int64_t used_ = 0;  // of the last stretch
};

}  // namespace tilewright
