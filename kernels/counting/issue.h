// In: an operation of a kernel. Out: what a core issues for it: how much of each slot, and when the result
// is ready.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <numeric>
#include <optional>

#include "device/core_model.h"
#include "kernels/counting/block_cost.h"
#include "kernels/include/tilewright/operations.h"

namespace tilewright {

// Each takes one instruction a cycle, but for Load, which takes two. A scalar load needs ScalarLoad too.
enum class IssueSlot { Load, ScalarLoad, Store, Scalar, Move, Multiplier };
inline constexpr size_t kIssueSlots = 6;

struct Issue {
  std::array<int, kIssueSlots> slots{};
  int latency = 0;         // from the last of its instructions
  int sum_latency = 0;     // of the multiplier's: until the multiplier can go on with the result
  int routine_cycles = 0;  // of a call, during which nothing else happens
  int64_t macs = 0;
  std::optional<Constraint> emulates;  // what the chip lacks, and this stands in for

  int& operator[](IssueSlot slot) { return slots[static_cast<size_t>(slot)]; }
  int operator[](IssueSlot slot) const { return slots[static_cast<size_t>(slot)]; }
  int instructions() const {
    return std::reduce(slots.begin(), slots.end()) - (*this)[IssueSlot::ScalarLoad];
  }

  static Issue of(IssueSlot slot, int64_t count, int latency) {
    Issue issue{.latency = latency};
    issue[slot] = static_cast<int>(std::min<int64_t>(count, kMaxCount));
    return issue;
  }
  static Issue routine(int cycles, Constraint emulates) {
    return {.routine_cycles = cycles, .emulates = emulates};
  }

 private:
  static constexpr int kMaxCount = 1 << 14;  // more than a tile's memory takes
};

Issue issue_of(const VectorOperation& operation, const CoreModel& core);

}  // namespace tilewright
