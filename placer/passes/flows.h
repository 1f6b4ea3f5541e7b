// In: a Schedule. Out: a Plan with a core for each kernel and a flow for each way that results go.
//
// A DMA cannot skip objects, so one output's results make separate flows where they go to different stages or
// host buffers. Cores can skip objects, so results whose kernels overlap stay in one flow.
#pragma once

#include "placer/ir/plan.h"

namespace tilewright {

Plan find_flows(const Schedule& schedule);

}  // namespace tilewright
