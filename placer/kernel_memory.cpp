#include "placer/kernel_memory.h"

#include <algorithm>
#include <set>

#include "device/architecture.h"
#include "support/arithmetic.h"

namespace tilewright {
namespace {

KernelMemory need_of(const Graph& graph, GraphNodeId kernel, MemoryNeeds needs) {
  return needs.empty() || !graph.is_kernel(kernel) ? KernelMemory{} : needs[graph.original_of(kernel).index];
}

}  // namespace

int64_t stack_bytes(const Graph& graph, std::span<const GraphNodeId> kernels, MemoryNeeds needs) {
  int64_t bytes = 0;
  for (const GraphNodeId kernel : kernels) {
    const int64_t derived = need_of(graph, kernel, needs).stack_bytes;
    bytes = std::max(bytes, graph.nodes[kernel].kernel.stack_bytes.value_or(derived));
  }
  return round_up(bytes, kWordBytes);
}

int64_t statics_bytes(const Graph& graph, std::span<const GraphNodeId> kernels, MemoryNeeds needs) {
  int64_t bytes = 0;
  std::set<int> linked;
  for (const GraphNodeId kernel : kernels) {
    const KernelMemory need = need_of(graph, kernel, needs);
    if (need.static_bytes == 0 && !linked.insert(need.source).second) continue;
    bytes +=
        round_up(need.static_bytes, kMaxVectorAlignment) + round_up(need.constant_bytes, kMaxVectorAlignment);
  }
  return bytes == 0 ? 0 : bytes + kCoreTableBytes;
}

int64_t code_bytes(const Graph& graph, std::span<const GraphNodeId> kernels, MemoryNeeds needs) {
  int64_t bytes = 0;
  std::set<int> linked;
  for (const GraphNodeId kernel : kernels) {
    const KernelMemory need = need_of(graph, kernel, needs);
    if (need.static_bytes > 0 || linked.insert(need.source).second) bytes += need.code_bytes;
  }
  return bytes;
}

bool pads_outputs(const Graph& graph, std::span<const GraphNodeId> kernels, MemoryNeeds needs) {
  return std::ranges::any_of(kernels,
                             [&](GraphNodeId kernel) { return need_of(graph, kernel, needs).pads_outputs; });
}

}  // namespace tilewright
