// Slot V: each instruction adds a product, a first accumulator c and a second one e, or those that it has.
// It reads its factors and its mode at once, and its accumulators later.
#include <algorithm>
#include <array>
#include <cstring>
#include <optional>
#include <string_view>
#include <utility>

#include "simulator/machine/products.h"
#include "simulator/machine/semantics.h"
#include "support/format.h"

namespace tilewright::emulation {
namespace {

using enum MultiplierMode::Flag;

constexpr int kAccumulatorStage = 3;
constexpr int kIntegerStage = 5;
constexpr int kFloatStage = 6;

[[noreturn]] void fail_mode(const MicroOp& op, MultiplierMode mode) {
  fail_unknown(op,
               format("multiplier mode {:#x}{}", mode.word, op.b.mask != 0 ? " on this sparse vector" : ""));
}

template <typename T>
[[gnu::always_inline]] inline void add_integers(Pipeline& core, const LateStep& step) {
  constexpr size_t kLanes = kAccumulatorBytes / sizeof(T);
  const MicroOp& op = *step.op;
  const MultiplierMode mode{step.word};
  std::array<T, kLanes> sums{};
  const auto add = [&](const std::byte* bytes, bool is_negated, int shift) __attribute__((always_inline)) {
    const T sign = is_negated ? ~T{0} : 0;
    const auto terms = lanes_at<T, kLanes>(bytes);
    for (size_t i = 0; i < kLanes; ++i) sums[i] += (terms[i] << shift ^ sign) - sign;
  };
  std::array<std::byte, kAccumulatorBytes> spare;
  // The usual case is quicker with constants for its signs and shifts.
  constexpr uint32_t kUnusual = kIgnoresFirst | kShiftsFirst | kNegatesProduct | kNegatesFirst;
  if (op.a.bytes > 0 && op.c.bytes > 0 && op.e.bytes == 0 && (mode.word & kUnusual) == 0) {
    add(step.data.data(), false, 0);
    add(core.forwarded(op.c, Bypass::Accumulator, spare.data()), false, 0);
    return put(core.result(op.d, kIntegerStage, kAccumulatorStage, Bypass::Accumulator), sums);
  }
  if (op.a.bytes > 0) add(step.data.data(), mode.has(kNegatesProduct), 0);
  if (op.c.bytes > 0 && !mode.has(kIgnoresFirst))
    add(core.forwarded(op.c, Bypass::Accumulator, spare.data()), mode.has(kNegatesFirst),
        mode.has(kShiftsFirst) ? 16 : 0);
  if (op.e.bytes > 0)
    add(core.forwarded(op.e, Bypass::Accumulator, spare.data()), mode.has(kNegatesSecond), 0);
  put(core.result(op.d, kIntegerStage, kAccumulatorStage, Bypass::Accumulator), sums);
}

TILEWRIGHT_WIDE_VECTORS void finish_integers(Pipeline& core, const LateStep& step) {
  if (MultiplierMode{step.word}.accumulators() == MultiplierMode::k32Bits) {
    add_integers<uint32_t>(core, step);
  } else {
    add_integers<uint64_t>(core, step);
  }
}

// `variant` has the signs that the mnemonic turns.
void start_integers(Pipeline& core, const MicroOp& op) {
  const MultiplierMode mode{core.value(op.r) ^ op.variant};
  if (mode.accumulators() > MultiplierMode::k64Bits) fail_mode(op, mode);
  LateStep& step = core.later(op, finish_integers, kAccumulatorStage);
  step.word = mode.word;
  if (op.a.bytes == 0) return;
  const std::byte* const mask = op.b.mask != 0 ? &core.vectors[op.b.mask] : nullptr;
  const int macs =
      multiply_integers(mode, {{core.vector(op.a), op.a.bytes}, core.vector(op.b), mask}, step.data.data());
  if (macs == 0) fail_mode(op, mode);
  core.macs += macs;
}

// Where a step keeps a float product's other operands, after a.
constexpr int kKeptB = 2 * kVectorBytes;
constexpr int kKeptMask = kKeptB + kVectorBytes;

void finish_floats(Pipeline& core, const LateStep& step) {
  const MicroOp& op = *step.op;
  const MultiplierMode mode{step.word};
  const std::optional<int> macs = sum_floats(
      mode,
      {{step.data.data(), op.a.bytes}, &step.data[kKeptB], op.b.mask != 0 ? &step.data[kKeptMask] : nullptr},
      op.c.bytes > 0 && !mode.has(kIgnoresFirst) ? core.vector(op.c) : nullptr,
      op.e.bytes > 0 ? core.vector(op.e) : nullptr, core.result(op.d, kFloatStage, kAccumulatorStage));
  if (!macs) fail_mode(op, mode);
  core.macs += *macs;
}

void start_floats(Pipeline& core, const MicroOp& op) {
  LateStep& step = core.later(op, finish_floats, kAccumulatorStage);
  step.word = core.value(op.r) ^ op.variant;
  if (op.a.bytes == 0) return;
  copy_vector(step.data.data(), core.vector(op.a), op.a.bytes);
  std::memcpy(&step.data[kKeptB], core.vector(op.b), kVectorBytes);
  if (op.b.mask != 0) std::memcpy(&step.data[kKeptMask], &core.vectors[op.b.mask], kMaskBytes);
}

// Its result is on the bypass, but its source is not.
void move_accumulator(Pipeline& core, const MicroOp& op) {
  const auto read = [](Pipeline& core, const LateStep& step) {
    std::memcpy(core.result(step.op->d, kIntegerStage, kAccumulatorStage, Bypass::Accumulator),
                core.vector(step.op->c), kAccumulatorBytes);
  };
  core.later(op, read, kAccumulatorStage);
}

}  // namespace

void bind_multiplier(const Mnemonic& name, MicroOp& op) {
  static constexpr auto kSigns = std::to_array<std::pair<std::string_view, uint32_t>>({
      {"vclr", 0},
      {"vmul", 0},
      {"vmac", 0},
      {"vadd", 0},
      {"vaddmac", 0},
      {"vnegmul", kNegatesProduct},
      {"vmsc", kNegatesProduct},
      {"vaddmsc", kNegatesProduct},
      {"vneg", kNegatesFirst},
      {"vnegmsc", kNegatesFirst},
      {"vnegsub", kNegatesFirst},
      {"vsub", kNegatesSecond},
      {"vsubmac", kNegatesSecond},
      {"vnegmac", kNegatesFirst | kNegatesProduct},
      {"vnegadd", kNegatesFirst | kNegatesSecond},
      {"vsubmsc", kNegatesSecond | kNegatesProduct},
  });
  if (name.stem == "vmov" && name.has("d")) op.run = move_accumulator;
  const auto* const signs =
      std::ranges::find(kSigns, name.stem, &std::pair<std::string_view, uint32_t>::first);
  if (signs == kSigns.end()) return;
  if (op.d.bytes == 0) op.d = op.c;
  op.variant = signs->second;
  op.run = op.d.bytes == kAccumulatorBytes ? start_integers : start_floats;
}

}  // namespace tilewright::emulation
