// In: an engine that has stopped, and an agent that should have gone on. Out: who waits for whom, from that
// agent to the cycle or the dead end that holds it.
#pragma once

#include <string>

#include "simulator/engine/engine.h"
#include "support/error.h"

namespace tilewright::simulation {

Diagnostic explain_deadlock(const Engine& engine, const Agent& stuck);

// "room in gray_0.out_buffer (lock 2 of (0, 3))"
std::string describe(const ArrayState& state, const Lock& lock);

}  // namespace tilewright::simulation
