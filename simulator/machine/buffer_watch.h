// In: the descriptors of a configuration, and what cores acquire and release. Out: whether a core may touch
// an address now.
//
// Machine code names no buffers, so they are known from the DMAs' rings. A core takes a ring's buffers in
// turn by the lock that the DMA releases, and gives them back by the one that it acquires.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "array/configuration.h"

namespace tilewright::emulation {

// Of the whole array, as neighbours may share a ring.
class RingLedger {
 public:
  struct WatchedRing {
    Channel channel;
    std::vector<std::pair<int64_t, int64_t>> buffers;  // their first and last bytes in the tile's memory
    int takes = 0, gives = 0;                          // the locks, as a core uses them
    int64_t take_count = 0, give_count = 0;            // for one buffer
    int64_t taken = 0, given = 0;

    bool is_held(size_t buffer) const;
  };

  // It leaves out rings whose locks or buffers have other uses too.
  explicit RingLedger(const Configuration& configuration);

  void note(TileLock lock, int count, bool is_acquire);
  std::span<const WatchedRing> rings() const { return rings_; }

 private:
  std::vector<WatchedRing> rings_;
};

// The same, as one core sees it.
class BufferWatch {
 public:
  BufferWatch(const RingLedger& ledger, std::vector<Window> windows)
      : ledger_(ledger), windows_(std::move(windows)) {}

  // Says which buffer the access touches without holding it. Empty if none.
  std::string unheld(uint32_t address, int bytes, bool is_store) const;

 private:
  const RingLedger& ledger_;
  std::vector<Window> windows_;
};

// The first byte at or above `offset` that a task of the tile's DMAs uses.
std::optional<int64_t> first_buffer_from(const TileConfiguration& tile, int64_t offset);

}  // namespace tilewright::emulation
