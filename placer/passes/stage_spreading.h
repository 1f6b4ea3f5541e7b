// In: a wide split of a host view, or a wide concat into one. Out: several narrower stages, each moving its
// own part of every view, so that no stage needs to stand between them and the host.
#pragma once

#include "placer/ir/plan.h"

namespace tilewright {

// Returns false, and changes nothing, if the stage does not face the host, if stages of `fan` flows would
// outnumber `columns`, or if a view cannot be cut where the legs meet.
bool spread_stage(Plan& plan, int stage, int fan, int columns);

}  // namespace tilewright
