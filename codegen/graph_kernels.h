// In: a Graph. Out: its kernels, compiled for the host; and from what that build says of their locals and
// statics, the tile memory to set aside. Only the chip's own compiler could give exact figures.
#pragma once

#include <vector>

#include "device/device.h"
#include "graph/graph.h"
#include "kernels/compiler.h"
#include "placer/mapping.h"

namespace tilewright {

struct GraphKernels {
  std::vector<KernelSource> sources;     // each distinct one once
  std::vector<BuiltKernel> built;        // of each source
  IdVector<GraphNodeId, int> source_of;  // as number_sources() gives it
};

// For each node, its source among the distinct ones, in the order of their first use; -1 for a memory-tile
// node. Copies and changes of options leave the numbers as they are.
IdVector<GraphNodeId, int> number_sources(const Graph& graph);

// Throws KernelError, also for a kernel that is declared stateless and has writable statics, or whose
// own `stack_bytes` is less than its locals.
GraphKernels build_graph_kernels(const Graph& graph, const Device& device);

std::vector<KernelMemory> memory_needs(const GraphKernels& kernels);

// Whether a call may depend on what earlier calls left in the cores.
bool keeps_state(const Graph& graph, const GraphKernels& kernels);

// One for each kernel whose outputs should have been padded, and are not.
std::vector<Diagnostic> overhang_warnings(const Mapping& mapping, MemoryNeeds needs);

// One for each kernel whose need of stack cannot be told, and that has no `stack_bytes` of its own.
std::vector<Diagnostic> stack_warnings(const Graph& graph, const GraphKernels& kernels);

}  // namespace tilewright
