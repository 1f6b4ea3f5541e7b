// In: a sound bundle. Out: a back end that simulates it in a worker process, on buffers in shared memory,
// with one message for each call.
#pragma once

#include "runtime/backend.h"

namespace tilewright {

// For a bundle without core programs it starts no worker, and can only allocate.
std::unique_ptr<Backend> open_simulator(const Bundle& bundle, std::string_view xclbin,
                                        const RunnerOptions& options);

}  // namespace tilewright
