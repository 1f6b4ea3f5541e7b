// Makes the firings of every core that runs a core program: clears outputs, counts, and tells observers.
#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "simulator/cores/kernel_host.h"
#include "simulator/cores/parallel_firings.h"
#include "simulator/memory/block_moves.h"

namespace tilewright::simulation {

class FiringLog {
 public:
  // An argument that points at its own place in `values` is an immediate, which the next firing may change.
  virtual void add_firing(const Firing& firing, std::span<const uint64_t> values) = 0;

 protected:
  ~FiringLog() = default;
};

class KernelCalls {
 public:
  explicit KernelCalls(KernelHost host) : host_(std::move(host)), counts_(host_.entries.size()) {
    if (host_.latest == nullptr) host_.latest = &latest_;
    if (host_.threads > 1 && !host_.independent_entries.empty()) parallel_.emplace(host_);
  }
  KernelCalls(const KernelCalls&) = delete;
  KernelCalls& operator=(const KernelCalls&) = delete;

  KernelHost& host() { return host_; }
  void begin_call() {
    std::ranges::fill(counts_, 0);
    long_firings_ = {};
  }
  // Null if all firings run on one thread.
  Pace* pace_of(int source, int line) { return parallel_ ? &paces_[{source, line}] : nullptr; }
  // About how much of this call has gone to firings that threads could share.
  std::chrono::nanoseconds long_firings() const { return long_firings_; }
  Actor* next_finished() { return parallel_ ? parallel_->next_finished() : nullptr; }
  void log_to(FiringLog* log) { log_ = log; }

  void fire(const Firing& firing, std::span<const uint64_t> values) {
    if (log_ != nullptr) [[unlikely]] {
      log_->add_firing(firing, values);
    }
    run(firing);
  }

  // As fire(). If it gives false, the firing has only been posted, and `core` must wait to be woken.
  bool fire_or_post(const Firing& firing, std::span<const uint64_t> values, Pace& pace, Actor& core) {
    const bool is_independent =
        host_.independent_entries[firing.instance] != nullptr && host_.observer == nullptr;
    if (is_independent && pace.is_long()) long_firings_ += pace.least;
    if (is_independent && pace.is_long() && log_ == nullptr) {
      Firing numbered = firing;
      numbered.number = counts_[firing.instance]++;
      parallel_->post(numbered, core);
      return false;
    }
    if (!is_independent || pace.samples == Pace::kSamples) return fire(firing, values), true;
    const auto start = std::chrono::steady_clock::now();
    fire(firing, values);
    pace = {pace.samples + 1, std::min(pace.least, std::chrono::steady_clock::now() - start)};
    return true;
  }

  void run(const Firing& firing) {
    Firing& latest = *host_.latest;
    latest = firing;
    latest.number = counts_[firing.instance]++;
    clear_outputs(firing);
    if (host_.observer != nullptr) host_.observer->before(latest);
    host_.entries[firing.instance](firing.arguments.data());
    if (host_.observer != nullptr) host_.observer->after(latest);
    latest.running = false;
  }

 private:
  KernelHost host_;
  std::vector<int64_t> counts_;  // of firings in this call, by instance
  Firing latest_;                // unless the owner keeps it
  FiringLog* log_ = nullptr;
  std::map<std::pair<int, int>, Pace> paces_;
  std::chrono::nanoseconds long_firings_{};
  std::optional<ParallelFirings> parallel_;
};

}  // namespace tilewright::simulation
