// In: a recipe for which a check fails. Out: a small one for which it fails in the same way.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "tests/codegen/graph_recipe.h"

namespace tilewright {

// Simplifies `recipe` step by step, for as long as some step keeps `still_fails` true.
GraphRecipe shrink(GraphRecipe recipe, const std::function<bool(const GraphRecipe&)>& still_fails);

// Runs `check`, which fails by a GoogleTest assertion or by throwing. Returns nothing if it passes, and
// otherwise the shrunk recipe as text, with its failure. The test itself is not marked as failed.
std::optional<std::string> find_small_failure(const GraphRecipe& recipe,
                                              const std::function<void(const GraphRecipe&)>& check);

}  // namespace tilewright
