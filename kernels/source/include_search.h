// In: an #include, and the file that holds it. Out: the paths at which to look, in order. docs/kernels.md
// gives the order.
#pragma once

#include <filesystem>
#include <vector>

#include "graph/kernel_type.h"
#include "kernels/source/include_directives.h"

namespace tilewright {

// Without the system's headers and the AIE API's, which are not packed.
std::vector<std::filesystem::path> include_candidates(const Include& include,
                                                      const std::filesystem::path& includer,
                                                      const KernelSource& kernel);

}  // namespace tilewright
