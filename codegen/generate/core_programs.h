// In: a Mapping. Out: the program of each core.
//
// A core fires its kernels in the schedule's order. It takes a ring's slots just before it needs them and
// gives them back just after their last use, both in order, and what results is folded into loops.
#pragma once

#include <vector>

#include "bundle/core_program.h"
#include "placer/mapping.h"

namespace tilewright {

// Instances are numbered as the kernels come in Graph::nodes.
std::vector<CoreProgram> core_programs(const Mapping& mapping);

}  // namespace tilewright
