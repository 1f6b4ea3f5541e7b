#include "codegen/stage_clock.h"

#include <algorithm>

#include "support/format.h"
#include "support/log.h"

namespace tilewright {

void StageClock::charge_current() {
  const auto now = std::chrono::steady_clock::now();
  if (current_) times_[*current_].seconds += std::chrono::duration<double>(now - since_).count();
  since_ = now;
}

void StageClock::enter(std::string_view stage) {
  charge_current();
  current_ = std::ranges::find(times_, stage, &StageTime::stage) - times_.begin();
  if (current_ == times_.size()) times_.push_back({std::string(stage)});
}

std::vector<StageTime> StageClock::finish() && {
  charge_current();
  for (const auto& [stage, seconds] : times_)
    log(LogLevel::Debug, format("{}: {:.2f} ms", stage, seconds * 1e3));
  return std::move(times_);
}

}  // namespace tilewright
