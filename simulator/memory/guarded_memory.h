// In: sizes. Out: zeroed, page-aligned memory with nothing near either end, so that an overrun faults.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <span>

#include "device/tile.h"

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

// A byte of tile memory has its mark this far above it. Marks start at zero, and transfers carry them along
// with the data; what comes from the host has none. Their meaning is their owner's.
inline constexpr int64_t kMarkDistance = 1 << 20;

struct Marks {
  // Sound programs leave no marks, and none is carried unless this is given and true.
  const bool* any = nullptr;
  // Told when a marked byte goes to a host buffer.
  void (*reached_host)(int buffer, std::byte mark) = nullptr;

  bool are_carried() const { return any != nullptr && *any; }
};

// Many blocks, with narrower guards to spare the address space. Each has its marks at kMarkDistance.
class GuardedBlocks {
 public:
  // At most kMarkDistance, and rounded up to whole pages. Throws std::bad_alloc.
  std::span<std::byte> allocate(int64_t bytes);

 private:
  std::deque<GuardedMemory> stretches_;
  int64_t used_ = 0;  // of the last stretch
};

// A range of a tile's memory that is kept apart from the rest and just before a guard, so that an overrun
// faults. No transfer or buffer may cross its ends.
struct GuardedRegion {
  static constexpr int64_t kKeptAlignment = 64;

  Tile tile;
  uint32_t address = 0;
  int64_t bytes = 0;
  int64_t slack = 0;  // at least this much can be read on either side

  static int64_t room_for(int64_t bytes, int64_t slack) { return bytes + 2 * slack + kKeptAlignment; }
  // The last place in `room` that is aligned as `like` is.
  static std::byte* place(std::span<std::byte> room, int64_t bytes, int64_t slack, uintptr_t like) {
    std::byte* const last = room.last(bytes + slack).data();
    return last - (reinterpret_cast<uintptr_t>(last) - like) % kKeptAlignment;
  }
};

}  // namespace tilewright
