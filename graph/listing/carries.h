// In: steps with run-time loops, traced with every iteration. Out: the same, in which nothing after a loop
// uses a result from inside it.
//
// A use of the last iteration's result means the last that is made, or else the value that the loop starts
// from. A value that is updated in place just stays in its buffer, between two steps that do nothing. Any
// other is written to a scratch array in each iteration.
//
//   c = 0;  loop { c = k(x[r], c) };  y = c   ->   c = keep(0);  loop { c = k(x[r], c) };  y = keep(c)
//   loop { t = k(x[r]) };  y = t              ->   loop { cell = k(x[r]) };  y = cell;  and a least count of
//   1
#pragma once

#include "graph/listing/step_list.h"

namespace tilewright {

// Throws GraphError for a use, after a loop, of an iteration other than the last.
void resolve_carries(StepList& list);

}  // namespace tilewright
