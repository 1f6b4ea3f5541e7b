// In: a Mapping. Out: the register writes that set its switches: circuits, packets, the host's channels, the
// ways of tokens, and cascades.
#pragma once

#include <vector>

#include "array/operations.h"
#include "placer/mapping.h"

namespace tilewright {

std::vector<Command> switch_setup(const Mapping& mapping);

}  // namespace tilewright
