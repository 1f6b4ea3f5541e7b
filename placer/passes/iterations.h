// In: a timed Plan with run-time loops. Out: whether it stays sound when a call leaves iterations out.
//
// It does if each object comes and goes within one iteration, or outside all, and shares no ring meanwhile
// with another's. What is left of the schedule is then a schedule too, with the same slots for the same uses.
#pragma once

#include "placer/ir/plan.h"

namespace tilewright {

bool keeps_iterations(const Plan& plan, const Flow& flow);

// Whether the n-th objects of two flows of as many always move in the same iteration.
bool share_iterations(const Plan& plan, const Flow& first, const Flow& second);

// Throws MappingError unless every flow keeps its iterations, also through each FIFO.
void check_iterations(const Plan& plan);

}  // namespace tilewright
