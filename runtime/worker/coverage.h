// In: each call of a runner, and whether its parameters changed. Out: how much of it runs in checked code.
// The answer depends on counts alone, never on the clock.
#pragma once

#include <algorithm>
#include <cstdint>

namespace tilewright::worker {

enum class Coverage {
  None,
  FirstFirings,  // of each instance whose scalars have changed
  Whole,
};

class CoveragePolicy {
 public:
  Coverage next_call(bool changed) {
    credit_ = std::min(credit_ + 1, kMaxCredit);
    is_due_ |= changed;
    if (is_small_) return Coverage::Whole;
    if (!is_due_) return Coverage::None;
    if (credit_ < kCallsPerCheck) return changed ? Coverage::FirstFirings : Coverage::None;
    credit_ -= kCallsPerCheck;
    is_due_ = false;
    return Coverage::Whole;
  }

  // After a call that was checked whole. `work` is in accesses.
  void checked(int64_t work) { is_small_ = is_small(work); }
  static bool is_small(int64_t work) { return work <= kSmallCall; }

 private:
  // Checking this much costs a small part of the trip to the worker.
  static constexpr int64_t kSmallCall = 400;
  // Parameters that change in every call earn one whole check in so many.
  static constexpr int64_t kCallsPerCheck = 512;
  static constexpr int64_t kMaxCredit = 8 * kCallsPerCheck;

  int64_t credit_ = kMaxCredit;
  bool is_due_ = true;
  bool is_small_ = false;
};

}  // namespace tilewright::worker
