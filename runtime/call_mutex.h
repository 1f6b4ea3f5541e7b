// Lets one thread at a time use a worker process or a device.
#pragma once

#include <sys/types.h>
#include <unistd.h>

#include <atomic>
#include <mutex>
#include <thread>

namespace tilewright {

// A lock for std::lock_guard, whose wait Ctrl-C can end.
class CallMutex {
 public:
  // Throws GraphError in a forked child, and on a thread that holds it already.
  void lock();
  void unlock();

  bool is_held_by_this_thread() const { return holder_ == std::this_thread::get_id(); }
  bool was_inherited() const { return getpid() != process_; }
  void require_own_process() const;

 private:
  std::timed_mutex mutex_;
  std::atomic<std::thread::id> holder_;
  pid_t process_ = getpid();
};

}  // namespace tilewright
