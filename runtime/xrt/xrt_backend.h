// In: a bundle, and what this machine has. Out: a back end that runs it on the NPU through XRT.
#pragma once

#include "runtime/backend.h"

namespace tilewright {

// Where the NPU cannot take the bundle, this throws BundleError if a kind is `wanted`, and otherwise gives
// null and logs why. If the NPU should take it and loading fails, it always throws.
std::unique_ptr<Backend> open_xrt(const Bundle& bundle, std::string_view xclbin,
                                  std::optional<BackendKind> wanted, const RunnerOptions& options);

}  // namespace tilewright
