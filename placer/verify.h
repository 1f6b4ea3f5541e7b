// In: a Schedule, a Plan or a Mapping. Out: each rule that it breaks; nothing if it is sound.
//
//   flow3: an object moves before it is made
//
// It shares no code with the passes, and takes only the word of the form that came before.
#pragma once

#include <string>
#include <vector>

#include "graph/verify.h"
#include "placer/layout/verify.h"
#include "placer/mapping.h"

namespace tilewright {

std::vector<std::string> find_faults(const Schedule& schedule);
// The rules about times apply to the flows that have been timed.
std::vector<std::string> find_faults(const Plan& plan);
std::vector<std::string> find_faults(const Mapping& mapping);

}  // namespace tilewright
