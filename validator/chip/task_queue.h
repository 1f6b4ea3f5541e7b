// The tasks of one DMA channel that may still be running, as far as the instructions so far can tell.
#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>

namespace tilewright::validation::chip {

struct LiveTask {
  int64_t instruction = 0;   // that started it
  uint64_t descriptors = 0;  // a bit for each in its chain
  bool issues_token = false;
};

class TaskQueue {
 public:
  int64_t size() const { return std::ssize(live_); }
  // Whether a task may be running, or has left a token that nothing took.
  bool is_unawaited() const { return !live_.empty() || spare_tokens_ > 0; }

  // The oldest task that runs a descriptor, or nullptr.
  const LiveTask* user_of(int descriptor) const {
    const auto user = std::ranges::find_if(
        live_, [&](const LiveTask& task) { return (task.descriptors >> descriptor & 1) != 0; });
    return user == live_.end() ? nullptr : &*user;
  }

  void push(const LiveTask& task) { live_.push_back(task); }

  // Ends the first task that issues a token, and those before it. Returns whether there is one.
  bool take_token() {
    if (spare_tokens_ > 0) {
      --spare_tokens_;
      return true;
    }
    const auto awaited = std::ranges::find_if(live_, &LiveTask::issues_token);
    if (awaited == live_.end()) return false;
    live_.erase(live_.begin(), awaited + 1);
    return true;
  }

  // Takes all but the `kept` newest tasks to have ended. Their tokens can still be taken.
  void assume_ended(int64_t kept = 0) {
    for (; size() > kept; live_.pop_front()) spare_tokens_ += live_.front().issues_token ? 1 : 0;
  }

 private:
  std::deque<LiveTask> live_;
  int64_t spare_tokens_ = 0;
};

}  // namespace tilewright::validation::chip
