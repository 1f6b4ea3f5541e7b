// Slot M's arithmetic and comparisons, lane by lane. Bit i of a mask belongs to lane i.
#include <algorithm>
#include <array>
#include <cstring>
#include <type_traits>
#include <utility>

#include "simulator/machine/semantics.h"

namespace tilewright::emulation {
namespace {

template <typename T>
constexpr size_t kLanes = kVectorBytes / sizeof(T);

template <typename T>
T wrapped(int64_t value) {
  return static_cast<T>(value);
}

// From a flag of 0 or 1 in each byte.
template <size_t kCount>
uint64_t packed(const std::array<uint8_t, kCount>& flags) {
  uint64_t mask = 0;
  for (size_t i = 0; i < kCount; i += 8) {
    uint64_t eight = 0;
    std::memcpy(&eight, &flags[i], sizeof eight);
    mask |= eight * 0x0102040810204080 >> 56 << i;
  }
  return mask;
}

// To a byte that is not zero for each bit that is set.
template <size_t kCount>
std::array<uint8_t, kCount> spread(uint64_t mask) {
  std::array<uint8_t, kCount> flags;
  for (size_t i = 0; i < kCount; i += 8) {
    const uint64_t eight = (mask >> i & 0xFF) * 0x0101010101010101 & 0x8040201008040201;
    std::memcpy(&flags[i], &eight, sizeof eight);
  }
  return flags;
}

// `kCompute` takes two lanes, and gives the result's lane and the mask's bit. An instruction keeps those that
// it has an operand for.
template <auto kCompute, typename T>
void with_mask(Pipeline& core, const MicroOp& op) {
  const auto b = moved_lanes<T>(core, op.b);
  const auto a = op.a.bytes > 0 ? moved_lanes<T>(core, op.a) : b;
  std::array<T, kLanes<T>> result;
  std::array<uint8_t, kLanes<T>> flags;
  for (size_t i = 0; i < kLanes<T>; ++i) {
    const auto [lane, flag] = kCompute(a[i], b[i]);
    result[i] = static_cast<T>(lane);
    flags[i] = flag;
  }
  if (op.d.bytes > 0) put(moved_result(core, op.d), result);
  if (op.c.at == kAlwaysZero) return;
  const uint64_t mask = packed(flags);
  core.write(op.c.at, static_cast<uint32_t>(mask), kMoveStage);
  if (sizeof(T) == 1) core.write(op.c.at + 1, static_cast<uint32_t>(mask >> 32), kMoveStage);
}

template <auto kCompute, typename T>
void by_sign(Pipeline& core, const MicroOp& op) {
  core.value(op.sign) != 0 ? with_mask<kCompute, T>(core, op)
                           : with_mask<kCompute, std::make_unsigned_t<T>>(core, op);
}

template <auto kCompute>
Handler comparing(int bits) {
  return bits == 8    ? by_sign<kCompute, int8_t>
         : bits == 16 ? by_sign<kCompute, int16_t>
                      : by_sign<kCompute, int32_t>;
}

// `kCompute` takes two lanes and the mask's bit.
template <auto kCompute, typename T>
void under_mask(Pipeline& core, const MicroOp& op) {
  const uint64_t high = sizeof(T) == 1 && op.c.at != kAlwaysZero ? core.scalars[op.c.at + 1] : 0;
  const auto flags = spread<kLanes<T>>(high << 32 | core.value(op.c));
  auto lanes = moved_lanes<T>(core, op.a);
  const auto b = moved_lanes<T>(core, op.b);
  for (size_t i = 0; i < kLanes<T>; ++i) lanes[i] = static_cast<T>(kCompute(lanes[i], b[i], flags[i] != 0));
  put(moved_result(core, op.d), lanes);
}

template <auto kCompute>
Handler combining(int bits) {
  return bits == 8    ? under_mask<kCompute, uint8_t>
         : bits == 16 ? under_mask<kCompute, uint16_t>
                      : under_mask<kCompute, uint32_t>;
}

// bfloat16 values compare with -0 below +0, and a NaN is neither less nor at least.
constexpr auto kRank = [](int16_t bits) { return bits ^ (bits >> 15 & 0x7FFF); };
constexpr auto kAreNumbers = [](int16_t a, int16_t b) { return std::max(a & 0x7FFF, b & 0x7FFF) <= 0x7F80; };
constexpr auto kFloatMaximum = [](int16_t a, int16_t b) {
  const bool is_less = kAreNumbers(a, b) && kRank(a) < kRank(b);
  return std::pair(is_less ? b : a, is_less);
};
constexpr auto kFloatMinimum = [](int16_t a, int16_t b) {
  const bool is_at_least = kAreNumbers(a, b) && kRank(a) >= kRank(b);
  return std::pair(is_at_least ? b : a, is_at_least);
};

constexpr auto kMaximum = []<typename T>(T a, T b) { return std::pair(a < b ? b : a, a < b); };
constexpr auto kMinimum = []<typename T>(T a, T b) { return std::pair(a >= b ? b : a, a >= b); };
constexpr auto kExcess = []<typename T>(T a, T b) {
  return std::pair(wrapped<T>(a < b ? 0 : int64_t{a} - b), a < b);
};
constexpr auto kSubtractLess = []<typename T>(T a, T b) {
  return std::pair(wrapped<T>(int64_t{a} - b), a < b);
};
constexpr auto kSubtractAtLeast = []<typename T>(T a, T b) {
  return std::pair(wrapped<T>(int64_t{a} - b), a >= b);
};
constexpr auto kMagnitude = []<typename T>(T, T b) {
  return std::pair(wrapped<T>(b > 0 ? int64_t{b} : -int64_t{b}), b > 0);
};
constexpr auto kNegative = []<typename T>(T, T b) { return std::pair(wrapped<T>(-int64_t{b}), b > 0); };
constexpr auto kComplement = []<typename T>(T, T b) { return std::pair(wrapped<T>(~b), b < T{}); };
constexpr auto kIsZero = []<typename T>(T, T b) { return std::pair(b, b == 0); };

constexpr auto kAddOrSubtract = [](auto a, auto b, bool flag) { return flag ? a - b : a + b; };
constexpr auto kSubtract = [](auto a, auto b, bool) { return a - b; };
constexpr auto kSelect = [](auto a, auto b, bool flag) { return flag ? b : a; };
constexpr auto kAnd = [](auto a, auto b, bool) { return a & b; };
constexpr auto kOr = [](auto a, auto b, bool) { return a | b; };

}  // namespace

void bind_lanes(const Mnemonic& name, MicroOp& op) {
  if (op.b.bytes != kVectorBytes || op.r.at != kAlwaysZero) return;
  op.sign = name.sign(kVaddSign);
  const int bits = name.bits();
  const bool is_float = name.has("bf16");
  const Handler maximum = is_float ? with_mask<kFloatMaximum, int16_t> : comparing<kMaximum>(bits);
  const Handler minimum = is_float ? with_mask<kFloatMinimum, int16_t> : comparing<kMinimum>(bits);
  op.run = handler_for(name.stem.substr(0, name.stem.find_first_of("0123456789")),
                       {{"vadd", combining<kAddOrSubtract>(bits)},
                        {"vaddsub", combining<kAddOrSubtract>(bits)},
                        {"vsub", combining<kSubtract>(bits)},
                        {"vsel", combining<kSelect>(bits)},
                        {"vband", under_mask<kAnd, uint32_t>},
                        {"vbor", under_mask<kOr, uint32_t>},
                        {"vmax_lt", maximum},
                        {"vlt", maximum},
                        {"vmin_ge", minimum},
                        {"vge", minimum},
                        {"vmaxdiff_lt", comparing<kExcess>(bits)},
                        {"vsub_lt", comparing<kSubtractLess>(bits)},
                        {"vsub_ge", comparing<kSubtractAtLeast>(bits)},
                        {"vabs_gtz", comparing<kMagnitude>(bits)},
                        {"vneg_gtz", comparing<kNegative>(bits)},
                        {"vbneg_ltz", comparing<kComplement>(bits)},
                        {"veqz", comparing<kIsZero>(bits)}});
}

}  // namespace tilewright::emulation
