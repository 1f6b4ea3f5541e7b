// A core's own copy of the memories that it reaches. A stretch of its work reads them as they were at its
// start, and what it writes is seen at its end, unless something that began later has written there too. So
// no result depends on when, or on which thread, a stretch really runs, even where cores share memory without
// a lock.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "simulator/engine/array_state.h"
#include "simulator/machine/pipeline.h"
#include "simulator/memory/guarded_memory.h"

namespace tilewright::emulation {

class MemoryImage {
 public:
  // Points the pipeline's windows at the copy.
  MemoryImage(simulation::ArrayState& state, std::span<const Window> windows, Pipeline& pipeline);

  // Takes in what others have written, for a stretch with this ticket.
  void refresh(int64_t ticket);
  // Hands out what the core has written.
  void commit();

 private:
  struct CopiedMemory {
    Tile tile;
    std::byte* shared = nullptr;
    simulation::WriteWatch watch;
  };

  void forget(size_t first, size_t past);
  void commit_line(size_t line, uint64_t words);

  simulation::ArrayState& state_;
  StoredWords& stored_;
  GuardedMemory copy_{StoredWords::kBytes};
  std::vector<CopiedMemory> memories_;
  int64_t ticket_ = 0;
};

}  // namespace tilewright::emulation
