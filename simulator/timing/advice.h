// In: a call's estimate, and what each kernel did in it. Out: one sentence on what limits the design, and
// what to try.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "simulator/timing/estimate.h"

namespace tilewright {

using KernelWorks = std::vector<std::pair<std::string, KernelWork>>;  // by name

// Where operators do most of the work: on the one that takes the largest `share` of the call.
std::string advice_on_operator(const Estimate& estimate, const std::string& name, const SourceLocation& where,
                               double share);
std::string advice_on(const Estimate& estimate, const KernelWorks& kernels, const Device& device);

}  // namespace tilewright
