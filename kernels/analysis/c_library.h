// In: what a kernel's host build calls. Out: those of its own calls that Peano's C library does not have.
//
//   y = floorf(x) + fabsf(x) + roundf(0.3f)   ->   floorf
//
// A call that the optimiser folds does not count, as Peano folds it too.
#pragma once

#include <set>
#include <span>
#include <string>
#include <string_view>

#include "kernels/analysis/reached_code.h"

namespace tilewright {

// `undefined` are the symbols that the linked object takes from the host's libraries.
std::set<std::string> calls_that_peano_lacks(std::span<const std::string_view> undefined,
                                             std::string_view optimised_ir, const ReachedCode& reached);

}  // namespace tilewright
