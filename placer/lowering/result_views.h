#pragma once

#include "graph/listing/step_list.h"

namespace tilewright::lowering {

// Whether a step takes a view of a result or a constant that it cannot have by pointing into the whole.
bool needs_taking(const StepList& list, ListedId step, int index);

}  // namespace tilewright::lowering
