// In: the code that a kernel reaches. Out: the stack that its locals need on the core, whichever of them an
// optimiser keeps and whichever calls it inlines.
#pragma once

#include <cstdint>
#include <string>

#include "kernels/analysis/reached_code.h"

namespace tilewright {

struct StackNeed {
  int64_t bytes = 0;
  std::string unbounded;  // as in Footprint
  SourceLocation where;
};

StackNeed stack_need(const llvm_ir::Module& module, const ReachedCode& reached, const SourceTree& tree);

// What an object takes with the padding that its own alignment may cost. `definition` is its line of IR.
int64_t bytes_with_padding(int64_t bytes, std::string_view definition);

}  // namespace tilewright
