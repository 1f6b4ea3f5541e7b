// In: a timed call. Out: each of its streams named by what is at its ends, as in "w → matmul_0.b". An end
// that the file has no name for goes by its tile.
#pragma once

#include "bundle/bundle.h"
#include "simulator/timing/timed_call.h"

namespace tilewright {

void name_streams(TimedCall& call, const Bundle& bundle);

}  // namespace tilewright
