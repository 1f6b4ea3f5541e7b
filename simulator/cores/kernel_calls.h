// Makes the firings of every core that runs a core program: clears outputs, counts, and tells observers.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "simulator/cores/kernel_host.h"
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
  }
  KernelCalls(const KernelCalls&) = delete;
  KernelCalls& operator=(const KernelCalls&) = delete;

  KernelHost& host() { return host_; }
  void begin_call() { std::ranges::fill(counts_, 0); }
  void log_to(FiringLog* log) { log_ = log; }

  void fire(const Firing& firing, std::span<const uint64_t> values) {
    if (log_ != nullptr) [[unlikely]] {
      log_->add_firing(firing, values);
    }
    run(firing);
  }

  void run(const Firing& firing) {
    Firing& latest = *host_.latest;
    latest = firing;
    latest.number = counts_[firing.instance]++;
    for (const int output : firing.cleared) fill_block(firing.arguments[output], 0, firing.sizes[output]);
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
};

}  // namespace tilewright::simulation
