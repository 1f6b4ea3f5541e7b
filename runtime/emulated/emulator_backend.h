// The back end that executes a bundle's machine code, in this process.
#pragma once

#include <memory>

#include "runtime/backend.h"

namespace tilewright {

// The Runner sees to it that only a bundle without an emulation_obstacle is launched.
std::unique_ptr<Backend> open_emulator(const Bundle& bundle, const RunnerOptions& options);

}  // namespace tilewright
