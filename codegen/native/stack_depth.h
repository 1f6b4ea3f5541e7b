// In: a core's program, compiled with -fstack-size-section and linked with --emit-relocs. Out: the stack that
// its deepest chain of calls takes. A function is taken to call every function whose address it uses.
#pragma once

#include <string>
#include <vector>

#include "support/elf.h"

namespace tilewright::native {

struct StackDepth {
  int64_t bytes = 0;
  // Functions that make `bytes` only a lower bound: they recurse, have no fixed frame, or are called through
  // a table.
  std::vector<std::string> unbounded;
};

StackDepth stack_depth(const Elf32& program);

}  // namespace tilewright::native
