// The scalar types and accumulator tags that the device compilers predefine, and their traits.
#pragma once

#include <cstdint>
#include <limits>
#include <type_traits>

#include "tilewright/operations.h"

// Kernels must compile to straight vector code, and a debugger or sanitizer should blame the kernel's line.
#define TILEWRIGHT_INLINE __attribute__((always_inline, nodebug)) inline

// Makes any use of a declaration an error that says why.
#define TILEWRIGHT_UNSUPPORTED(why) __attribute__((unavailable("not supported by Tilewright: " why)))

// These mark what the device's compiler refuses, although the simulator could run it. They are warnings that
// fail a build, so a bundle that is stored already still loads.
#define TILEWRIGHT_DEVICE_LACKS(why) __attribute__((deprecated("not supported on this device: " why)))
#define TILEWRIGHT_DEVICE_LACKS_IF(condition, why) \
  __attribute__((diagnose_if(condition, "not supported on this device: " why, "warning")))
#if TILEWRIGHT_AIE_ARCH == 20
#define TILEWRIGHT_AIE2_ONLY
#define TILEWRIGHT_AIE2P_ONLY TILEWRIGHT_DEVICE_LACKS("it needs AIE2P (npu2)")
#else
#define TILEWRIGHT_AIE2_ONLY TILEWRIGHT_DEVICE_LACKS("it needs AIE2 (npu1)")
#define TILEWRIGHT_AIE2P_ONLY
#endif

// Declares a function with which a class or a body can say so: static_assert(name<condition>()).
#define TILEWRIGHT_DEVICE_RULE(name, why)                         \
  template <bool Holds>                                           \
  constexpr bool name() TILEWRIGHT_DEVICE_LACKS_IF(!Holds, why) { \
    return true;                                                  \
  }

namespace tilewright {

// A 4-bit integer. Alone it fills a byte, so pointers to it step in bytes.
template <bool Signed>
class Nibble {
 public:
  Nibble() = default;
  constexpr Nibble(int value) : bits_(value & 15) {}
  // A reference to a lane converts both to this and to int, which would make a cast ambiguous.
  template <class Reference>
    requires std::is_same_v<typename Reference::referenced_type, Nibble>
  constexpr explicit Nibble(const Reference& lane) : Nibble(lane.get()) {}
  constexpr operator int() const { return Signed ? ((bits_ & 15) ^ 8) - 8 : bits_ & 15; }

 private:
  std::uint8_t bits_;
};

template <unsigned Bits, bool Floating = false>
struct AccumulatorTag {
  static constexpr unsigned kBits = Bits;
  static constexpr bool kFloating = Floating;
};

}  // namespace tilewright

using int8 = std::int8_t;
using uint8 = std::uint8_t;
using int16 = std::int16_t;
using uint16 = std::uint16_t;
using int32 = std::int32_t;
using uint32 = std::uint32_t;
using int4 = tilewright::Nibble<true>;
using uint4 = tilewright::Nibble<false>;
using int4_t = int4;
using uint4_t = uint4;
using bfloat16 = __bf16;

struct accauto : tilewright::AccumulatorTag<0> {};
struct acc16 : tilewright::AccumulatorTag<32> {};
struct acc24 : tilewright::AccumulatorTag<32> {};
struct acc32 : tilewright::AccumulatorTag<32> {};
struct acc40 : tilewright::AccumulatorTag<64> {};
struct acc48 : tilewright::AccumulatorTag<64> {};
struct acc56 : tilewright::AccumulatorTag<64> {};
struct acc64 : tilewright::AccumulatorTag<64> {};
struct accfloat : tilewright::AccumulatorTag<32, true> {};

template <>
// NOLINTNEXTLINE(bugprone-std-namespace-modification): the library has none for this built-in type
struct std::numeric_limits<bfloat16> : std::numeric_limits<float> {
  static constexpr bool is_iec559 = false;
  static constexpr int digits = 8;
  static constexpr int digits10 = 2;
  static constexpr int max_digits10 = 4;
  static constexpr bfloat16 min() noexcept { return from_bits(0x0080); }
  static constexpr bfloat16 max() noexcept { return from_bits(0x7F7F); }
  static constexpr bfloat16 lowest() noexcept { return from_bits(0xFF7F); }
  static constexpr bfloat16 epsilon() noexcept { return from_bits(0x3C00); }
  static constexpr bfloat16 round_error() noexcept { return from_bits(0x3F00); }
  static constexpr bfloat16 infinity() noexcept { return from_bits(0x7F80); }
  static constexpr bfloat16 quiet_NaN() noexcept { return from_bits(0x7FC0); }
  static constexpr bfloat16 signaling_NaN() noexcept { return from_bits(0x7FA0); }
  static constexpr bfloat16 denorm_min() noexcept { return from_bits(0x0001); }

 private:
  static constexpr bfloat16 from_bits(uint16 bits) { return __builtin_bit_cast(bfloat16, bits); }
};

namespace tilewright::lanes {

inline constexpr bool kAie2p = TILEWRIGHT_AIE_ARCH == 21;

template <class T>
concept FourBit = std::is_same_v<T, int4> || std::is_same_v<T, uint4>;
template <class T>
concept Bfloat = std::is_same_v<T, bfloat16>;
template <class T>
concept Floating = Bfloat<T> || std::is_same_v<T, float>;
template <class T>
concept Tag = requires { T::kFloating; };
template <class T>
concept Element = FourBit<T> || Floating<T> || (std::is_integral_v<T> && sizeof(T) <= 4);

template <class T>
inline constexpr unsigned kBits = FourBit<T> ? 4 : 8 * sizeof(T);
template <Tag T>
inline constexpr unsigned kBits<T> = T::kBits;

template <class T>
inline constexpr bool kSigned = !std::is_unsigned_v<T> && !std::is_same_v<T, uint4>;

// How many lanes fill a 512-bit register.
template <class T>
inline constexpr unsigned kNativeLanes = 512 / kBits<T>;

template <unsigned Bits, bool Signed>
struct IntegerOf;
#define TILEWRIGHT_INTEGER(bits)                                            \
  template <bool Signed>                                                    \
  struct IntegerOf<bits, Signed> {                                          \
    using type = std::conditional_t<Signed, int##bits##_t, uint##bits##_t>; \
  };
TILEWRIGHT_INTEGER(4)
TILEWRIGHT_INTEGER(8)
TILEWRIGHT_INTEGER(16)
TILEWRIGHT_INTEGER(32)
TILEWRIGHT_INTEGER(64)
#undef TILEWRIGHT_INTEGER

template <unsigned Bits, bool Signed>
using Integer = typename IntegerOf<Bits, Signed>::type;

}  // namespace tilewright::lanes
