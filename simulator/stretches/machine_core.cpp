#include "simulator/stretches/machine_core.h"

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
// Between looks at the other stretches: some microseconds.
constexpr int64_t kCyclesAtOnce = 128;
// A shorter stretch takes less time than moving the core's state to another processor.
constexpr int64_t kLongCycles = 384;
// As the xdna-emu project measured it on Phoenix.
constexpr int kLockCycles = 1;

}  // namespace

MachineCore::MachineCore(simulation::ArrayState& state, Tile tile, StretchPool& pool, RingLedger* ledger)
    : Core(state, tile),
      processor_(state.registers.at(tile).program),
      image_(state, windows(), processor_.pipeline()),
      pool_(pool),
      ledger_(ledger),
      stretch_{.core = tile} {
  Pipeline& pipeline = processor_.pipeline();
  pipeline.scalars[kCoreId] = (tile.column + state.device().first_column) << 16 | tile.row;
  if (ledger != nullptr) pipeline.watch = &watch_.emplace(*ledger, windows());
}

void MachineCore::resume() {
  image_.commit();
  state().scheduler.spend(std::exchange(stretch_.cycles, 0));
  try {
    if (fault_) throw InstructionFault(*fault_);
    if (perform_exchanges()) start_stretch();
  } catch (const InstructionFault& fault) {
    throw KernelFault(
        {.id = fault.id,
         .message = format("{} at {} {}", name(), processor_.describe(fault.address), fault.what),
         .hint = "`tilewright disassemble` lists the core's program"});
  }
}

bool MachineCore::perform_exchanges() {
  const simulation::Scheduler& scheduler = state().scheduler;
  if (const Exchange* resumed = std::exchange(awaited_, nullptr)) {
    waited_ += scheduler.now() - waiting_since_;
    // A lock is tried again, but a port has done its work.
    if (resumed->purpose != Acquire) processor_.finish_exchange();
  }
  while (Exchange* exchange = processor_.due_exchange()) {
    if (!perform(*exchange)) {
      awaited_ = exchange;
      waiting_since_ = scheduler.now();
      return false;
    }
    processor_.finish_exchange();
  }
  return true;
}

void MachineCore::start_stretch() {
  Pipeline& pipeline = processor_.pipeline();
  ticket_ = state().scheduler.ticket();
  image_.refresh(ticket_.number);
  pipeline.clock_offset = ticket_.time - pipeline.cycle - pipeline.bank_stalls;
  // Chess takes every lock in one function, so its caller counts too.
  start_ = int64_t{pipeline.scalars[kLr]} << 32 | processor_.next_address();
  cycles_left_ = pipeline.stack_start == 0 && pipeline.cycle < kMostCyclesAhead ? 1 : kMostCyclesAhead;
  // Whoever has just been given a lock or a word must see the stores that are still on their way.
  if (promised_until_ > pipeline.cycle) {
    cycles_left_ = std::min(cycles_left_, promised_until_ - pipeline.cycle);
    pool_.start(*this, false);
    return image_.commit();
  }
  // The ledger changes as other cores go on.
  pool_.start(*this, ledger_ == nullptr && (was_cut_short_ || long_starts_.contains(start_)));
}

int64_t MachineCore::proceed() {
  const int64_t cycles = std::min(cycles_left_, kCyclesAtOnce);
  try {
    processor_.run(cycles);
    cycles_left_ = processor_.due_exchange() != nullptr ? 0 : cycles_left_ - cycles;
  } catch (InstructionFault& fault) {
    fault_ = std::move(fault);
    cycles_left_ = 0;
  }
  const Pipeline& pipeline = processor_.pipeline();
  return stretch_.cycles = pipeline.cycle + pipeline.bank_stalls + pipeline.clock_offset - ticket_.time;
}

void MachineCore::finish() {
  if (processor_.pipeline().stack_start == 0) find_stack();
  if (stretch_.cycles < kLongCycles) {
    long_starts_.erase(start_);
  } else if (!was_cut_short_) {
    long_starts_.insert(start_);
  }
  was_cut_short_ = stretch_.cycles >= kMostCyclesAhead;
  waited_ += lock_cycles_;
  simulation::Scheduler& scheduler = state().scheduler;
  scheduler.wake_after(
      *this, scheduler.delays()->compute(ticket_.time, stretch_) + std::exchange(lock_cycles_, 0), ticket_);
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
  if (exchange.purpose == Release || exchange.purpose == StreamOut || exchange.purpose == CascadeOut)
    promised_until_ = processor_.pipeline().stores_end;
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
