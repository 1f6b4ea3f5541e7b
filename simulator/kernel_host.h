// What a simulator with data needs from its owner: the kernels to call, and who to tell of each firing.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "device/tile.h"

namespace tilewright {

// One call of a kernel.
struct Firing {
  bool running = false;
  int instance = -1;   // in Manifest::instances; -1 until the first firing
  int line = 0;        // in Manifest::lines
  int64_t number = 0;  // how many times this instance has fired before, in this host call
  // For each parameter: a buffer, or the bytes of a scalar.
  std::span<void* const> arguments;
  std::span<const int64_t> sizes;  // 0 for a scalar
  std::span<const int> cleared;    // the parameters whose buffers start as zeros
};

class FiringObserver {
 public:
  virtual ~FiringObserver() = default;
  virtual void before(const Firing& firing) = 0;
  virtual void after(const Firing& firing) = 0;
};

// A byte of tile memory has its mark this far above it. Marks start at zero, and transfers carry them along
// with the data; what comes from the host has none. Their meaning is the observer's.
inline constexpr int64_t kMarkDistance = 1 << 20;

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

struct KernelHost {
  std::vector<void (*)(void* const* arguments)> entries;  // by instance
  // Kept up to date with the firing that runs or ran last, for whoever has to explain a crash.
  Firing* latest = nullptr;
  FiringObserver* observer = nullptr;
  std::vector<GuardedRegion> guarded;
  // Sound programs leave no marks, and none is carried unless this is given and true.
  const bool* any_marked = nullptr;
  // Told when a marked byte goes to a host buffer.
  void (*marked_output)(int buffer, std::byte mark) = nullptr;

  bool carries_marks() const { return any_marked != nullptr && *any_marked; }
};

}  // namespace tilewright
