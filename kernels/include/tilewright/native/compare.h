// The intrinsics that compare native vectors, giving a bit for each lane, and those that take such bits.
// Where aie:: has the same name, ours takes a parameter pack, as in lanewise.h.
#pragma once

#include "tilewright/native/types.h"

namespace tilewright::native {

// The instructions alone, without what the API adds to them.
template <bool Less, class V>
TILEWRIGHT_INLINE auto compare(const V& a, const V& b) {
  using T = typename V::value_type;
  return aie::mask<V::size()>::from_condition(Less ? lanes::is_less<T>(a.raw(), b.raw())
                                                   : lanes::is_at_least<T>(a.raw(), b.raw()));
}

template <unsigned N>
TILEWRIGHT_INLINE std::conditional_t<(N > 32), unsigned long long, unsigned> to_bits(
    const aie::mask<N>& lanes) {
  static_assert(N <= 64, "comparison intrinsics take at most 64 lanes");
  return lanes.to_uint64();
}

template <class V>
TILEWRIGHT_INLINE Unwrapped<V> zeros_like(const V&) {
  return Unwrapped<V>::from_raw(0);
}

}  // namespace tilewright::native

namespace tilewright::intrinsics {

// A last argument says whether integer lanes are signed, whatever their type.
#define TILEWRIGHT_COMPARISON(name, lanes)                                                         \
  template <native::Operand... X>                                                                  \
  TILEWRIGHT_INLINE auto name(const X&... operands) {                                              \
    const auto [a, b] = std::pair(native::unwrap(operands)...);                                    \
    return native::to_bits(lanes);                                                                 \
  }                                                                                                \
  template <native::Operand A, native::Operand B>                                                  \
  TILEWRIGHT_INLINE auto name(const A& a, const B& b, bool is_signed) {                            \
    return is_signed ? intrinsics::name(native::with_sign<true>(a), native::with_sign<true>(b))    \
                     : intrinsics::name(native::with_sign<false>(a), native::with_sign<false>(b)); \
  }
TILEWRIGHT_COMPARISON(lt, native::compare<true>(a, b))
TILEWRIGHT_COMPARISON(gt, native::compare<true>(b, a))
TILEWRIGHT_COMPARISON(ge, native::compare<false>(a, b))
TILEWRIGHT_COMPARISON(le, native::compare<false>(b, a))
TILEWRIGHT_COMPARISON(eq, aie::eq(a, b))
TILEWRIGHT_COMPARISON(ne, aie::neq(a, b))
#undef TILEWRIGHT_COMPARISON

// A float is compared with -0, so that neither zero is negative.
template <native::Operand V, class... Sign>
TILEWRIGHT_INLINE auto ltz(const V& v, Sign... is_signed) {
  return intrinsics::lt(v, aie::neg(native::zeros_like(v)), is_signed...);
}

template <native::Operand V, class... Sign>
TILEWRIGHT_INLINE auto gtz(const V& v, Sign... is_signed) {
  return intrinsics::gt(v, native::zeros_like(v), is_signed...);
}

// Tests the bits, so -0 is not zero.
template <native::Operand V>
TILEWRIGHT_INLINE auto eqz(const V& v) {
  const auto bits = native::with_sign<false>(v);
  return native::to_bits(aie::eq(bits, native::zeros_like(bits)));
}

template <native::Operand A, native::Operand B>
TILEWRIGHT_INLINE auto sel(const A& a, const B& b, unsigned long long bits) {
  return aie::select(native::unwrap(a), native::unwrap(b),
                     aie::mask<native::Unwrapped<A>::size()>::from_uint64(bits))
      .to_native();
}

// These also give a comparison of their operands.
#define TILEWRIGHT_WITH_COMPARISON(name, comparison, result)                        \
  template <native::Operand A, native::Operand B, class Bits>                       \
  TILEWRIGHT_INLINE auto name(const A& a, const B& b, Bits& bits) {                 \
    bits = intrinsics::comparison(a, b);                                            \
    return result;                                                                  \
  }                                                                                 \
  template <native::Operand A, native::Operand B, class Bits>                       \
  TILEWRIGHT_INLINE auto name(const A& a, const B& b, bool is_signed, Bits& bits) { \
    bits = intrinsics::comparison(a, b, is_signed);                                 \
    return result;                                                                  \
  }
#define TILEWRIGHT_DIFFERENCE aie::sub(native::unwrap(a), native::unwrap(b)).to_native()
TILEWRIGHT_WITH_COMPARISON(max_lt, lt, sel(a, b, bits))
TILEWRIGHT_WITH_COMPARISON(min_ge, ge, sel(a, b, bits))
TILEWRIGHT_WITH_COMPARISON(sub_lt, lt, TILEWRIGHT_DIFFERENCE)
TILEWRIGHT_WITH_COMPARISON(sub_ge, ge, TILEWRIGHT_DIFFERENCE)
TILEWRIGHT_WITH_COMPARISON(maxdiff_lt, lt, sel(TILEWRIGHT_DIFFERENCE, native::zeros_like(a), bits))
#undef TILEWRIGHT_DIFFERENCE
#undef TILEWRIGHT_WITH_COMPARISON

}  // namespace tilewright::intrinsics
