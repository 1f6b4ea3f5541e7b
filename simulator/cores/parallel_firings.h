// Lets long firings of different cores run at the same time.
//
// A core that posts its firing waits as it would for a lock, and still holds its buffers. The array's queues
// give the same results in any order, so no result depends on the threads. Handing a firing over costs more
// than most take, so the first few of each line are timed, and only the long ones go.
#pragma once

#include <chrono>
#include <map>

#include "simulator/cores/kernel_host.h"
#include "simulator/engine/scheduler.h"
#include "support/system/helper_threads.h"

namespace tilewright::simulation {

// How long the firings of one kernel at one line take.
struct Pace {
  // Caches are cold at first, so the quickest counts.
  static constexpr int kSamples = 3;
  static constexpr std::chrono::nanoseconds kLong{2000};

  bool is_long() const { return samples == kSamples && least >= kLong; }

  int samples = 0;
  std::chrono::nanoseconds least = std::chrono::nanoseconds::max();
};

class ParallelFirings {
 public:
  explicit ParallelFirings(KernelHost& host) : host_(host), helpers_(host.threads - 1, host.prepare_thread) {}

  // `core` is woken once the firing has ended. Until then its arguments must stay as they are.
  void post(const Firing& firing, Actor& core);
  // Null if no core is waiting.
  Actor* next_finished();

 private:
  struct PostedFiring final : HelperThreads::Job {
    void run(bool is_on_helper) override;

    KernelHost* host = nullptr;
    Firing firing;
    Actor* core = nullptr;
  };

  KernelHost& host_;
  std::map<const Actor*, PostedFiring> posted_;
  HelperThreads helpers_;  // last, so that they end first
};

// That which this thread is running, if it is a helper.
const Firing* helpers_firing();

}  // namespace tilewright::simulation
