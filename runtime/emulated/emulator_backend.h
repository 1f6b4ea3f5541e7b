// The back end that executes a bundle's machine code, in this process.
#pragma once

#include <memory>

#include "runtime/backend.h"

namespace tilewright {

// With `is_required`, throws BundleError at once for a bundle that it cannot run; otherwise the Runner
// refuses each call.
std::unique_ptr<Backend> open_emulator(const Bundle& bundle, const RunnerOptions& options, bool is_required);

}  // namespace tilewright
