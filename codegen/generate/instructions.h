// In: a Mapping and its manifest. Out: the instructions that the host sends with each call.
//
// Run-time parameters are written before any data moves. Tasks are issued in the order of their first byte in
// the schedule, and the stream waits only for a task that ends before the next one begins, so it cannot
// stall.
#pragma once

#include <vector>

#include "bundle/instructions/transaction.h"
#include "bundle/manifest.h"
#include "placer/mapping.h"

namespace tilewright {

std::vector<Instruction> host_instructions(const Mapping& mapping, const Manifest& manifest);

}  // namespace tilewright
