// Runs the stretches of different cores at the same time. How long one takes is known only when it ends, so
// the array's clock moves on only as far as every unfinished stretch has come.
//
// The scheduler's thread runs any stretch that no helper has taken, so a busy machine costs it little.
#pragma once

#include <atomic>
#include <cstdint>
#include <thread>
#include <vector>

#include "simulator/engine/scheduler.h"

namespace tilewright::emulation {

// A core's work from one exchange with the array to the next.
class CoreStretch {
 public:
  // Goes on for a short while, on any thread. Gives the cycles so far. Must not throw.
  virtual int64_t proceed() = 0;
  virtual bool has_ended() const = 0;
  // On the scheduler's thread, once it has ended.
  virtual void finish() = 0;

 protected:
  ~CoreStretch() = default;
};

class StretchPool final : public simulation::LaggingWork {
 public:
  // For at most `cores` stretches at a time.
  StretchPool(simulation::Scheduler& scheduler, int cores, int threads);
  ~StretchPool() { rest(); }

  // Runs a stretch that starts now. Only a long one is worth handing to another thread.
  void start(CoreStretch& stretch, bool is_long);
  // Ends the helpers. Stretches that they have not finished stay where they are.
  void rest();

 private:
  enum class Phase : uint8_t { Empty, Offered, Taken, Ended };

  // A cache line each, as two threads work on neighbours.
  struct alignas(64) Slot {
    std::atomic<Phase> phase = Phase::Empty;
    std::atomic<int64_t> reached = 0;  // the time that it has come to
    std::atomic<int> thread = 0;       // that ran it last, and has it in its cache
    int64_t start = 0;
    CoreStretch* stretch = nullptr;
  };
  struct Helper {
    std::thread thread;
    std::atomic<bool> is_running = false;
  };

  int64_t catch_up(int64_t time) override;
  Slot& slot_of(CoreStretch& stretch);
  // Runs a piece of some stretch. Gives false if there was none to take.
  bool proceed(int thread);
  void summon_helpers(int wanted);
  void help(int thread);

  simulation::Scheduler& scheduler_;
  std::vector<Slot> slots_;
  std::vector<Helper> helpers_;
  int unfinished_ = 0;
  std::atomic<bool> is_resting_ = false;
};

}  // namespace tilewright::emulation
