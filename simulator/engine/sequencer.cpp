#include "simulator/engine/sequencer.h"

#include <cstring>
#include <utility>

#include "simulator/engine/engine.h"
#include "support/arithmetic.h"

namespace tilewright::simulation {
namespace {

[[noreturn]] void fail_instruction(size_t position, const std::string& fault) {
  throw BundleError({.id = "instruction-target", .message = format("instruction {} {}", position, fault)});
}

}  // namespace

void Sequencer::start(std::span<const Instruction> instructions) {
  instructions_ = instructions;
  next_ = 0;
  engine_.state().scheduler.wake(*this);
}

void Sequencer::resume() {
  Scheduler& scheduler = engine_.state().scheduler;
  for (; !finished(); ++next_) {
    if (scheduler.delays() != nullptr && !std::exchange(issued_, true)) {
      scheduler.wake_after(*this, scheduler.delays()->instruction(scheduler.now(), instructions_[next_]));
      return;
    }
    if (!execute(instructions_[next_])) return;
    issued_ = false;
  }
  finish_time_ = scheduler.now();
}

Wait Sequencer::current_wait() const {
  if (const auto* polled = std::get_if<MaskPoll>(&instructions_[next_])) {
    return {.who = "the host",
            .reason = format("waits at instruction {} for {:#010x} to hold {:#x} under the mask {:#x}", next_,
                             polled->address, polled->value, polled->mask),
            .on = awaited_};
  }
  return {.who = "the host",
          .reason = format("waits at instruction {} for a task of {} to end", next_, awaited_->id().str()),
          .on = awaited_};
}

bool Sequencer::execute(const Instruction& instruction) {
  if (const auto* sync = std::get_if<Sync>(&instruction)) return wait(*sync);
  if (const auto* polled = std::get_if<MaskPoll>(&instruction)) return poll(*polled);
  if (const auto* single = std::get_if<Write>(&instruction)) {
    write(single->address, single->value);
  } else if (const auto* masked = std::get_if<MaskWrite>(&instruction)) {
    if (masked->mask != 0) write(masked->address, masked->value, masked->mask);
  } else if (const auto* block = std::get_if<BlockWrite>(&instruction)) {
    for (size_t i = 0; i < block->words.size(); ++i) write(block->address + i * kWordBytes, block->words[i]);
  } else if (const auto* address = std::get_if<AddressPatch>(&instruction)) {
    patch(*address);
  } else if (!std::get<OpaqueOperation>(instruction).is_inert) {
    fail_unmodelled(format("the operation of instruction {}", next_));
  }
  return true;
}

bool Sequencer::wait(const Sync& sync) {
  const ArrayState& state = engine_.state();
  for (; tokens_taken_ < int64_t{sync.columns} * sync.rows; ++tokens_taken_) {
    Channel id = sync.channel;
    id.tile.column += static_cast<int>(tokens_taken_ / sync.rows);
    id.tile.row += static_cast<int>(tokens_taken_ % sync.rows);
    if (!state.registers.contains(id.tile) || id.number < 0 ||
        id.number >= state.device().limits(id.tile).channels) {
      fail_instruction(next_, format("waits for {}, which does not exist", id.str()));
    }
    DmaChannel& channel = engine_.channel(id);
    awaited_ = &channel;
    if (!channel.take_token(*this)) return false;
  }
  tokens_taken_ = 0;
  awaited_ = nullptr;
  return true;
}

bool Sequencer::poll(const MaskPoll& poll) {
  constexpr int64_t kCyclesBetweenReads = 200;
  Scheduler& scheduler = engine_.state().scheduler;
  scheduler.spend(kCyclesBetweenReads);
  awaited_ = nullptr;
  if ((read(poll.address) & poll.mask) == poll.value) return true;
  if (!scheduler.is_idle()) scheduler.wake_after(*this, kCyclesBetweenReads);
  return false;
}

uint32_t Sequencer::read(uint32_t address) {
  ArrayState& state = engine_.state();
  const Register target = classify(state.device(), address);
  switch (state.registers.contains(target.tile) ? target.kind : RegisterKind::Unknown) {
    case RegisterKind::DataMemory: {
      const TileAddress place{target.tile, static_cast<uint32_t>(target.index)};
      uint32_t word = state.parameter(place);
      if (const std::byte* memory = state.memory(place)) std::memcpy(&word, memory, kWordBytes);
      return word;
    }
    case RegisterKind::Lock:
      return encode_lock_value(state.lock({target.tile, target.index}).value);
    case RegisterKind::ChannelStatus: {
      // Whether it runs, and above that how many tasks are queued.
      awaited_ = &engine_.channel(target.channel());
      return awaited_->tasks() == 0 ? 0 : (awaited_->tasks() - 1) << 20 | 1 << 19;
    }
    default:
      fail_unmodelled(format("a read of {:#010x} (instruction {})", address, next_));
  }
}

void Sequencer::patch(const AddressPatch& patch) {
  const ArrayState& state = engine_.state();
  const Register target = classify(state.device(), patch.address);
  if (target.kind != RegisterKind::Descriptor || target.part != kHostAddressWord ||
      !state.registers.contains(target.tile) || state.device().kind(target.tile) != TileKind::Interface) {
    fail_instruction(next_, "patches something other than the address of an interface tile's descriptor");
  }
  const int64_t offset = patch.byte_offset();
  if (patch.buffer >= state.host_buffers.size() || offset < 0 || offset % kWordBytes != 0) {
    fail_instruction(
        next_, format("points at byte {} of host buffer {}, which no DMA reaches", offset, patch.buffer));
  }
  Descriptor descriptor = state.registers.at(target.tile).descriptor(target.index);
  descriptor.address = ArrayState::host_address(static_cast<int>(patch.buffer), offset);
  const std::vector<uint32_t> words = encode(TileKind::Interface, descriptor);
  write(patch.address, words[kHostAddressWord]);
  write(patch.address + kWordBytes, words[kHostAddressWord + 1]);
}

void Sequencer::write(uint32_t address, uint32_t value, uint32_t mask) {
  ArrayState& state = engine_.state();
  state.scheduler.spend(4);
  const Register target = classify(state.device(), address);
  const auto merged = [&](uint32_t old) { return (old & ~mask) | (value & mask); };
  switch (state.registers.contains(target.tile) ? target.kind : RegisterKind::Unknown) {
    case RegisterKind::DataMemory: {
      const TileAddress place{target.tile, static_cast<uint32_t>(target.index)};
      uint32_t& parameter = state.parameter(place);
      parameter = merged(parameter);
      if (std::byte* memory = state.memory(place)) {
        write_word(memory, value, mask);
        state.note_write(place.tile, memory, kWordBytes);
        if (state.log != nullptr) state.log->add_word(memory, value, mask);
      }
      break;
    }
    case RegisterKind::Descriptor:
      engine_.retire_descriptor(target.tile, target.index);
      state.registers.write(address, value, mask);
      break;
    case RegisterKind::ChannelControl:
      state.registers.write(address, value, mask);
      break;
    case RegisterKind::ChannelQueue:
      engine_.channel(target.channel()).push(decode_task(state.device().kind(target.tile), merged(0)));
      break;
    case RegisterKind::Lock: {
      Lock& lock = state.lock({target.tile, target.index});
      state.scheduler.release(lock, decode_lock_value(merged(encode_lock_value(lock.value))) - lock.value);
      break;
    }
    case RegisterKind::Instrumentation:
      break;
    default:
      fail_unmodelled(format("a write to {:#010x} during a call (instruction {})", address, next_));
  }
}

}  // namespace tilewright::simulation
