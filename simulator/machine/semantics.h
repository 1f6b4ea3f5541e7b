// What each instruction does. A binder takes a mnemonic and a MicroOp that has its operands, and gives it its
// handler; or leaves it without, if the instruction is not one of its own.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>
#include <vector>

#include "simulator/machine/pipeline.h"

namespace tilewright::emulation {

// "vlda.2d.ups.s32.d8" has the stem "vlda" and the suffixes "ups", "s32" and "d8".
struct Mnemonic {
  explicit Mnemonic(std::string_view text);

  bool has(std::string_view suffix) const { return std::ranges::count(suffixes, suffix) > 0; }
  // Of the type that is so many suffixes from the end: 8 for "d8". 0 if there is none.
  int bits(size_t from_end = 0) const;
  // That type's sign, which for "d8" is in `control`.
  CoreOperand sign(ScalarRegister control, size_t from_end = 0) const;

  std::string_view stem;
  std::vector<std::string_view> suffixes;  // but for "2d" and "3d"
};

inline constexpr int kMemoryStage = 5;
inline constexpr int kLoadStage = 7;
inline constexpr int kMoveStage = 2;

void bind_scalar(const Mnemonic& name, MicroOp& op);
void bind_memory(const Mnemonic& name, MicroOp& op);
void bind_sparse_load(const Mnemonic& name, MicroOp& op);
void bind_lanes(const Mnemonic& name, MicroOp& op);
void bind_permutation(const Mnemonic& name, MicroOp& op);
void bind_conversion(const Mnemonic& name, MicroOp& op);
void bind_multiplier(const Mnemonic& name, MicroOp& op);
void bind_lock(const Mnemonic& name, MicroOp& op);
// `port` is the operand that names one: "ss", "ms", "scd", "mcd" or "cntr".
void bind_port(const Mnemonic& name, std::string_view port, MicroOp& op);

// The handler that `key` has in a table, or null.
inline Handler handler_for(std::string_view key,
                           std::initializer_list<std::pair<std::string_view, Handler>> table) {
  const auto* const found = std::ranges::find(table, key, &std::pair<std::string_view, Handler>::first);
  return found != table.end() ? found->second : nullptr;
}

// An x register as slot M reads it, and the place for its result.
template <typename T>
[[gnu::always_inline]] inline auto moved_lanes(Pipeline& core, const CoreOperand& operand) {
  std::array<std::byte, kVectorBytes> spare;
  return lanes_at<T, kVectorBytes / sizeof(T)>(core.forwarded(operand, Bypass::Move, spare.data()));
}
inline std::byte* moved_result(Pipeline& core, const CoreOperand& to) {
  const bool is_on_bypass = to.at < kAccumulatorsAt && to.at % kVectorBytes == 0;
  return core.result(to, kMoveStage, 1, is_on_bypass ? Bypass::Move : Bypass::None);
}

// For the few functions where wider vectors halve the emulator's time.
#if defined(__x86_64__)
#define TILEWRIGHT_WIDE_VECTORS __attribute__((target_clones("avx2", "default")))
#else
#define TILEWRIGHT_WIDE_VECTORS
#endif

}  // namespace tilewright::emulation
