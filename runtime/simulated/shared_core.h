// In: the start and the end of each wait for a worker. Out: requests in quick succession run on the core of
// the thread that waits for them.
//
// The two never run at once, yet Linux wakes each on an idle core. Rousing that core, with its cold caches,
// takes longer than a small call does. Everything here is advice to the scheduler, so failures are ignored.
#pragma once

#include <sched.h>

#include <chrono>

namespace tilewright {

class SharedCore {
 public:
  // After this long one request goes unpinned, so that two busy runners can move to different cores.
  static constexpr std::chrono::milliseconds kLongestStay{25};

  // A longer request gains little, and may have threads of its own or a neighbour that wants the core.
  static constexpr std::chrono::microseconds kLongestRequest{400};

  // Returns whether this thread and `worker` are now pinned to one core. If so, call leave() before anything
  // that could start a thread or a process, which would inherit the pin.
  bool join(pid_t worker);
  // Unpins this thread. A worker that is idle stays where it is, for the next request.
  void leave(bool worker_is_idle);

 private:
  void free_worker();

  std::chrono::steady_clock::time_point last_free_;
  std::chrono::steady_clock::time_point last_request_;
  cpu_set_t allowed_{};
  pid_t worker_ = -1;
  int worker_core_ = -1;
};

}  // namespace tilewright
