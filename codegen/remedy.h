// In: a request that was refused, and a way to try others. Out: the same error, with a hint that was tried.
//
// The changes on offer leave the callgraph as it is: more columns, fewer copies, no pin, no pinned depth, a
// wider device. All are made at once, and then as many as can be are taken back. So a design that none of
// them helps costs one more attempt, and keeps the hint that it had.
#pragma once

#include <functional>

#include "codegen/design.h"

namespace tilewright {

// Gives the columns that the design takes, or throws MappingError.
using TryRequest = std::function<int(const BuildRequest&)>;

MappingError with_remedy(const MappingError& error, const BuildRequest& refused, const TryRequest& attempt);

}  // namespace tilewright
