// Slot M's moves of whole vectors and of lanes: shuffles, shifts, broadcasts, insertions and extractions.
#include <array>
#include <cstring>
#include <type_traits>
#include <utility>

#include "simulator/machine/semantics.h"
#include "support/format.h"

namespace tilewright::emulation {
namespace {

// A shuffle takes b:a, or each block of a, for a matrix and transposes it.
struct ShuffleMode {
  int element_bytes, rows, columns;
  bool is_upper_half = false;
};

constexpr int kSwapMode = 38;  // exchanges neighbouring 16-bit lanes
constexpr auto kShuffleModes = std::to_array<ShuffleMode>({
    // clang-format off
    {1, 64, 2}, {1, 64, 2, true}, {2, 32, 2}, {2, 32, 2, true}, {4, 16, 2}, {4, 16, 2, true},
    {8, 8, 2}, {8, 8, 2, true}, {16, 4, 2}, {16, 4, 2, true}, {32, 2, 2}, {32, 2, 2, true},
    {16, 2, 4}, {16, 2, 4, true}, {8, 2, 8}, {8, 2, 8, true}, {4, 2, 16}, {4, 2, 16, true},
    {2, 2, 32}, {2, 2, 32, true}, {1, 2, 64}, {1, 2, 64, true}, {64, 1, 2}, {64, 1, 2, true},
    {2, 16, 4}, {2, 16, 4, true}, {2, 4, 16}, {2, 4, 16, true}, {2, 8, 4}, {2, 4, 8},
    {4, 8, 4}, {4, 8, 4, true}, {4, 4, 8}, {4, 4, 8, true}, {4, 4, 4}, {1, 8, 8},
    {1, 16, 4}, {1, 4, 16}, {2, 1, 1}, {2, 4, 4}, {2, 4, 2}, {2, 2, 4},
    {2, 8, 2}, {2, 2, 8}, {2, 16, 2}, {2, 2, 16}, {1, 8, 4}, {1, 4, 8},
    // clang-format on
});

// The byte of b:a that becomes byte `index` of the result.
constexpr int source_of(size_t mode, int index) {
  if (mode == kSwapMode) return index ^ 2;
  const auto [bytes, rows, columns, is_upper_half] = kShuffleModes[mode];
  const int element = (index + (is_upper_half ? kVectorBytes : 0)) / bytes;
  const int within = element % (rows * columns);
  return (element - within + within % rows * columns + within / rows) * bytes + index % bytes;
}

using ByteLanes = uint8_t __attribute__((vector_size(kVectorBytes)));

template <size_t kMode, size_t... kIndex>
void shuffle_bytes(std::byte* to, const void* low, const void* high,
                   std::index_sequence<kIndex...> /*bytes*/) {
  ByteLanes a;
  ByteLanes b;
  std::memcpy(&a, low, sizeof a);
  std::memcpy(&b, high, sizeof b);
  const ByteLanes result = __builtin_shufflevector(a, b, source_of(kMode, kIndex)...);
  std::memcpy(to, &result, sizeof result);
}

void shuffle_into(Pipeline& core, const MicroOp& op, uint32_t mode, const void* a, const void* b) {
  static constexpr auto kShuffles = []<size_t... kMode>(std::index_sequence<kMode...>) {
    return std::array{+[](std::byte* to, const void* low, const void* high) {
      shuffle_bytes<kMode>(to, low, high, std::make_index_sequence<kVectorBytes>());
    }...};
  }(std::make_index_sequence<kShuffleModes.size()>());
  if (mode >= kShuffles.size()) fail_unknown(op, format("shuffle mode {}", mode));
  kShuffles[mode](moved_result(core, op.d), a, b);
}

void shuffle(Pipeline& core, const MicroOp& op) {
  shuffle_into(core, op, core.value(op.r), moved_lanes<uint8_t>(core, op.a).data(),
               moved_lanes<uint8_t>(core, op.b).data());
}

void shift(Pipeline& core, const MicroOp& op) {
  const uint32_t offset = core.value(op.r);
  if (offset > kVectorBytes) fail_unknown(op, format("a shift by {} bytes", offset));
  const std::array both = {moved_lanes<std::byte>(core, op.a), moved_lanes<std::byte>(core, op.b)};
  std::memcpy(moved_result(core, op.d), reinterpret_cast<const std::byte*>(&both) + offset, kVectorBytes);
}

// For windows that slide: a moves on by the window's step of 4 to 32 bytes, and b fills the last bytes.
void shift_aligned(Pipeline& core, const MicroOp& op) {
  const uint32_t step = core.value(op.s);
  if (step == 0) return shift(core, op);
  const uint32_t filled = core.value(op.r);
  if (step > 4 || filled > kVectorBytes || filled < 2U << step)
    fail_unknown(op, format("a step of {} with a shift by {} bytes", step, filled));
  const auto a = moved_lanes<std::byte>(core, op.a);
  const auto b = moved_lanes<std::byte>(core, op.b);
  std::copy_n(b.begin(), filled,
              std::copy_n(a.begin() + (2 << step), kVectorBytes - filled, moved_result(core, op.d)));
}

// A mask register is half as wide as what it is moved to or from.
void move(Pipeline& core, const MicroOp& op) {
  std::array<std::byte, kAccumulatorBytes> spare;
  const std::byte* const from = core.forwarded(op.a, Bypass::Move, spare.data());
  std::byte* const to = moved_result(core, op.d);
  if (op.a.bytes < op.d.bytes) std::memset(to, 0, op.d.bytes);
  copy_vector(to, from, op.a.bytes);
}

enum class LaneMove { Broadcast, BroadcastShuffled, BroadcastLane, Insert, PushLow, PushHigh, Extract };

template <LaneMove kMove, typename T>
void move_lane(Pipeline& core, const MicroOp& op) {
  using enum LaneMove;
  std::array<T, kVectorBytes / sizeof(T)> lanes{};
  if constexpr (kMove != Broadcast && kMove != BroadcastShuffled) lanes = moved_lanes<T>(core, op.a);
  T& chosen = lanes[core.value(op.c) % lanes.size()];
  auto scalar = static_cast<T>(core.value(op.r));
  if (sizeof(T) == 8 && op.r.at != kAlwaysZero) scalar |= uint64_t{core.scalars[op.r.at + 1]} << 32;

  if constexpr (kMove == Extract) {
    const uint64_t lane =
        core.value(op.sign) != 0 ? uint64_t(std::make_signed_t<T>(chosen)) : uint64_t{chosen};
    core.write(op.d, static_cast<uint32_t>(lane), kMoveStage);
    if (sizeof(T) == 8) core.write(op.d.at + 1, static_cast<uint32_t>(lane >> 32), kMoveStage);
    return;
  } else if constexpr (kMove == Insert) {
    chosen = scalar;
  } else if constexpr (kMove == PushLow) {
    std::shift_right(lanes.begin(), lanes.end(), 1);
    lanes.front() = scalar;
  } else if constexpr (kMove == PushHigh) {
    std::shift_left(lanes.begin(), lanes.end(), 1);
    lanes.back() = scalar;
  } else {
    lanes.fill(T{kMove == BroadcastLane ? chosen : scalar});
  }
  if constexpr (kMove == BroadcastShuffled) {
    shuffle_into(core, op, core.value(op.c), lanes.data(), decltype(lanes){}.data());
  } else {
    put(moved_result(core, op.d), lanes);
  }
}

template <LaneMove kMove>
Handler moving(int bits) {
  return bits == 8    ? move_lane<kMove, uint8_t>
         : bits == 16 ? move_lane<kMove, uint16_t>
         : bits == 32 ? move_lane<kMove, uint32_t>
                      : move_lane<kMove, uint64_t>;
}

}  // namespace

void bind_permutation(const Mnemonic& name, MicroOp& op) {
  using enum LaneMove;
  const int bits = name.bits();
  if (name.stem == "vextract") op.sign = name.sign(kVaddSign);
  op.run = handler_for(name.stem, {{"vshuffle", shuffle},
                                   {"vshift", name.has("align") ? shift_aligned : shift},
                                   {"vmov", name.has("d") ? nullptr : move},
                                   {"vbcst", moving<Broadcast>(bits)},
                                   {"vbcstshfl", moving<BroadcastShuffled>(bits)},
                                   {"vextbcst", moving<BroadcastLane>(bits)},
                                   {"vinsert", moving<Insert>(bits)},
                                   {"vpush", name.has("lo") ? moving<PushLow>(bits) : moving<PushHigh>(bits)},
                                   {"vextract", moving<Extract>(bits)}});
}

}  // namespace tilewright::emulation
