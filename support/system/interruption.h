// In: a front end's way to notice Ctrl-C. Out: long work on this thread stops, by the exception it throws.
#pragma once

namespace tilewright {

// While it lives, check_interruption() on this thread calls `check`, which throws to stop the work.
class InterruptionScope {
 public:
  explicit InterruptionScope(void (*check)());
  ~InterruptionScope();
  InterruptionScope(const InterruptionScope&) = delete;
  InterruptionScope& operator=(const InterruptionScope&) = delete;

 private:
  void (*outer_)();
};

// Long loops and waits call this some tens of times a second.
void check_interruption();

}  // namespace tilewright
