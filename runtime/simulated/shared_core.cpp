#include "runtime/simulated/shared_core.h"

#include <utility>

namespace tilewright {
namespace {

constexpr pid_t kThisThread = 0;

}  // namespace

bool SharedCore::join(pid_t worker) {
  worker_ = worker;
  const auto now = std::chrono::steady_clock::now();
  const int core = sched_getcpu();
  const bool follows_closely = now - std::exchange(last_request_, now) < kLongestRequest;
  if (!follows_closely || now - last_free_ > kLongestStay || core < 0 ||
      sched_getaffinity(kThisThread, sizeof allowed_, &allowed_) != 0) {
    last_free_ = now;
    free_worker();
    return false;
  }
  cpu_set_t one{};
  CPU_SET(core, &one);
  if (std::exchange(worker_core_, core) != core) sched_setaffinity(worker, sizeof one, &one);
  sched_setaffinity(kThisThread, sizeof one, &one);
  return true;
}

void SharedCore::leave(bool worker_is_idle) {
  sched_setaffinity(kThisThread, sizeof allowed_, &allowed_);
  if (!worker_is_idle) free_worker();
}

void SharedCore::free_worker() {
  if (std::exchange(worker_core_, -1) >= 0) sched_setaffinity(worker_, sizeof allowed_, &allowed_);
}

}  // namespace tilewright
