// In: actors that can go on, now or after a delay. Out: each is resumed, in order of time, until none can.
#pragma once

#include <cstdint>
#include <functional>
#include <queue>
#include <tuple>
#include <vector>

#include "device/tile.h"
#include "simulator/engine/delay_model.h"

namespace tilewright::simulation {

// A core, a DMA channel, a stream or the sequencer. It waits in one place at most: the scheduler's
// queue, or a lock's.
class Actor {
 public:
  Actor() = default;
  Actor(const Actor&) = delete;
  Actor& operator=(const Actor&) = delete;

  // Goes on until it has to wait.
  virtual void resume() = 0;

 protected:
  ~Actor() = default;

 private:
  friend class Scheduler;
  Actor* next_ = nullptr;
};

struct Lock {
  int value = 0;
  int limit = 0;
  Actor* waiters = nullptr;
  TileLock place;
  bool has_exact_waiter = false;  // who may also be waiting for it to fall
};

// Work that has begun, and whose end is not yet known.
class LaggingWork {
 public:
  static constexpr int64_t kNothingLags = INT64_MAX;

  // Goes on until all of it is past `time`, or until a part of it has made its event. Gives the time before
  // which the rest will make none.
  virtual int64_t catch_up(int64_t time) = 0;

 protected:
  ~LaggingWork() = default;
};

class Scheduler {
 public:
  // An event's place in the order, taken before its delay is known.
  struct Ticket {
    int64_t time = 0;
    int64_t number = 0;
  };

  explicit Scheduler(DelayModel* delays) : delays_(delays) {}

  DelayModel* delays() const { return delays_; }
  int64_t now() const { return now_; }

  void wake(Actor& actor) {
    if (delays_ != nullptr) [[unlikely]] {
      wake_after(actor, delays_->wake_up());
      return;
    }
    actor.next_ = nullptr;
    *last_ = &actor;
    last_ = &actor.next_;
  }
  void wake_after(Actor& actor, int64_t cycles) { wake_after(actor, cycles, ticket()); }
  Ticket ticket() { return {now_, events_made_++}; }
  void wake_after(Actor& actor, int64_t cycles, Ticket from);
  // The clock will not move on from now without asking `work`.
  void await_lagging(LaggingWork& work) {
    lagging_ = &work;
    horizon_ = now_;
  }
  // Stops before what is due after the cycle `until`. Nothing lags then.
  void run(int64_t until = INT64_MAX);
  bool is_idle() const { return first_ == nullptr && events_.empty(); }

  // Takes `count` from the lock, or has `actor` resumed when the lock next changes. A count of -n takes
  // nothing, and waits for the value n.
  bool acquire(Lock& lock, int count, Actor& actor) {
    if (count <= 0) [[unlikely]] {
      if (lock.value == -count) return true;
      lock.has_exact_waiter = true;
    } else if (lock.value >= count) {
      lock.value -= count;
      if (lock.has_exact_waiter) [[unlikely]] {
        release(lock, 0);
      }
      return true;
    }
    actor.next_ = lock.waiters;
    lock.waiters = &actor;
    return false;
  }

  void release(Lock& lock, int count) {
    lock.value += count;
    if (lock.value < 0 || lock.value > lock.limit) [[unlikely]] {
      fail_lock_range(lock);
    }
    for (Actor* waiter = lock.waiters; waiter != nullptr;) {
      Actor* const next = waiter->next_;
      wake(*waiter);
      waiter = next;
    }
    lock.waiters = nullptr;
  }

  // Work is counted in steps of about one core operation. Past the limit, spend() throws BundleError.
  void limit_steps(int64_t steps);
  void spend(int64_t steps) {
    fuel_ -= steps;
    if (fuel_ < 0) [[unlikely]] {
      refuel();
    }
  }
  // Throws now if `steps` more would pass the limit.
  void expect(int64_t steps) const;
  // `check` is called every million steps or so, and may throw.
  void watch(std::function<void()> check) { check_ = std::move(check); }
  // `next` is asked when nothing else can go on. It waits for an actor whose work is on another thread, or
  // gives null.
  void await_elsewhere(std::function<Actor*()> next) { elsewhere_ = std::move(next); }

 private:
  using Event = std::tuple<int64_t, int64_t, Actor*>;  // time, and order among equal times

  [[noreturn]] static void fail_lock_range(const Lock& lock);
  void refuel();
  void catch_up(int64_t until);

  DelayModel* delays_;
  // One queue in two parts: a list of those due now, which spares the usual case the heap, and the rest.
  Actor* first_ = nullptr;
  Actor** last_ = &first_;
  std::priority_queue<Event, std::vector<Event>, std::greater<>> events_;
  int64_t now_ = 0;
  int64_t events_made_ = 0;
  LaggingWork* lagging_ = nullptr;
  int64_t horizon_ = LaggingWork::kNothingLags;  // before which it makes no event
  int64_t fuel_ = 0;                             // steps until the limit and Ctrl-C are next looked at
  int64_t reserve_ = INT64_MAX / 2;
  int64_t limit_ = 0;
  std::function<void()> check_;
  std::function<Actor*()> elsewhere_;
};

}  // namespace tilewright::simulation
