// In: a kernel's unoptimised IR. Out: the functions and data that its entry can reach, and whose they are.
//
// The AIE API's own locals, tables and library calls stand for instructions on the chip, so they are not the
// kernel's. What the C++ library does is the kernel's wherever the kernel's code called it.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/analysis/llvm_module.h"
#include "support/error.h"
#include "support/source_tree.h"

namespace tilewright {

struct ReachedFunction {
  const llvm_ir::Function* code = nullptr;
  std::string_view name;  // as written
  SourceLocation where;   // if it is in the kernel's files, without the text
  bool is_own = false;
  bool calls_through_pointer = false;
  std::set<size_t> callees;  // through a pointer: every function whose address is taken
};

struct ReachedCode {
  std::vector<ReachedFunction> functions;     // the first stands for the core's program, and has no code
  std::set<std::string_view> globals;         // the kernel's own
  std::set<std::string_view> external_calls;  // from the kernel's own code, with LLVM's intrinsics
};

ReachedCode find_reached_code(const llvm_ir::Module& module, const SourceTree& tree);

// Of a declaration or an instruction; empty unless it is in the kernel's files.
SourceLocation place_of(llvm_ir::Metadata node, const llvm_ir::Module& module, const SourceTree& tree);

}  // namespace tilewright
