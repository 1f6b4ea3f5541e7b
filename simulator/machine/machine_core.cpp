#include "simulator/machine/machine_core.h"

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "support/arithmetic.h"
#include "support/format.h"

namespace tilewright::emulation {
namespace {

using enum Exchange::Purpose;
using simulation::Lock;

// How far it runs ahead of a neighbour that it may be watching through memory.
constexpr int64_t kMostCyclesAhead = 4096;
// As the xdna-emu project measured it on Phoenix.
constexpr int kLockCycles = 1;

}  // namespace

MachineCore::MachineCore(simulation::ArrayState& state, Tile tile, RingLedger* ledger)
    : Core(state, tile),
      processor_(state.registers.at(tile).program),
      ledger_(ledger),
      stretch_{.core = tile} {
  Pipeline& pipeline = processor_.pipeline();
  for (const Window& window : windows())
    pipeline.windows.at(window.address_base >> Pipeline::kWindowBits) = state.memory({window.tile, 0});
  pipeline.scalars[kCoreId] = (tile.column + state.device().first_column) << 16 | tile.row;
  if (ledger != nullptr) pipeline.watch = &watch_.emplace(*ledger, windows());
}

void MachineCore::resume() {
  try {
    advance();
  } catch (const InstructionFault& fault) {
    throw KernelFault(
        {.id = fault.id,
         .message = format("{} at {} {}", name(), processor_.describe(fault.address), fault.what),
         .hint = "`tilewright disassemble` lists the core's program"});
  }
}

void MachineCore::advance() {
  simulation::Scheduler& scheduler = state().scheduler;
  if (const Exchange* resumed = std::exchange(awaited_, nullptr)) {
    waited_ += scheduler.now() - waiting_since_;
    // A lock is tried again, but a port has done its work.
    if (resumed->purpose != Acquire) processor_.finish_exchange();
  }
  while (Exchange* exchange = processor_.due_exchange()) {
    if (!perform(*exchange)) {
      awaited_ = exchange;
      waiting_since_ = scheduler.now();
      return;
    }
    processor_.finish_exchange();
  }

  Pipeline& pipeline = processor_.pipeline();
  const int64_t before = pipeline.cycle + pipeline.bank_stalls;
  pipeline.clock_offset = scheduler.now() - before;
  processor_.run(pipeline.stack_start == 0 && pipeline.cycle < kMostCyclesAhead ? 1 : kMostCyclesAhead);
  if (pipeline.stack_start == 0) find_stack();
  stretch_.cycles = pipeline.cycle + pipeline.bank_stalls - before;
  scheduler.spend(stretch_.cycles);
  waited_ += lock_cycles_;
  sleep(scheduler.delays()->compute(scheduler.now(), stretch_) + std::exchange(lock_cycles_, 0));
}

// The stack starts where the program first points sp, and grows upwards.
void MachineCore::find_stack() {
  Pipeline& pipeline = processor_.pipeline();
  const uint32_t start = pipeline.stack_start = pipeline.scalars[kSp];
  if (const auto place = state().device().resolve_memory(windows(), start, 1)) {
    if (const auto buffer = first_buffer_from(state().registers.at(place->tile), place->offset))
      pipeline.stack_end = start + *buffer - place->offset;
  }
}

bool MachineCore::perform(Exchange& exchange) {
  const std::span<std::byte> word = std::span(exchange.data).first(kWordBytes);
  switch (exchange.purpose) {
    case Acquire:
    case Release:
      return use_lock(exchange);
    case StreamIn:
      receive(Endpoint::Kind::CorePort, word);
      break;
    case StreamOut:
      send(Endpoint::Kind::CorePort, word, exchange.value != 0);
      break;
    case CascadeIn:
      receive(Endpoint::Kind::Cascade, exchange.data);
      break;
    case CascadeOut:
      send(Endpoint::Kind::Cascade, exchange.data);
      break;
    case Halt:
      halt();
      break;
  }
  return false;
}

bool MachineCore::use_lock(const Exchange& exchange) {
  Lock*& used = locks_[exchange.lock];
  if (used == nullptr) {
    if (!state().device().resolve_lock(windows(), exchange.lock))
      fail(*exchange.op, "lock-unreachable", format("uses lock {}, which it cannot reach", exchange.lock));
    used = &lock(exchange.lock);
  }
  if (exchange.purpose == Acquire) {
    if (!acquire(*used, -exchange.value)) return false;
  } else if (const int value = used->value + exchange.value; value < 0 || value > used->limit) {
    fail(*exchange.op, "lock-overflow",
         format("takes {} to {}; a lock holds 0 to {}", used->place.str(), value, used->limit));
  } else {
    release(*used, exchange.value);
    released_.insert(used);
  }
  if (ledger_ != nullptr)
    ledger_->note(used->place, exchange.purpose == Acquire ? -exchange.value : exchange.value,
                  exchange.purpose == Acquire);
  lock_cycles_ += kLockCycles;
  return true;
}

// A program does not say, so this goes by what it has done, and by whose tile the lock is in.
bool MachineCore::releases(const Lock& lock) const {
  const bool awaits_it =
      awaited_ != nullptr && awaited_->purpose == Acquire && locks_[awaited_->lock] == &lock;
  return released_.contains(&lock) || (lock.place.tile == tile() && !awaits_it);
}

std::string MachineCore::position() const {
  if (awaited_ != nullptr && awaited_->purpose == Halt) return name();
  return format("{} at {}", name(),
                processor_.describe(awaited_ != nullptr ? awaited_->op->address : processor_.next_address()));
}

void MachineCore::describe(simulation::Wait& wait) const { wait.who = position(); }

void MachineCore::begin_call() {
  waited_ = 0;
  waiting_since_ = state().scheduler.now();
}

CoreTotals MachineCore::end_call(int64_t end) {
  const Pipeline& pipeline = processor_.pipeline();
  const CoreTotals before = std::exchange(
      counted_, {tile(), processor_.issued(), pipeline.bank_stalls, pipeline.macs, pipeline.kernel_starts});
  const int64_t waiting =
      awaited_ != nullptr && awaited_->purpose != Halt ? std::max<int64_t>(end - waiting_since_, 0) : 0;
  return {tile(), counted_.issued - before.issued, counted_.stalled - before.stalled + waited_ + waiting,
          counted_.macs - before.macs, counted_.kernel_starts - before.kernel_starts};
}

}  // namespace tilewright::emulation
