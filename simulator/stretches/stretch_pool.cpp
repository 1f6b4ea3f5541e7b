#include "simulator/stretches/stretch_pool.h"

#include <algorithm>
#include <chrono>
#include <cstring>
#include <system_error>
#include <utility>

namespace tilewright::emulation {
namespace {

// Starting a helper takes as long as a stretch, so it looks for work for a while before it ends.
constexpr std::chrono::microseconds kPatience{500};

}  // namespace

StretchPool::StretchPool(simulation::Scheduler& scheduler, int cores, int threads)
    : scheduler_(scheduler), slots_(cores), helpers_(std::max(std::min(cores, threads) - 1, 0)) {}

StretchPool::Slot& StretchPool::slot_of(CoreStretch& stretch) {
  Slot& slot = *std::ranges::find_if(
      slots_, [&](const Slot& each) { return each.stretch == &stretch || each.stretch == nullptr; });
  slot.stretch = &stretch;
  return slot;
}

void StretchPool::start(CoreStretch& stretch, bool is_long) {
  if (!is_long || helpers_.empty()) {
    while (!stretch.has_ended()) stretch.proceed();
    return stretch.finish();
  }
  Slot& slot = slot_of(stretch);
  slot.reached = slot.start = scheduler_.now();
  slot.phase = Phase::Offered;
  scheduler_.await_lagging(*this);
  summon_helpers(unfinished_++);
}

void StretchPool::summon_helpers(int wanted) {
  for (int i = 0; i < std::min<int64_t>(wanted, std::ssize(helpers_)); ++i) {
    Helper& helper = helpers_[i];
    if (helper.is_running) continue;
    if (helper.thread.joinable()) helper.thread.join();
    helper.is_running = true;
    try {
      helper.thread = std::thread([this, i] { help(i + 1); });
    } catch (const std::system_error&) {
      return;  // The system allows no more. This one is not tried again until the next call.
    }
  }
}

void StretchPool::rest() {
  is_resting_ = true;
  for (Helper& helper : helpers_) {
    if (helper.thread.joinable()) helper.thread.join();
    helper.is_running = false;
  }
  is_resting_ = false;
}

// Of those that this thread ran last, if there are any, it takes the one that holds the clock back most.
bool StretchPool::proceed(int thread) {
  Slot* best = nullptr;
  const auto rank = [&](const Slot& slot) { return std::pair(slot.thread != thread, slot.reached.load()); };
  for (Slot& slot : slots_) {
    if (slot.phase == Phase::Offered && (best == nullptr || rank(slot) < rank(*best))) best = &slot;
  }
  Phase offered = Phase::Offered;
  if (best == nullptr || !best->phase.compare_exchange_strong(offered, Phase::Taken)) return false;
  best->thread.store(thread, std::memory_order_relaxed);
  best->reached.store(best->start + best->stretch->proceed(), std::memory_order_relaxed);
  best->phase.store(best->stretch->has_ended() ? Phase::Ended : Phase::Offered, std::memory_order_release);
  return true;
}

void StretchPool::help(int thread) {
  using Clock = std::chrono::steady_clock;
  for (auto until = Clock::now() + kPatience; !is_resting_ && Clock::now() < until;) {
    if (proceed(thread)) {
      until = Clock::now() + kPatience;
    } else {
      std::this_thread::yield();
    }
  }
  helpers_[thread - 1].is_running = false;
}

int64_t StretchPool::catch_up(int64_t time) {
  while (true) {
    int64_t reached = kNothingLags;
    bool has_finished = false;
    for (Slot& slot : slots_) {
      const Phase phase = slot.phase;
      if (phase == Phase::Ended) {
        slot.phase.store(Phase::Empty, std::memory_order_relaxed);
        --unfinished_;
        slot.stretch->finish();
        has_finished = true;
      } else if (phase != Phase::Empty) {
        reached = std::min(reached, slot.reached.load(std::memory_order_relaxed));
      }
    }
    if (has_finished || reached > time || unfinished_ == 0) return reached;
    if (!proceed(0)) std::this_thread::yield();
  }
}

}  // namespace tilewright::emulation
