// In: one block of a function, with what each instruction issues. Out: the cycles that it takes when each
// instruction goes as early as its operands, the slots and memory allow.
//
// A compiler pipelines a loop of one block if it knows that the loop runs often enough: from a constant
// count, or from a hint. Then several iterations are scheduled so, and each costs the distance between the
// later ones.
#pragma once

#include "kernels/counting/selection.h"

namespace tilewright {

struct BlockSchedule {
  double cycles = 0;
  double entry_cycles = 0;  // of a loop: once, to fill its pipeline
  double paired_loads = 0;
  Constraint constraint = Constraint::Latency;
};

BlockSchedule schedule_block(const llvm_ir::FlowGraph& graph, const Selection& selection, int block,
                             const CoreModel& core, bool promises_trips);

}  // namespace tilewright
