// A core's registers, and all that its instructions have in flight.
//
// Nothing waits for a result. An instruction reads an operand at the start of some stage, and its result
// lands at the end of another; stage 1 is the cycle of issue. So each coming cycle has a list of what is read
// at its start, and of what lands at its end.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <string>
#include <utility>

#include "isa/instruction_set.h"
#include "simulator/machine/register_file.h"

namespace tilewright::emulation {

struct Pipeline;
struct MicroOp;
class BufferWatch;

using Handler = void (*)(Pipeline&, const MicroOp&);

// One slot's instruction, decoded once. The operands have the letters of isa/aie2.cpp.
struct MicroOp {
  Handler run = nullptr;
  CoreOperand d, a, b, c, e, r, s, p, m;
  CoreOperand sign;      // whether lanes are signed
  uint32_t variant = 0;  // for the handler's own use
  uint16_t address = 0;  // of its bundle
  isa::Addressing addressing = isa::Addressing::None;
};

// A reader on the same bypass as the writer sees a result one cycle early.
enum class Bypass : uint8_t { None, Move, Accumulator };

// The part of an instruction that reads at a later stage.
struct LateStep {
  using Action = void (*)(Pipeline&, const LateStep&);

  Action run = nullptr;
  const MicroOp* op = nullptr;
  std::byte* memory = nullptr;
  uint32_t word = 0;
  alignas(32) std::array<std::byte, kAccumulatorBytes + kVectorBytes + kMaskBytes> data;
};

// What a core asks of the array. The whole pipeline stands still until it is done.
struct Exchange {
  enum class Purpose : uint8_t { Acquire, Release, StreamIn, StreamOut, CascadeIn, CascadeOut, Halt };

  Purpose purpose = Purpose::Halt;
  const MicroOp* op = nullptr;
  int lock = 0;
  int value = 0;  // for a lock; or whether a word ends its packet
  std::array<std::byte, kVectorBytes> data;
};

// Thrown by an instruction. The core adds where it was.
struct InstructionFault {
  const char* id;
  int address;
  std::string what;
};

[[noreturn]] void fail(const MicroOp& op, const char* id, std::string what);
// For a case of which no public source says what the chip does.
[[noreturn]] void fail_unknown(const MicroOp& op, const std::string& what);

template <typename T, size_t kCapacity>
struct ShortList {
  T& add() { return items[count++]; }
  T* begin() { return items.data(); }
  T* end() { return items.data() + count; }

  int count = 0;
  std::array<T, kCapacity> items;
};

// Its lists have room for each slot's instructions of every latency at once.
struct CycleAgenda {
  struct ScalarResult {
    uint32_t at;
    uint32_t value;
  };
  struct VectorResult {
    std::byte* to;  // a register, or memory
    int bytes;
    Bypass bypass;
    alignas(32) std::array<std::byte, kAccumulatorBytes> data;
  };

  ShortList<ScalarResult, 40> scalars;
  ShortList<LateStep, 12> steps;
  ShortList<VectorResult, 24> vectors;
  ShortList<Exchange, 8> exchanges;
};

// Which words of a core's memories it has written.
struct StoredWords {
  static constexpr size_t kBytes = 4 << 16;
  static constexpr size_t kLineBytes = 64 * sizeof(uint32_t);

  // `to` may be a register, which is passed over. A store is aligned to its size.
  void note(const std::byte* to, int bytes) {
    const uintptr_t at = reinterpret_cast<uintptr_t>(to) - reinterpret_cast<uintptr_t>(memory);
    if (at >= kBytes) return;
    const size_t line = at / kLineBytes;
    words[line] |= ((uint64_t{1} << bytes / sizeof(uint32_t)) - 1) << at % kLineBytes / sizeof(uint32_t);
    lines[line / 64] |= uint64_t{1} << line % 64;
  }

  std::byte* memory = nullptr;
  std::array<uint64_t, kBytes / kLineBytes / 64> lines{};  // a bit for each line that has such a word
  std::array<uint64_t, kBytes / kLineBytes> words{};       // by line
};

struct Pipeline {
  static constexpr int kDepth = 16;  // more than any instruction's stages
  static constexpr int kLastStoreStage = 11;
  static constexpr int kDelaySlots = 5;
  static constexpr int kWindowBits = 16;
  static constexpr int kBankBits = 14;

  // In all of these, `from` is the stage that the instruction has reached.
  CycleAgenda& at_stage(int stage, int from = 1) { return agendas[(cycle + stage - from) & (kDepth - 1)]; }

  uint32_t value(const CoreOperand& operand) const { return scalars[operand.at] + operand.constant; }
  std::byte* vector(const CoreOperand& operand) { return &vectors[operand.at]; }
  // The same through a bypass. `spare` holds the operand if only a part of it comes that way.
  const std::byte* forwarded(const CoreOperand& operand, Bypass bypass, std::byte* spare);

  void write(uint32_t index, uint32_t word, int stage = 1, int from = 1) {
    at_stage(stage, from).scalars.add() = {index, word};
  }
  void write(const CoreOperand& to, uint32_t word, int stage = 1, int from = 1) {
    write(to.at, word & to.mask, stage, from);
  }
  // These give the place for the caller to put the bytes that will land.
  std::byte* result(std::byte* to, int bytes, int stage, int from = 1, Bypass bypass = Bypass::None) {
    CycleAgenda::VectorResult& added = at_stage(stage, from).vectors.add();
    added.to = to;
    added.bytes = bytes;
    added.bypass = bypass;
    return added.data.data();
  }
  std::byte* result(const CoreOperand& to, int stage, int from = 1, Bypass bypass = Bypass::None) {
    return result(vector(to), to.bytes, stage, from, bypass);
  }
  LateStep& later(const MicroOp& op, LateStep::Action action, int stage, int from = 1) {
    LateStep& step = at_stage(stage, from).steps.add();
    step.run = action;
    step.op = &op;
    return step;
  }
  Exchange& request(const MicroOp& op, Exchange::Purpose purpose, int stage, int from = 1) {
    Exchange& exchange = at_stage(stage, from).exchanges.add();
    exchange.purpose = purpose;
    exchange.op = &op;
    return exchange;
  }

  // The address that an access uses. Its pointer moves on.
  [[gnu::always_inline]] uint32_t next_address(const MicroOp& op) {
    const uint32_t base = value(op.p);
    if (op.addressing == isa::Addressing::Indexed) return (base + value(op.m)) & kAddressMask;
    write(op.p, base + (op.addressing == isa::Addressing::PostModify ? value(op.m) : dimension_step(op)));
    return base;
  }
  // An access drops the bits of its address that are below its size.
  [[gnu::always_inline]] std::byte* memory(const MicroOp& op, uint32_t address, int bytes, bool is_store) {
    address &= ~(bytes - 1U);
    std::byte* const window = windows[address >> kWindowBits];
    if (window == nullptr || watch != nullptr || scalars[kSp] > stack_end) [[unlikely]] {
      inspect(op, address, bytes, is_store);
    }
    return window + (address & ((1U << kWindowBits) - 1));
  }
  // Two loads of one bundle from the same bank cost a cycle.
  [[gnu::always_inline]] std::byte* load_from(const MicroOp& op, int bytes) {
    const uint32_t address = next_address(op);
    const int64_t use = cycle << 8 | address >> kBankBits;
    bank_stalls += std::exchange(latest_load, use) == use ? 1 : 0;
    return memory(op, address, bytes, false);
  }
  [[gnu::always_inline]] std::byte* store_to(const MicroOp& op, int bytes) {
    stores_end = cycle + kLastStoreStage;
    return memory(op, next_address(op), bytes, true);
  }

  void jump(const MicroOp& op, uint32_t target);

  int64_t cycle = 0;        // bundles issued
  int64_t jump_cycle = -1;  // the last delay slot
  uint32_t jump_target = 0;
  uint32_t stack_start = 0;
  uint32_t stack_end = kAddressMask;  // where the first buffer above the stack begins
  uint32_t sparse_position = 0;       // of the next chunk
  int64_t latest_load = -1;
  int64_t stores_end = 0;  // the cycle by which those issued have landed
  int64_t bank_stalls = 0;
  int64_t macs = 0;
  int64_t kernel_starts = 0;  // `event #0`, with which kernels mark that
  int64_t clock_offset = 0;   // from `cycle` to the array's time
  const BufferWatch* watch = nullptr;
  std::array<std::byte*, 16> windows{};  // null where the core reaches no memory
  std::array<uint32_t, kScalarRegisters> scalars{};
  alignas(64) std::array<std::byte, kVectorFileBytes> vectors{};
  std::array<CycleAgenda, kDepth> agendas;
  StoredWords stored;

 private:
  uint32_t dimension_step(const MicroOp& op);
  void inspect(const MicroOp& op, uint32_t address, int bytes, bool is_store) const;
};

// Of a size that vectors have, without a call for the usual ones.
inline void copy_vector(std::byte* to, const std::byte* from, int bytes) {
  switch (bytes) {
    case kHalfVectorBytes:
      std::memcpy(to, from, kHalfVectorBytes);
      break;
    case kVectorBytes:
      std::memcpy(to, from, kVectorBytes);
      break;
    case kAccumulatorBytes:
      std::memcpy(to, from, kAccumulatorBytes);
      break;
    case sizeof(uint32_t):
      std::memcpy(to, from, sizeof(uint32_t));
      break;
    default:
      std::memcpy(to, from, bytes);
  }
}

inline const std::byte* Pipeline::forwarded(const CoreOperand& operand, Bypass bypass, std::byte* spare) {
  std::byte* const held = vector(operand);
  for (const CycleAgenda::VectorResult& landing : at_stage(1).vectors) {
    // Of an x register's halves only the lower is on a bypass, so what overlaps starts at the same byte.
    if (landing.bypass != bypass || landing.to != held) continue;
    if (landing.bytes >= operand.bytes) return landing.data.data();
    copy_vector(spare, held, operand.bytes);
    copy_vector(spare, landing.data.data(), landing.bytes);
    return spare;
  }
  return held;
}

template <typename T, size_t kCount>
[[gnu::always_inline]] inline std::array<T, kCount> lanes_at(const std::byte* bytes) {
  std::array<T, kCount> lanes;
  std::memcpy(lanes.data(), bytes, sizeof lanes);
  return lanes;
}

template <typename T>
[[gnu::always_inline]] inline void put(std::byte* to, const T& value) {
  std::memcpy(to, &value, sizeof value);
}

}  // namespace tilewright::emulation
