// In: kernels' sources. Out: for each, a shared object in the cache that runs the kernel and counts how often
// each block of its code runs; and what each block would cost on a core.
//
//   Clang's IR -> opaque_operations.h -> optimised, as for a core -> selection.h, scheduling.h
//              -> counted_code.h -> optimised for the host
//
// Nothing here runs a kernel. Failures throw KernelError.
#pragma once

#include <filesystem>
#include <span>
#include <vector>

#include "kernels/counting/block_cost.h"
#include "support/source_tree.h"

namespace tilewright {

struct CountingBuild {
  std::filesystem::path object;  // exports tilewright_entry, and what counted_code.h lists
  std::vector<BlockCost> blocks;
};

// In parallel, with the results in the order of `trees`.
std::vector<CountingBuild> compile_for_counting(std::span<const SourceTree> trees, int architecture);

}  // namespace tilewright
