#include "simulator/engine/scheduler.h"

#include <algorithm>

#include "support/error.h"
#include "support/system/interruption.h"

namespace tilewright::simulation {

void Scheduler::wake_after(Actor& actor, int64_t cycles, Ticket from) {
  constexpr int64_t kEndOfTime = INT64_MAX / 2;
  events_.emplace(from.time + std::clamp<int64_t>(cycles, 0, kEndOfTime - from.time), from.number, &actor);
}

void Scheduler::run(int64_t until) {
  while (true) {
    Actor* actor = first_;
    if (actor != nullptr) [[likely]] {
      first_ = actor->next_;
      if (first_ == nullptr) last_ = &first_;
    } else if (catch_up(until); !events_.empty() && std::get<0>(events_.top()) <= until) {
      std::tie(now_, std::ignore, actor) = events_.top();
      events_.pop();
    } else if (actor = elsewhere_ ? elsewhere_() : nullptr; actor == nullptr) {
      return;
    }
    actor->resume();
  }
}

// To the next event; or, if none is due by `until`, to the end.
void Scheduler::catch_up(int64_t until) {
  while (horizon_ != LaggingWork::kNothingLags) {
    const int64_t next =
        events_.empty() || std::get<0>(events_.top()) > until ? INT64_MAX : std::get<0>(events_.top());
    if (horizon_ > next) return;
    horizon_ = lagging_->catch_up(next);
  }
}

void Scheduler::limit_steps(int64_t steps) {
  limit_ = reserve_ = steps;
  fuel_ = 0;
}

void Scheduler::expect(int64_t steps) const {
  if (steps <= reserve_ + fuel_) return;
  throw BundleError({.id = "call-too-long",
                     .message = format("one call takes more than {} steps, or never ends", grouped(limit_)),
                     .hint = "pass larger blocks to the kernels, or split the work over several calls"});
}

void Scheduler::refuel() {
  constexpr int64_t kStepsBetweenLooks = 1 << 20;
  expect(0);
  check_interruption();
  if (check_) check_();
  reserve_ += fuel_;
  fuel_ = std::min(reserve_, kStepsBetweenLooks);
  reserve_ -= fuel_;
}

void Scheduler::fail_lock_range(const Lock& lock) {
  throw BundleError(
      {.id = "lock-overflow",
       .message = format("{} reaches {}; a lock holds 0 to {}", lock.place.str(), lock.value, lock.limit)});
}

}  // namespace tilewright::simulation
