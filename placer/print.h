// In: a Schedule, a Plan or a Mapping. Out: text for people to read. docs/mapping.md shows a plan.
#pragma once

#include <string>

#include "graph/print.h"
#include "placer/layout/print.h"
#include "placer/mapping.h"

namespace tilewright {

// One line for each step, after the time at which it runs.
std::string to_text(const Schedule& schedule);
// Long lists of times are cut short.
std::string to_text(const Plan& plan);
// What it adds to its plan and its netlist: the layout, and the host's streams.
std::string to_text(const Mapping& mapping);

}  // namespace tilewright
