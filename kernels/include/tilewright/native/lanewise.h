// The intrinsics that create, cut, combine and convert native vectors, and those of the mode registers.
//
// All are templates, so that only those in use cost compile time. Where aie:: has a function of the same
// name, ours takes a parameter pack: that makes it the less specialised, and a call that sees both picks the
// aie:: one.
#pragma once

#include "tilewright/aie/elementary.h"
#include "tilewright/aie/modes.h"
#include "tilewright/native/types.h"

namespace tilewright::native {

// Delays the use of a type until a function template is instantiated.
template <class T, unsigned N, class Unused>
using Later = std::conditional_t<std::is_void_v<Unused>, Native<T, N>, Unused>;

template <unsigned N, class T, class Acc>
TILEWRIGHT_INLINE Native<T, N> srs_to(const Acc& accumulator, int shift, bool is_signed = lanes::kSigned<T>,
                                      lanes::Modes modes = {}) {
  return unwrap(accumulator).template to_vector_sign<T>(is_signed, shift, modes);
}

template <class Tag, class V>
TILEWRIGHT_INLINE auto ups_to(const V& v, int shift = 0, bool is_signed = Unwrapped<V>::is_signed()) {
  aie::accum<Tag, Unwrapped<V>::size()> accumulator;
  if constexpr (Tag::kFloating) {
    accumulator.from_vector(unwrap(v));
  } else {
    accumulator.from_vector_sign(unwrap(v), is_signed, shift);
  }
  return accumulator.to_native();
}

template <class X>
TILEWRIGHT_INLINE auto float_lanes(const X& x) {
  static_assert(Unwrapped<X>::is_floating_point(), "this intrinsic takes floating-point lanes");
  return aie::vector<float, Unwrapped<X>::size()>::from_raw(lanes::widen(unwrap(x).raw()));
}

}  // namespace tilewright::native

namespace tilewright::intrinsics {

#define TILEWRIGHT_FORWARD(name, function)                         \
  template <native::Operand... X>                                  \
  TILEWRIGHT_INLINE auto name(const X&... operands) {              \
    return aie::function(native::unwrap(operands)...).to_native(); \
  }
TILEWRIGHT_FORWARD(add, add)
TILEWRIGHT_FORWARD(sub, sub)
TILEWRIGHT_FORWARD(neg, detail::negated)
TILEWRIGHT_FORWARD(abs, abs)
TILEWRIGHT_FORWARD(min, min)
TILEWRIGHT_FORWARD(max, max)
TILEWRIGHT_FORWARD(maxdiff, maxdiff)
TILEWRIGHT_FORWARD(band, bit_and)
TILEWRIGHT_FORWARD(bor, bit_or)
TILEWRIGHT_FORWARD(bxor, bit_xor)
TILEWRIGHT_FORWARD(bneg, bit_not)
TILEWRIGHT_FORWARD(concat, concat)
TILEWRIGHT_FORWARD(pack, pack)
TILEWRIGHT_FORWARD(unpack, unpack)
#undef TILEWRIGHT_FORWARD

#define TILEWRIGHT_WITH_SIGN(name)                                                 \
  template <native::Operand A, native::Operand B, aie::Elem Sign>                  \
  TILEWRIGHT_INLINE auto name(const A& a, const B& b, const Sign& is_signed) {     \
    return aie::name(native::unwrap(a), native::unwrap(b), is_signed).to_native(); \
  }
TILEWRIGHT_WITH_SIGN(min)
TILEWRIGHT_WITH_SIGN(max)
TILEWRIGHT_WITH_SIGN(maxdiff)
#undef TILEWRIGHT_WITH_SIGN

template <native::Operand V>
TILEWRIGHT_INLINE auto abs(const V& v, bool is_signed) {
  const auto magnitudes = native::Unwrapped<V>::from_stored(aie::abs(native::with_sign<true>(v)).stored());
  return (is_signed ? magnitudes : native::unwrap(v)).to_native();
}

template <native::Operand V, native::Operand Piece>
TILEWRIGHT_INLINE auto insert(const V& v, int slot, const Piece& piece) {
  return native::unwrap(v).insert(slot, native::unwrap(piece)).to_native();
}

template <native::Operand V>
TILEWRIGHT_INLINE auto extract_elem(const V& v, int lane) {
  return native::unwrap(v).get(lane);
}

// The result has the lane type, so the sign changes nothing.
template <native::Operand V>
TILEWRIGHT_INLINE auto extract_elem(const V& v, int lane, bool /*is_signed*/) {
  return extract_elem(v, lane);
}

template <native::Operand V, class... Sign>
TILEWRIGHT_INLINE auto ext_elem(const V& v, int lane, Sign... is_signed) {
  return extract_elem(v, lane, is_signed...);
}

template <native::Operand V>
TILEWRIGHT_INLINE auto broadcast_elem(const V& v, int lane) {
  return native::Unwrapped<V>::from_raw(lanes::to_lane(extract_elem(v, lane))).to_native();
}

template <native::Operand V>
TILEWRIGHT_INLINE auto upd_elem(const V& v, int lane, typename native::Unwrapped<V>::value_type value) {
  auto result = native::unwrap(v);
  result.set(value, lane);
  return result.to_native();
}

template <native::Operand V, aie::Elem Value>
TILEWRIGHT_INLINE auto insert(const V& v, int lane, Value value) {
  return upd_elem(v, lane, value);
}

template <native::Operand V>
TILEWRIGHT_INLINE auto unpack(const V& v, bool is_signed) {
  return native::unwrap(v).unpack_sign(is_signed).to_native();
}

template <native::Operand V>
TILEWRIGHT_INLINE auto pack(const V& v, bool is_signed) {
  return native::unwrap(v).pack_sign(is_signed).to_native();
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types
#define TILEWRIGHT_FILL(name, lanes, type, value)      \
  template <class Unused = void>                       \
  TILEWRIGHT_INLINE auto name {                        \
    using Result = native::Later<type, lanes, Unused>; \
    return Result(Result::Wrapped::from_raw(value));   \
  }
#define TILEWRIGHT_CREATE(count, type)                                   \
  TILEWRIGHT_FILL(broadcast_zero_to_v##count##type(), count, type, 0)    \
  template <class Unused = void>                                         \
  TILEWRIGHT_INLINE auto undef_v##count##type() {                        \
    return native::Later<type, count, Unused>();                         \
  }                                                                      \
  template <native::Operand V>                                           \
  TILEWRIGHT_INLINE auto extract_v##count##type(const V& v, int slot) {  \
    return native::unwrap(v).template extract<count>(slot).to_native();  \
  }                                                                      \
  template <native::Operand V>                                           \
  TILEWRIGHT_INLINE auto set_v##count##type(int slot, const V& piece) {  \
    return native::unwrap(piece).template grow<count>(slot).to_native(); \
  }
#define TILEWRIGHT_BROADCAST(count, type)                                              \
  TILEWRIGHT_FILL(broadcast_to_v##count##type(type x), count, type, lanes::to_lane(x)) \
  TILEWRIGHT_FILL(broadcast_one_to_v##count##type(), count, type, lanes::to_lane<type>(1))
#define TILEWRIGHT_SHORT_BROADCAST(suffix, type)                                                  \
  TILEWRIGHT_FILL(broadcast_##suffix(type x), lanes::kNativeLanes<type>, type, lanes::to_lane(x)) \
  TILEWRIGHT_FILL(broadcast_zero_##suffix(), lanes::kNativeLanes<type>, type, 0)                  \
  TILEWRIGHT_FILL(broadcast_one_##suffix(), lanes::kNativeLanes<type>, type, lanes::to_lane<type>(1))
TILEWRIGHT_NATIVE_TYPES(TILEWRIGHT_CREATE)
TILEWRIGHT_INTEGER_VECTORS(TILEWRIGHT_BROADCAST)
TILEWRIGHT_FLOAT_VECTORS(TILEWRIGHT_BROADCAST)
TILEWRIGHT_FILL(broadcast_to_v16accfloat(float x), 16, accfloat, x)
TILEWRIGHT_SHORT_BROADCAST(s8, int8)
TILEWRIGHT_SHORT_BROADCAST(s16, int16)
TILEWRIGHT_SHORT_BROADCAST(s32, int32)
TILEWRIGHT_SHORT_BROADCAST(u8, uint8)
TILEWRIGHT_SHORT_BROADCAST(u16, uint16)
TILEWRIGHT_SHORT_BROADCAST(u32, uint32)
TILEWRIGHT_SHORT_BROADCAST(bfloat16, bfloat16)
TILEWRIGHT_SHORT_BROADCAST(float, float)
#undef TILEWRIGHT_SHORT_BROADCAST
#undef TILEWRIGHT_BROADCAST
#undef TILEWRIGHT_CREATE
#undef TILEWRIGHT_FILL

#define TILEWRIGHT_UPS(count, tag)                                                   \
  template <native::Operand V, class... ShiftAndSign>                                \
  TILEWRIGHT_INLINE auto ups_to_v##count##tag(const V& v, ShiftAndSign... options) { \
    static_assert(native::Unwrapped<V>::size() == count);                            \
    return native::ups_to<tag>(v, options...);                                       \
  }                                                                                  \
  template <native::Operand V, class... ShiftAndSign>                                \
  TILEWRIGHT_INLINE auto to_v##count##tag(const V& v, ShiftAndSign... options) {     \
    return ups_to_v##count##tag(v, options...);                                      \
  }
TILEWRIGHT_ACCUMULATORS(TILEWRIGHT_UPS)
#undef TILEWRIGHT_UPS

template <native::Operand V>
TILEWRIGHT_INLINE auto ups(const V& v) {
  return native::ups_to<accfloat>(v);
}

template <native::Operand V, class... Sign>
TILEWRIGHT_INLINE auto sups(const V& v, int shift, Sign... is_signed) {
  return native::ups_to<acc32>(v, shift, is_signed...);
}

template <native::Operand V, class... Sign>
TILEWRIGHT_INLINE auto lups(const V& v, int shift, Sign... is_signed) {
  return native::ups_to<acc64>(v, shift, is_signed...);
}

// The `_conf` forms take the modes for one call.
#define TILEWRIGHT_SRS(name, count, ...)                                                                    \
  template <native::Operand Acc, class... Sign>                                                             \
  TILEWRIGHT_INLINE auto name(const Acc& accumulator, int shift, Sign... is_signed) {                       \
    return native::srs_to<count, __VA_ARGS__>(accumulator, shift, is_signed...);                            \
  }                                                                                                         \
  template <native::Operand Acc>                                                                            \
  TILEWRIGHT_INLINE auto name##_conf(const Acc& accumulator, int shift, int is_signed, unsigned saturation, \
                                     unsigned rounding) {                                                   \
    return native::srs_to<count, __VA_ARGS__>(accumulator, shift, is_signed, {rounding, saturation});       \
  }                                                                                                         \
  template <native::Operand Acc>                                                                            \
  TILEWRIGHT_INLINE auto name##_conf(const Acc& accumulator, int shift, unsigned saturation,                \
                                     unsigned rounding) {                                                   \
    return name##_conf(accumulator, shift, lanes::kSigned<__VA_ARGS__>, saturation, rounding);              \
  }
#define TILEWRIGHT_SIZED_SRS(count, type) \
  TILEWRIGHT_SRS(srs_to_v##count##type, count, type) TILEWRIGHT_SRS(to_v##count##type, count, type)
// The short names give a quarter or a half of the accumulator's lane width.
#define TILEWRIGHT_SHORT_SRS(name, divisor, sign)      \
  TILEWRIGHT_SRS(name, native::Unwrapped<Acc>::size(), \
                 lanes::Integer<native::Unwrapped<Acc>::type_bits() / divisor, sign>)
TILEWRIGHT_INTEGER_VECTORS(TILEWRIGHT_SIZED_SRS)
TILEWRIGHT_SHORT_SRS(ssrs, 4, true)
TILEWRIGHT_SHORT_SRS(ussrs, 4, false)
TILEWRIGHT_SHORT_SRS(lsrs, 2, true)
TILEWRIGHT_SHORT_SRS(ulsrs, 2, false)
#undef TILEWRIGHT_SHORT_SRS
#undef TILEWRIGHT_SIZED_SRS
#undef TILEWRIGHT_SRS
// NOLINTEND(bugprone-macro-parentheses)

#define TILEWRIGHT_NARROW(count)                                         \
  template <native::Operand Acc>                                         \
  TILEWRIGHT_INLINE auto to_v##count##bfloat16(const Acc& accumulator) { \
    return native::srs_to<count, bfloat16>(accumulator, 0);              \
  }
TILEWRIGHT_NARROW(16)
TILEWRIGHT_NARROW(32)
TILEWRIGHT_NARROW(64)
#undef TILEWRIGHT_NARROW

template <native::Operand Acc>
TILEWRIGHT_INLINE auto to_v64bfp16ebs8(const Acc& accumulator) {
  return native::unwrap(accumulator).template to_vector<bfp16ebs8>();
}

template <native::Operand Acc>
TILEWRIGHT_INLINE auto to_v64bfp16ebs16(const Acc& accumulator) {
  return native::unwrap(accumulator).template to_vector<bfp16ebs16>();
}

template <native::Operand V>
TILEWRIGHT_INLINE auto bfloat16_to_int(const V& v, int shift) {
  return aie::to_fixed<int32>(native::unwrap(v), shift).to_native();
}

// These warn at the kernel's line, so the functions inside need not.
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wuser-defined-warnings"
template <aie::detail::FloatingScalar... X>
TILEWRIGHT_INLINE auto inv(const X&... x)
    TILEWRIGHT_INEXACT_IF((aie::detail::kHardwareApproximation<X> || ...)) {
  return aie::inv(x...);
}

template <aie::detail::FloatingScalar... X>
TILEWRIGHT_INLINE auto invsqrt(const X&... x)
    TILEWRIGHT_INEXACT_IF((aie::detail::kHardwareApproximation<X> || ...)) {
  return aie::invsqrt(x...);
}

template <native::Operand... X>
TILEWRIGHT_INLINE auto exp2(const X&... x) TILEWRIGHT_INEXACT_IF(lanes::kAie2p) {
  return aie::exp2<bfloat16>(native::float_lanes(x)...).to_native();
}

template <native::Operand... X>
TILEWRIGHT_INLINE auto tanh(const X&... x) TILEWRIGHT_INEXACT_IF(lanes::kAie2p) {
  return aie::tanh<bfloat16>(native::float_lanes(x)...).to_native();
}
#pragma clang diagnostic pop

enum : unsigned {
  rnd_floor = 0,
  rnd_ceil = 1,
  rnd_sym_floor = 2,
  rnd_sym_ceil = 3,
  rnd_neg_inf = 8,
  rnd_pos_inf = 9,
  rnd_sym_zero = 10,
  rnd_sym_inf = 11,
  rnd_conv_even = 12,
  rnd_conv_odd = 13,
};

TILEWRIGHT_INLINE void set_rnd(unsigned mode) { lanes::core_rounding = mode; }
TILEWRIGHT_INLINE unsigned get_rnd() { return lanes::core_rounding; }
TILEWRIGHT_INLINE void set_satmode(unsigned mode) { lanes::core_saturation = mode; }
TILEWRIGHT_INLINE unsigned get_satmode() { return lanes::core_saturation; }
TILEWRIGHT_INLINE unsigned get_sat() { return get_satmode(); }
TILEWRIGHT_INLINE void set_sat() { set_satmode(lanes::kSaturate); }
TILEWRIGHT_INLINE void set_symsat() { set_satmode(lanes::kSymmetric); }
TILEWRIGHT_INLINE void clr_sat() { set_satmode(lanes::kWrap); }

}  // namespace tilewright::intrinsics

// The C library has these names too, and would hide ours from a call such as `::abs(v)`.
using tilewright::intrinsics::abs;
using tilewright::intrinsics::exp2;
using tilewright::intrinsics::tanh;
