// In: a design with one copy, and ways to build and time others. Out: the quickest, for `replicate="auto"`.
//
// It tries a copy for each column or two; as many as have a tile for each kernel; and a whole pipeline on
// each tile, which balances kernels of any cost.
#pragma once

#include <functional>

#include "codegen/design.h"

namespace tilewright {

// Throws GraphError for a number that `replicate` may not have.
void check_copies(int copies);

// `build` throws MappingError for a number of copies that does not fit.
GeneratedDesign search_copies(GeneratedDesign single, const MappingOptions& options,
                              const std::function<GeneratedDesign(int)>& build,
                              const std::function<double(const GeneratedDesign&)>& seconds_of);

}  // namespace tilewright
