// Widening and narrowing, between registers or on the way from and to memory.
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <string_view>
#include <type_traits>
#include <utility>

#include "kernels/include/tilewright/lanes/rules.h"
#include "simulator/machine/semantics.h"
#include "support/arithmetic.h"
#include "support/format.h"

namespace tilewright::emulation {
namespace {

using namespace lanes;

constexpr int kUpshiftStage = 3;
constexpr int kNarrowingStage = 4;
constexpr int kNarrowedStoreStage = 7;
constexpr int kUpshiftSaturationStage = 8;
constexpr int kUpshiftedLoadStage = 9;

template <typename T>
constexpr int kWidth = 8 * sizeof(T);

// A shift register has 6 bits, and its last four values mean -4 to -1.
int signed_shift(uint32_t bits) { return static_cast<int>(bits) - (bits >= 60 ? 64 : 0); }

unsigned rounding_of(const Pipeline& core, const MicroOp& op) {
  const unsigned mode = core.scalars[kRounding];
  if ((mode & kByParity) != 0 && (mode & (kNearest | kBySign)) != kNearest)
    fail_unknown(op, format("rounding mode {}", mode));
  return mode;
}

unsigned saturation_of(const Pipeline& core, const MicroOp& op) {
  if (core.scalars[kSaturation] == 2) fail_unknown(op, "saturation mode 2");
  return core.scalars[kSaturation];
}

// The range to which a narrower lane is held.
template <typename T>
std::pair<T, T> limits_of(int bits, bool is_signed, unsigned saturation) {
  const auto most = static_cast<T>((int64_t{1} << (bits - is_signed)) - 1);
  return {is_signed ? -most - (saturation != kSymmetric) : 0, most};
}

// x / 2^shift, rounded by the mode. The shift is below the width of T.
template <typename T, typename Unsigned>
[[gnu::always_inline]] inline T round_shift(T x, int shift, unsigned mode) {
  const T quotient = x >> shift;
  const Unsigned mask = (Unsigned{1} << shift) - 1;
  const T up = (x >> (kWidth<T> - 1) & mode_mask<T>(mode, kBySign)) ^
               (-(quotient & 1) & mode_mask<T>(mode, kByParity)) ^ mode_mask<T>(mode, kUp);
  return quotient +
         static_cast<T>(((static_cast<Unsigned>(x) & mask) + rounding_bias<Unsigned>(up, mask, mode)) >>
                        shift);
}

template <typename To, typename From, size_t kCount>
void shift_round_saturate(Pipeline& core, const MicroOp& op, std::byte* to) {
  const int shift = signed_shift(core.value(op.s));
  const unsigned mode = rounding_of(core, op);
  const unsigned saturation = saturation_of(core, op);
  const auto [least, most] = limits_of<From>(kWidth<To>, core.value(op.sign) != 0, saturation);
  auto wide = lanes_at<From, kCount>(core.vector(op.a));
  if (shift < 0) {
    // Whatever the clamp changes saturates anyway, and afterwards the shift cannot overflow.
    constexpr From kLimit = From{1} << kWidth<To>;
    for (From& x : wide) x = (saturation == kWrap ? x : std::clamp<From>(x, -kLimit, kLimit)) << -shift;
  } else if (shift >= kWidth<From>) {
    for (From& x : wide) x = static_cast<From>(round_shift<int64_t, uint64_t>(x, shift, mode));
  } else if (mode == kFloor) {
    for (From& x : wide) x >>= shift;
  } else {
    for (From& x : wide) x = round_shift<From, std::make_unsigned_t<From>>(x, shift, mode);
  }
  if (saturation != kWrap) {
    for (From& x : wide) x = std::min(std::max(x, least), most);
  }
  std::array<To, kCount> narrow;
  for (size_t i = 0; i < kCount; ++i) narrow[i] = static_cast<To>(wide[i]);
  put(to, narrow);
}

template <int kToBits>
void pack(Pipeline& core, const MicroOp& op, std::byte* to) {
  using From = std::conditional_t<kToBits == 4, uint8_t, uint16_t>;
  const bool is_signed = core.value(op.sign) != 0;
  const unsigned saturation = saturation_of(core, op);
  const auto [least, most] = limits_of<int>(kToBits, is_signed, saturation);
  auto wide = lanes_at<From, kVectorBytes / sizeof(From)>(core.vector(op.a));
  if (saturation != kWrap) {
    for (From& x : wide)
      x = std::min(std::max(is_signed ? int{std::make_signed_t<From>(x)} : int{x}, least), most);
  }
  for (int i = 0; i < kHalfVectorBytes; ++i) {
    if constexpr (kToBits == 4) {
      to[i] = static_cast<std::byte>((wide[2 * i] & 0xF) | wide[2 * i + 1] << 4);
    } else {
      to[i] = static_cast<std::byte>(wide[i]);
    }
  }
}

// The magnitude is rounded, so the modes that ignore the sign are the ones that depend on it here.
void to_bfloat(Pipeline& core, const MicroOp& op, std::byte* to) {
  const unsigned mode = rounding_of(core, op);
  const auto floats = lanes_at<uint32_t, 16>(core.vector(op.a));
  std::array<uint16_t, 16> narrow;
  for (size_t i = 0; i < floats.size(); ++i) {
    const uint32_t bits = floats[i];
    const uint32_t up = (-(bits >> 31) & ~mode_mask<uint32_t>(mode, kBySign | kByParity)) ^
                        (-(bits >> 16 & 1) & mode_mask<uint32_t>(mode, kByParity)) ^
                        mode_mask<uint32_t>(mode, kUp);
    const uint32_t nan = (bits & 0x7F0000) == 0 ? bits | 0x10000 : bits;
    narrow[i] =
        ((bits & ~kSignBit) > kExponentBits ? nan : bits + rounding_bias<uint32_t>(up, 0xFFFF, mode)) >> 16;
  }
  put(to, narrow);
}

void to_integer(Pipeline& core, const MicroOp& op, std::byte* to) {
  const int shift = static_cast<int32_t>(core.value(op.s) << 26) >> 26;
  for (const uint16_t bits : lanes_at<uint16_t, 16>(core.vector(op.a))) {
    const auto value = std::bit_cast<float>(uint32_t{bits} << 16);
    const double scaled =
        std::isnan(value) ? std::copysign(0x1p32, value) : std::floor(std::ldexp(double{value}, shift));
    put(std::exchange(to, to + kWordBytes),
        static_cast<int32_t>(std::clamp<double>(scaled, INT32_MIN, INT32_MAX)));
  }
}

template <auto kNarrow, int kStage>
void narrow_to_register(Pipeline& core, const MicroOp& op) {
  kNarrow(core, op, core.result(op.d, kStage));
}

template <auto kNarrow, int kStage>
void narrow_to_memory(Pipeline& core, const MicroOp& op) {
  kNarrow(core, op, core.result(core.store_to(op, kHalfVectorBytes), kHalfVectorBytes, kStage));
}

template <auto kNarrow, int kRegisterStage, int kStoreStage>
Handler narrowing(const MicroOp& op) {
  return op.d.bytes > 0 ? narrow_to_register<kNarrow, kRegisterStage>
                        : narrow_to_memory<kNarrow, kStoreStage>;
}

template <typename To, typename From, size_t kCount>
Handler shifting_down(const MicroOp& op) {
  return narrowing<shift_round_saturate<To, From, kCount>, kNarrowingStage, kNarrowedStoreStage>(op);
}

Handler srs(int to, int from, const MicroOp& op) {
  const bool is_whole = op.a.bytes == kAccumulatorBytes;
  if (to == 8) return shifting_down<int8_t, int32_t, 32>(op);
  if (from == 32)
    return is_whole ? shifting_down<int16_t, int32_t, 32>(op) : shifting_down<int16_t, int32_t, 16>(op);
  if (to == 16) return shifting_down<int16_t, int64_t, 16>(op);
  return is_whole ? shifting_down<int32_t, int64_t, 16>(op) : shifting_down<int32_t, int64_t, 8>(op);
}

template <typename To, typename From, size_t kCount>
[[gnu::always_inline]] inline std::array<To, kCount> extended(const std::byte* from, bool is_signed) {
  const auto narrow = lanes_at<From, kCount>(from);
  const To kept = is_signed ? To{-1} : To{std::numeric_limits<std::make_unsigned_t<From>>::max()};
  std::array<To, kCount> wide;
  for (size_t i = 0; i < kCount; ++i) wide[i] = To{narrow[i]} & kept;
  return wide;
}

template <typename To, typename From, size_t kCount>
void upshift(const Pipeline& core, const MicroOp& op, const std::byte* from, uint32_t shift, bool is_signed,
             std::byte* to) {
  auto wide = extended<To, From, kCount>(from, is_signed);
  if (shift < kWidth<To> - kWidth<From>) {
    for (To& x : wide) x <<= shift;
  } else {
    const bool wraps = saturation_of(core, op) == kWrap;
    for (To& x : wide) {
      const To shifted = shift < kWidth<To> ? x << shift : 0;
      const bool fits = shifted >> std::min<uint32_t>(shift, kWidth<To> - 1) == x;
      x = wraps || fits ? shifted : x >> (kWidth<To> - 1) ^ std::numeric_limits<To>::max();
    }
  }
  put(to, wide);
}

// Reads memory, and has `kFinish` go on with those bytes at the stage of a load.
template <LateStep::Action kFinish>
void load_then(Pipeline& core, const MicroOp& op) {
  const auto read = [](Pipeline& core, const LateStep& step) {
    std::memcpy(core.later(*step.op, kFinish, kLoadStage, kMemoryStage).data.data(), step.memory,
                kHalfVectorBytes);
  };
  core.later(op, read, kMemoryStage).memory = core.load_from(op, kHalfVectorBytes);
}

template <typename To, typename From, size_t kCount>
struct Upshifts {
  static void of_register(Pipeline& core, const MicroOp& op) {
    upshift<To, From, kCount>(core, op, core.vector(op.a), core.value(op.s), core.value(op.sign) != 0,
                              core.result(op.d, kUpshiftStage));
  }
  // A load takes its shift and its sign one stage before the mode of saturation.
  static void take_shift(Pipeline& core, const LateStep& step) {
    LateStep& last = core.later(*step.op, finish, kUpshiftSaturationStage, kLoadStage);
    last.word = core.value(step.op->s) << 1 | core.value(step.op->sign);
    std::memcpy(last.data.data(), step.data.data(), kHalfVectorBytes);
  }
  static void finish(Pipeline& core, const LateStep& step) {
    upshift<To, From, kCount>(core, *step.op, step.data.data(), step.word >> 1, (step.word & 1) != 0,
                              core.result(step.op->d, kUpshiftedLoadStage, kUpshiftSaturationStage));
  }
  static Handler handler(const MicroOp& op) { return op.a.bytes > 0 ? of_register : load_then<take_shift>; }
};

Handler ups(int to, int from, const MicroOp& op) {
  const bool is_whole = op.d.bytes == kAccumulatorBytes;
  if (from == 8) return Upshifts<int32_t, int8_t, 32>::handler(op);
  if (to == 32)
    return is_whole ? Upshifts<int32_t, int16_t, 32>::handler(op)
                    : Upshifts<int32_t, int16_t, 16>::handler(op);
  if (from == 16) return Upshifts<int64_t, int16_t, 16>::handler(op);
  return is_whole ? Upshifts<int64_t, int32_t, 16>::handler(op) : Upshifts<int64_t, int32_t, 8>::handler(op);
}

// From memory, or from a register that it reads as late as a load would have its bytes.
template <int kFromBits>
void unpack(Pipeline& core, const LateStep& step) {
  const MicroOp& op = *step.op;
  const std::byte* const from = op.a.bytes > 0 ? core.vector(op.a) : step.data.data();
  const bool is_signed = core.value(op.sign) != 0;
  std::byte* const to = core.result(op.d, kLoadStage, kLoadStage);
  if constexpr (kFromBits == 8) {
    put(to, extended<int16_t, int8_t, kHalfVectorBytes>(from, is_signed));
  } else {
    const int sign = is_signed ? 8 : 0;
    for (int i = 0; i < kVectorBytes; ++i)
      to[i] = static_cast<std::byte>(((static_cast<int>(from[i / 2]) >> (i % 2 * 4) & 0xF) ^ sign) - sign);
  }
}

template <int kFromBits>
Handler unpacking(const MicroOp& op) {
  if (op.a.bytes == 0) return load_then<unpack<kFromBits>>;
  return [](Pipeline& core, const MicroOp& op) { core.later(op, unpack<kFromBits>, kLoadStage); };
}

void widen_bfloats(const std::byte* from, std::byte* to) {
  auto wide = extended<int32_t, int16_t, 16>(from, false);
  for (int32_t& x : wide) x <<= 16;
  put(to, wide);
}

void bfloats_of_register(Pipeline& core, const MicroOp& op) {
  std::array<std::byte, kHalfVectorBytes> spare;
  widen_bfloats(core.forwarded(op.a, Bypass::Move, spare.data()), core.result(op.d, kMoveStage));
}

void bfloats_of_memory(Pipeline& core, const LateStep& step) {
  widen_bfloats(step.data.data(), core.result(step.op->d, kLoadStage, kLoadStage));
}

}  // namespace

// The last two suffixes are the types of the result and of the source.
void bind_conversion(const Mnemonic& name, MicroOp& op) {
  if (name.suffixes.size() < 2) return;
  const std::string_view kind = name.suffixes.size() == 3 ? name.suffixes.front() : name.stem.substr(1);
  const int to = name.bits(1);
  const int from = name.bits();
  if (kind == "srs" || kind == "srsm") {
    op.sign = name.sign(kSrsSign, 1);
    op.run = srs(to, from, op);
  } else if (kind == "ups") {
    op.sign = name.sign(kUpsSign);
    op.run = ups(to, from, op);
  } else if (kind == "pack") {
    op.sign = name.sign(kPackSign);
    op.run = to == 4 ? narrowing<pack<4>, kMoveStage, kMemoryStage>(op)
                     : narrowing<pack<8>, kMoveStage, kMemoryStage>(op);
  } else if (kind == "unpack") {
    op.sign = name.sign(kUnpackSign);
    op.run = from == 4 ? unpacking<4>(op) : unpacking<8>(op);
  } else if (kind == "floor") {
    op.run = narrow_to_register<to_integer, kMoveStage>;
  } else if (kind == "conv" && to < from) {
    op.run = narrowing<to_bfloat, kMoveStage, kNarrowedStoreStage>(op);
  } else if (kind == "conv") {
    op.run = op.a.bytes > 0 ? bfloats_of_register : load_then<bfloats_of_memory>;
  }
}

}  // namespace tilewright::emulation
