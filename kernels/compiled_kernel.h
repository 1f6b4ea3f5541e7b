// A kernel that has been compiled for this machine, and what its build says of it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "graph/kernel_type.h"
#include "support/error.h"
#include "support/source_tree.h"

namespace tilewright {

// What the code that the entry reaches needs of a tile. The chip's compiler adds frames and spills.
struct Footprint {
  int64_t static_bytes = 0;    // writable
  int64_t constant_bytes = 0;  // the kernel's own tables
  int64_t stack_bytes = 0;     // of locals, along the deepest chain of calls
  // Why the stack may need more than that, as a clause: "'walk' calls itself". Empty if it does not.
  std::string unbounded_stack;
  SourceLocation unbounded_at;
  std::vector<std::string> statics;           // the names of the writable statics, largest first
  std::vector<std::string> constants;         // the names of the tables, largest first
  std::vector<std::string> unportable_calls;  // to C library functions that the chip's compiler lacks
  std::vector<SourceLocation> uses_of_long;   // in bodies, where it is wider than on the chip
  bool stores_unaligned = false;              // which, on the chip, rewrites the bytes after the vector too
  bool sets_modes = false;                    // of rounding or saturation, which last from call to call
  bool puts_cascade = false;
  bool gets_cascade = false;
};

struct CompiledKernel {
  std::filesystem::path object;  // a shared object that exports tilewright_entry
  std::filesystem::path log;     // the command, and what Clang printed
  bool was_cached = false;
  Footprint footprint;                         // of a build without checks
  std::vector<std::string> compiler_warnings;  // one line each
};

// Throws KernelError for a warning that proves the kernel wrong.
std::vector<Diagnostic> warnings_for(const KernelSource& source, const SourceTree& tree,
                                     const CompiledKernel& kernel);

}  // namespace tilewright
