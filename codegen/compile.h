// In: a Graph. Out: a Design, whose xclbin is validated and whose kernels are known to compile.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "bundle/bundle.h"
#include "codegen/native/core_toolchain.h"
#include "graph/graph.h"
#include "placer/mapping.h"
#include "support/log.h"

namespace tilewright {

struct KernelBuild {
  std::string entry;
  bool was_cached = false;
};

struct Design {
  std::shared_ptr<const Graph> graph;  // with its copies, if it was replicated
  int copies = 1;
  Mapping mapping;
  Bundle bundle;
  std::string xclbin;
  std::vector<KernelBuild> kernels;  // one for each distinct source
  std::vector<Diagnostic> warnings;
  std::vector<StageTime> times;
};

// As `copies`: however many give the best timing estimate.
inline constexpr std::optional<int> kBestCopies = std::nullopt;

Design compile(const std::shared_ptr<const Graph>& graph, const MappingOptions& options = {},
               std::optional<int> copies = 1,
               const CoreToolchain& toolchain = CoreToolchain::from_environment());

// The middle of `compile`, which needs no compiler and no file: a Design with no kernel sources and no
// xclbin, but with a report. `needs` is what memory_needs() gave for the graph.
Design arrange(const std::shared_ptr<const Graph>& graph, const MappingOptions& options,
               std::optional<int> copies, MemoryNeeds needs);

// Compiles a graph's kernels, and gives what each node needs of tile memory.
std::vector<KernelMemory> memory_needs(const Graph& graph, const Device& device);

// A Design's graph and mapping, as `compile` would give them. With one copy the graph need not be complete.
// If a kernel does not build, none has statics, and each has the default stack.
Design place(const std::shared_ptr<const Graph>& graph, const MappingOptions& options,
             std::optional<int> copies);

// All of a bundle but its kernels' sources. The mapping's graph is complete.
Bundle generate(const Mapping& mapping);

// A bundle to look at, not to run: it has no instructions either, and its graph need not be complete.
Bundle sketch(const Mapping& mapping);

// JSON: device, columns, tiles, stream_hops, resources, instruction_bytes, estimate and replication.
std::string report(const Design& design);

}  // namespace tilewright
