// After 5 idle seconds the driver suspends the NPU, and then loads every application afresh: statics and
// modes are lost. This keeps the NPU awake, and tells if it slept all the same, as it does with the whole
// machine.
#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

#include "device/installed_npu.h"

namespace tilewright {

class StateKeeper {
 public:
  // `touch` gives the NPU something harmless to do. It runs on a thread of its own, and must not throw.
  explicit StateKeeper(std::function<void()> touch);

  // Keeps `touch` from running while a call does.
  std::unique_lock<std::mutex> pause() { return std::unique_lock(mutex_); }
  // Since this object was made.
  bool has_slept() const;

 private:
  std::chrono::milliseconds time_asleep() const;

  std::optional<InstalledNpu> npu_ = installed_npu();
  std::chrono::milliseconds asleep_at_start_ = time_asleep();
  std::mutex mutex_;
  std::condition_variable_any stopped_;
  std::jthread thread_;
};

}  // namespace tilewright
