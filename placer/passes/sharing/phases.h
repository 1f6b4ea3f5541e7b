// In: a Plan with a core for each kernel. Out: how much each core works, and in which phase of the program.
//
// The schedule is run with every core working as soon as it can. Cores whose work then overlaps are of one
// phase. Those of different phases cannot work at once, and lose nothing by sharing a tile.
//
//   t[r] = a(x[r]) for each r;  then y[c] = b(t[:, c]) for each c   ->   a in phase 0, b in phase 1
#pragma once

#include <cstdint>

#include "placer/ir/plan.h"

namespace tilewright {

struct CoreWork {
  int64_t cycles = 0;
  int phase = 0;
};

// A firing takes its declared cycles, or else the words that it moves.
int64_t cycles_of(const StepForm& form);

IdVector<CoreId, CoreWork> find_phases(const Plan& plan);

}  // namespace tilewright
