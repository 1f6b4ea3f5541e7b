// In: a Mapping. Out: the register writes that configure the array when an application is loaded, in the
// order that MLIR-AIE writes them: memories, locks, descriptors and their queues, switches, and last the
// cores.
#pragma once

#include <vector>

#include "bundle/instructions/transaction.h"
#include "placer/mapping.h"

namespace tilewright {

std::vector<Command> array_setup(const Mapping& mapping);

}  // namespace tilewright
