// A core's own copy of the memories that it reaches. A stretch of its work reads them as they were at its
// start, and what it writes is seen at its end. So no result depends on when, or on which thread, a stretch
// really runs, even in a program that shares memory without a lock.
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

  // Takes in what others have written.
  void refresh();
  // Hands out what the core has written.
  void commit();

 private:
  struct CopiedMemory {
    Tile tile;
    std::byte* shared = nullptr;
    uint64_t stale = UINT64_MAX;  // a bit for each block
  };

  void commit_line(size_t line, uint64_t words);

  simulation::ArrayState& state_;
  StoredWords& stored_;
  GuardedMemory copy_{StoredWords::kBytes};
  std::vector<CopiedMemory> memories_;
};

}  // namespace tilewright::emulation
