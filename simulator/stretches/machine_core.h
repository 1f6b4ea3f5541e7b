// The kind of core that executes its tile's machine code. It runs ahead of the array's clock in stretches,
// each until it needs a lock or a port, and then sleeps until the clock has caught up.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <unordered_set>

#include "simulator/engine/core.h"
#include "simulator/machine/buffer_watch.h"
#include "simulator/machine/processor.h"
#include "simulator/stretches/memory_image.h"
#include "simulator/stretches/stretch_pool.h"
#include "simulator/timing/timed_call.h"

namespace tilewright::emulation {

class MachineCore final : public simulation::Core, private CoreStretch {
 public:
  // With a `ledger`, it may touch only the buffers that it holds. The engine must have a DelayModel.
  MachineCore(simulation::ArrayState& state, Tile tile, StretchPool& pool, RingLedger* ledger);

  // Throws KernelFault.
  void resume() override;
  bool releases(const simulation::Lock& lock) const override;

  void begin_call();
  // What it has issued since the call before, and how long it has stalled up to the cycle `end`.
  CoreTotals end_call(int64_t end);
  // "core (0, 2) at 0x1a0 (jnz r0, #416)"
  std::string position() const;
  bool is_running() const { return awaited_ == nullptr; }

 private:
  void describe(simulation::Wait& wait) const override;
  // Returns false if it has to wait.
  bool perform_exchanges();
  void start_stretch();
  int64_t proceed() override;
  bool has_ended() const override { return cycles_left_ == 0; }
  void finish() override;
  bool perform(Exchange& exchange);
  bool use_lock(const Exchange& exchange);
  void find_stack();

  Processor processor_;
  MemoryImage image_;
  StretchPool& pool_;
  RingLedger* ledger_;
  std::optional<BufferWatch> watch_;
  std::array<simulation::Lock*, 64> locks_{};  // by its own ids, once it has used them
  std::set<const simulation::Lock*> released_;

  // Of the latest stretch.
  simulation::Computation stretch_;
  simulation::Scheduler::Ticket ticket_;
  int64_t start_ = 0;  // its place in the program
  int64_t cycles_left_ = 0;
  std::optional<InstructionFault> fault_;
  std::unordered_set<int64_t> long_starts_;  // from which the latest stretch was long
  bool was_cut_short_ = false;
  int64_t promised_until_ = 0;  // the cycle by which the stores before its latest release or send have landed

  const Exchange* awaited_ = nullptr;
  int64_t waiting_since_ = 0;
  int64_t lock_cycles_ = 0;  // that it has yet to spend
  CoreTotals counted_;       // the totals after the call before
  int64_t waited_ = 0;
};

}  // namespace tilewright::emulation
