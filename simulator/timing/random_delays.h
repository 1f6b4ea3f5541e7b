// In: a seed. Out: delays that put the array in any order that its locks and tokens allow. The same seed
// gives the same order.
#pragma once

#include <cstdint>
#include <memory>

#include "simulator/engine/delay_model.h"

namespace tilewright::simulation {

std::unique_ptr<DelayModel> random_delays(uint64_t seed);

}  // namespace tilewright::simulation
