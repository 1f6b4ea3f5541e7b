// In: a core program. Out: the same as a table in data memory, and the few routines that its steps name.
//
// Operators make thousands of calls that differ only in their scalars and their loops. As code, a model's
// would not fit a core's program memory.
//
//   list   the places of its steps, and then kEndOfList
//   loop   kLoopStep, the low and the high half of its count, and a list
//   other  kFirstRoutine + a routine's number; and for each of its scalars, a base, a number of strides, and
//          those strides, from the innermost loop out
//
// Equal steps are stored once. Arithmetic is modulo 2^16.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "bundle/core_program.h"
#include "bundle/manifest.h"

namespace tilewright::native {

inline constexpr uint16_t kEndOfList = 0;
inline constexpr uint16_t kLoopStep = 0;
inline constexpr uint16_t kFirstRoutine = 1;

struct CallTable {
  // Each has at most one call, and no loop. Its immediate arguments are blank, and come from the table.
  std::vector<std::vector<CoreOp>> routines;
  std::vector<uint16_t> words;
  int start = 0;  // the list that is the program's body
  int depth = 0;  // of its loops
};

// Nothing if the program has other than generated kernels' calls, or a scalar or a size that the table cannot
// hold.
std::optional<CallTable> call_table(const CoreProgram& program, const Manifest& manifest);

}  // namespace tilewright::native
