// What cores, DMA channels and the sequencer share: registers, locks, memories and the scheduler.
#pragma once

#include <cstddef>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "bundle/bundle.h"
#include "bundle/configuration.h"
#include "simulator/guarded_memory.h"
#include "simulator/kernel_host.h"
#include "simulator/recording.h"
#include "simulator/scheduler.h"

namespace tilewright::simulation {

// All that decides what a part of the array does next, as numbers to compare.
using Snapshot = std::vector<int64_t>;

class Fabric {
 public:
  // Without `kernels` there is no data.
  Fabric(const Bundle& bundle, const KernelHost* kernels, Pace* pace);

  const Device& device() const { return registers.device(); }
  bool has_data() const { return kernels != nullptr; }

  std::span<Lock> locks() { return locks_; }
  Lock& lock(TileLock place) { return locks_[first_locks_[index_of(place.tile)] + place.id]; }
  // Null in a run without data.
  std::byte* memory(TileAddress place);

  // For a stream whose ends are both scattered.
  static constexpr int64_t kBounceBytes = 4096;
  std::byte* bounce() { return mapped(bounce_, kBounceBytes); }

  // These throw BundleError, naming `user`, if `windows` do not reach that far.
  Lock& lock(std::span<const Window> windows, int id, const std::string& user);
  std::byte* memory(std::span<const Window> windows, int64_t address, int64_t bytes, const std::string& user);

  // Host buffers have addresses in a space of our own, as they would in the firmware's.
  static int64_t host_address(int buffer, int64_t offset);
  static int host_buffer_at(int64_t address);
  std::byte* host_memory(int64_t address, int64_t bytes, const std::string& user) const;

  void add_to(Snapshot& snapshot) const;

  size_t index_of(Tile tile) const { return tile.column * device().rows + tile.row; }

  const Manifest& manifest;
  const KernelHost* const kernels;
  Configuration registers;
  Scheduler scheduler;
  std::vector<HostRange> host_buffers;  // of the call that is running
  std::vector<int64_t> firings;         // in this call, by instance
  int64_t calls = 0;                    // begun so far
  Recording* recording = nullptr;       // of the call that is running, if one is being made

 private:
  std::byte* mapped(std::byte*& memory, int64_t bytes);
  void set_apart(const GuardedRegion& region);

  std::vector<Lock> locks_;
  std::vector<size_t> first_locks_;  // by tile
  GuardedBlocks blocks_;
  std::vector<std::byte*> memories_;                     // by tile, mapped at first use
  std::map<TileAddress, std::span<std::byte>> guarded_;  // by where they start
  std::byte* bounce_ = nullptr;
};

// Throws BundleError for a setting that is legal on the chip, but that the simulator cannot follow.
[[noreturn]] void fail_unmodelled(const std::string& what);

}  // namespace tilewright::simulation
