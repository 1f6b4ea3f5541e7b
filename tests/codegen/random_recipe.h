// In: a seed. Out: a random recipe, whose graph is always valid and complete. It may not fit a device.
#pragma once

#include <cstdint>

#include "tests/codegen/graph_recipe.h"

namespace tilewright {

// Half of them are regular pipelines. The others also have delays, accumulators, constants, kernels that take
// turns, odd orders of rows, and writes to their inputs. None has pins or depths.
GraphRecipe random_recipe(uint64_t seed);

// The same graph as built by a careless user: narrow, often copied, and often with random pins and depths.
GraphRecipe careless_recipe(uint64_t seed);

}  // namespace tilewright
