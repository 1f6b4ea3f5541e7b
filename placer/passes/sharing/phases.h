// In: a Plan with a core for each kernel. Out: how much each core works, and in which phase of the program.
//
// The schedule is run with every core working as soon as it can. Cores whose work then overlaps are of one
// phase. Those of different phases cannot work at once, and lose nothing by sharing a tile.
//
//   t[r] = a(x[r]) for each r;  then y[c] = b(t[:, c]) for each c   ->   a in phase 0, b in phase 1
#pragma once

#include <cstdint>
#include <functional>

#include "placer/ir/plan.h"

namespace tilewright {

struct CoreWork {
  int64_t cycles = 0;
  int phase = 0;
};

// Of a firing of a traced kernel at a line; 0 if they are not known. It is asked only when tiles must be
// shared.
using CountedCycles = std::function<int64_t(GraphNodeId, LineId)>;

// A firing takes its declared cycles, or else its counted ones, or else the words that it moves.
IdVector<CoreId, CoreWork> find_phases(const Plan& plan, const CountedCycles& counted);

}  // namespace tilewright
