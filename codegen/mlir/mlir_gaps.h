// In: a Graph. Out: each feature of it that the exporters have no terms for at all.
#pragma once

#include <vector>

#include "codegen/mlir/mlir_design.h"

namespace tilewright {

std::vector<MlirGap> unsaid_features(const Graph& graph);

// Riallto's programs rely on its `build` to refuse these. Throws GraphError for a transfer of less than a
// word between the host and a node.
void refuse_partial_words(const Graph& graph);

}  // namespace tilewright
