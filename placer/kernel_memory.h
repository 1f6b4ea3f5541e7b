// What a kernel's code needs of tile memory, beside its buffers. The placer knows no compiler, so it is told.
#pragma once

#include <cstdint>
#include <span>

#include "graph/graph.h"

namespace tilewright {

inline constexpr int64_t kDefaultStackBytes = 1024;

struct KernelMemory {
  int64_t stack_bytes = kDefaultStackBytes;  // unless the kernel has a `stack_bytes` of its own
  int64_t static_bytes = 0;                  // writable
  int64_t constant_bytes = 0;
  int source = -1;  // on one core, instances of a source without writable statics share its constants
  // An unaligned store reads and writes back up to a vector's worth of what follows it. That would undo what
  // a DMA or another core wrote there meanwhile, so the slots of its outputs end in padding.
  bool pads_outputs = false;
  bool keeps_state = false;  // from call to call, in statics or arithmetic modes
  int64_t code_bytes = 0;    // if the chip's compiler has measured it

  bool operator==(const KernelMemory&) const = default;
};

// One for each node of the graph as it was traced. Empty stands for the defaults.
using MemoryNeeds = std::span<const KernelMemory>;

// Of a core that runs these nodes: the largest of their stacks.
int64_t stack_bytes(const Graph& graph, std::span<const GraphNodeId> kernels, MemoryNeeds needs);

// Of a core that runs these nodes: the one range that holds their statics and constants. 0 if they have none.
int64_t statics_bytes(const Graph& graph, std::span<const GraphNodeId> kernels, MemoryNeeds needs);

// Of a core that runs these nodes: the code of each source, as far as it has been measured.
int64_t code_bytes(const Graph& graph, std::span<const GraphNodeId> kernels, MemoryNeeds needs);

bool pads_outputs(const Graph& graph, std::span<const GraphNodeId> kernels, MemoryNeeds needs);

// Of the range of statics, what is kept for the tables of the core's own program, which are linked with the
// statics.
inline constexpr int64_t kCoreTableBytes = 256;

}  // namespace tilewright
