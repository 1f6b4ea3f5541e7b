// In: a Graph. Out: a Design, whose xclbin is validated and whose kernels are known to compile.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "codegen/design.h"
#include "codegen/native/core_toolchain.h"
#include "support/log.h"

namespace tilewright {

// As `copies`: however many give the best timing estimate.
inline constexpr std::optional<int> kBestCopies = std::nullopt;

Design compile(const std::shared_ptr<const Graph>& graph, const MappingOptions& options = {},
               std::optional<int> copies = 1,
               const CoreToolchain& toolchain = CoreToolchain::from_environment());

// The middle of `compile`, which needs no compiler and no file. `needs` and `costs` are what kernel_facts()
// gave.
GeneratedDesign map_and_generate(const std::shared_ptr<const Graph>& graph, const MappingOptions& options,
                                 std::optional<int> copies, MemoryNeeds needs,
                                 const PassObserver& observe = observe_nothing,
                                 const CostSource& costs = known_costs());

// What the middle stages must know of a graph's kernels.
struct KernelFacts {
  std::vector<KernelMemory> needs;  // of each node
  CostSource costs = known_costs();
};

// Compiles the kernels.
KernelFacts kernel_facts(const std::shared_ptr<const Graph>& graph, const Device& device);

// The file to keep: whoever reads it can estimate it, and need run nothing.
SharedBytes counted_xclbin(const Design& design);

// The mapping that `compile` would give, to describe or draw. With one copy the graph need not be complete.
// If a kernel does not build, none has statics, and each has the default stack.
MappedGraph map_to_describe(const std::shared_ptr<const Graph>& graph, const MappingOptions& options,
                            std::optional<int> copies);

// JSON, with the keys that docs/python.md lists.
std::string report(const GeneratedDesign& design);
// With what the chip's compiler has checked of the sizes, too.
std::string report(const Design& design);

}  // namespace tilewright
