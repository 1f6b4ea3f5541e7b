// In: steps with views that no DMA can follow. Out: the same, with cores that move the bytes of each such
// view into or out of the whole words around it.
//
//   k(t[1:5])      ->   k(copy of bytes 1..5 of t[0:8])
//   t[1:5] = y     ->   t[0:8] = (t[0:8], with y copied to bytes 1..5)
#pragma once

#include "placer/lowering/passes.h"

namespace tilewright::lowering {

// Whether no DMA can follow a view of a buffer.
bool is_odd(const StepList& list, Use use);

void move_bytes_on_cores(Lowering& lowering);

}  // namespace tilewright::lowering
