// In: a call in a core program, whose rings and arguments have been checked. Out: what a firing costs there.
#pragma once

#include "bundle/core_program.h"
#include "bundle/manifest.h"
#include "device/device.h"
#include "simulator/engine/delay_model.h"

namespace tilewright::simulation {

Computation cost_of_call(const CallOp& call, const CoreProgram& program, const Manifest& manifest,
                         const Device& device);

}  // namespace tilewright::simulation
