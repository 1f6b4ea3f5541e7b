// In: a Schedule. Out: a Plan with a core for each kernel and a flow for each way that results go.
//
// A DMA cannot skip objects, so one output's results make separate flows where they go to different FIFOs or
// host buffers. Cores can skip objects, so results whose kernels overlap stay in one flow.
//
//   y[r] = b(a(x[r]))                      ->   x -> a,  a -> b,  b -> y
//   even[r] = a(...); odd[r] = a(...)      ->   a -> even,  a -> odd
//   b takes every result of a, c a few     ->   a -> {b, c}
#pragma once

#include "placer/ir/plan.h"

namespace tilewright {

Plan find_flows(const Schedule& schedule);

}  // namespace tilewright
