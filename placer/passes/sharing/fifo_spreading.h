// In: a wide split of a host view, or a wide concat into one. Out: several narrower FIFOs, each moving its
// own part of every view, so that no FIFO needs to stand between them and the host.
//
//   x[r] -> fifo -> 8 cores, with a fan of 4   ->   x[r, :4] -> fifo -> 4 cores,  x[r, 4:] -> fifo -> 4 cores
#pragma once

#include "placer/ir/plan.h"

namespace tilewright {

// Returns false, and changes nothing, if the FIFO does not face the host, if FIFOs of `fan` flows would
// outnumber `columns`, or if a view cannot be cut where the legs meet.
bool spread_fifo(Plan& plan, FifoId fifo, int fan, int columns);

}  // namespace tilewright
