// What cores, DMA channels and the sequencer share: registers, locks, memories and the scheduler.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "array/circuit.h"
#include "array/configuration.h"
#include "simulator/engine/scheduler.h"
#include "simulator/memory/copies.h"
#include "simulator/memory/guarded_memory.h"
#include "support/error.h"

namespace tilewright::simulation {

// All that decides what a part of the array does next, as numbers to compare.
using Snapshot = std::vector<int64_t>;

// What waiting on a lock means to the user, for messages.
struct LockLabel {
  std::string meaning;  // "room in gray_0.out_buffer"; empty if it is not known
  SourceLocation where;
};

// What has been written to a compute tile's memory, for one who keeps a copy of it.
struct WriteWatch {
  static constexpr int64_t kBlockBytes = 1024;
  struct Range {
    int64_t first = 0;
    int64_t past = 0;
  };

  uint64_t stale = UINT64_MAX;  // a bit for each block
  // Writes with a later ticket are listed.
  int64_t ticket = INT64_MAX;
  std::vector<Range> later;
};

struct EngineOptions {
  // Without data no memory is touched, so the work follows the number of descriptors and core operations.
  bool has_data = true;
  DelayModel* delays = nullptr;  // must outlive the engine
  Marks marks;
  std::span<const GuardedRegion> guarded;
  std::function<LockLabel(TileLock)> label_lock;
  // Whether the switches buffer words and read headers: see fabric.h.
  bool has_fabric = false;
  // How long the array runs on after it is configured, and after a call. By default, until it is quiet.
  std::optional<int64_t> cycles_without_host;
};

class ArrayState {
 public:
  ArrayState(Configuration configuration, EngineOptions options);

  const Device& device() const { return registers.device(); }
  bool has_data() const { return has_data_; }
  LockLabel label_of(const Lock& lock) const { return label_lock_ ? label_lock_(lock.place) : LockLabel{}; }

  std::span<Lock> locks() { return locks_; }
  Lock& lock(TileLock place) { return locks_[first_locks_[index_of(place.tile)] + place.id]; }
  Lock& lock_of(Arbiter arbiter) {
    return arbiters_.try_emplace(arbiter, Lock{.value = 1, .limit = 1}).first->second;
  }
  // What the instructions last wrote to a word of data memory. It is known in a run without data too.
  uint32_t& parameter(TileAddress place) { return parameters_[place]; }

  // Null in a run without data.
  std::byte* memory(TileAddress place);

  // `watch` must last as long as the array runs.
  void watch_writes(Tile tile, WriteWatch& watch) { watches_[index_of(tile)].push_back(&watch); }
  bool is_watched(Tile tile) const { return !watches_[index_of(tile)].empty(); }
  // For writes by the Fabric, the sequencer and machine code, which counts as writing at the ticket of its
  // stretch. One that is not in the tile's memory is passed over.
  void note_write(Tile tile, const std::byte* first, int64_t bytes, int64_t ticket = INT64_MAX);

  // Makes `memory` at its first use. It has room for marks.
  std::byte* mapped(std::byte*& memory, int64_t bytes);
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

  Configuration registers;
  Scheduler scheduler;
  const Marks marks;
  const bool has_fabric;
  const std::optional<int64_t> cycles_without_host;
  std::vector<HostRange> host_buffers;  // of the call that is running
  int64_t calls = 0;                    // begun so far
  MemoryLog* log = nullptr;             // if the call is being recorded

 private:
  void set_apart(const GuardedRegion& region);

  bool has_data_;
  std::function<LockLabel(TileLock)> label_lock_;
  std::vector<Lock> locks_;
  std::vector<size_t> first_locks_;  // by tile
  std::map<Arbiter, Lock> arbiters_;
  std::map<TileAddress, uint32_t> parameters_;
  GuardedBlocks blocks_;
  std::vector<std::byte*> memories_;                     // by tile, mapped at first use
  std::map<TileAddress, std::span<std::byte>> guarded_;  // by where they start
  std::vector<std::vector<WriteWatch*>> watches_;        // by tile
  std::byte* bounce_ = nullptr;
};

// Throws BundleError for a setting that is legal on the chip, but that the simulator cannot follow.
[[noreturn]] void fail_unmodelled(const std::string& what);

}  // namespace tilewright::simulation
