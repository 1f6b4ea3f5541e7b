#include "runtime/xrt/state_keeper.h"

#include <ctime>

namespace tilewright {
namespace {
using namespace std::chrono_literals;

std::chrono::nanoseconds now(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

}  // namespace

StateKeeper::StateKeeper(std::function<void()> touch)
    : thread_([this, touch = std::move(touch)](const std::stop_token& stop) {
        std::unique_lock lock(mutex_);
        while (!stopped_.wait_for(lock, stop, 1s, [&] { return stop.stop_requested(); })) touch();
      }) {}

bool StateKeeper::has_slept() const {
  // Above the time that may pass between reading two clocks.
  constexpr auto kSlack = 20ms;
  return time_asleep() - asleep_at_start_ > kSlack;
}

std::chrono::milliseconds StateKeeper::time_asleep() const {
  // Only the first of these clocks runs while the machine sleeps.
  const std::chrono::nanoseconds since_boot = now(CLOCK_BOOTTIME);
  return duration_cast<std::chrono::milliseconds>(since_boot - now(CLOCK_MONOTONIC)) +
         std::chrono::milliseconds(npu_ ? npu_->suspended_milliseconds() : 0);
}

}  // namespace tilewright
