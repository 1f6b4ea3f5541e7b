// In: jobs that mostly wait for programs. Out: all of them done, on as many threads as there are cores.
#pragma once

#include <cstddef>
#include <functional>

namespace tilewright {

// Calls `job` with each index below `count`. If jobs throw, so does this, with the exception of the lowest
// index. An interruption of the calling thread reaches the jobs.
void parallel_for(size_t count, const std::function<void(size_t)>& job);

}  // namespace tilewright
