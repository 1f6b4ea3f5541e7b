// In: a Graph of toy kernels. Out: a test failure unless its bundle is sound and gives, on the simulator,
// what the steps give when they are run one by one as plain functions.
//
// A toy kernel hashes its own state, its inputs and its scalars into its outputs, so any byte out of place,
// and any firing out of order, shows in the result.
#pragma once

#include "codegen/compile.h"

namespace tilewright {

// Returns the design that it checked. MappingError passes through.
GeneratedDesign expect_plain_result(const Graph& graph, const MappingOptions& options = {},
                                    std::optional<int> copies = 1);

}  // namespace tilewright
