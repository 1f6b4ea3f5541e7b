// Lane-by-lane arithmetic, logic, shifts, comparison and selection.
#pragma once

#include "tilewright/aie/accum.h"
#include "tilewright/aie/mask.h"

namespace aie {
namespace detail {

// The accumulator that a vector passes through when it is shifted or saturated.
template <class V>
using Widened = accum<
    std::conditional_t<V::is_complex(), cacc64, std::conditional_t<(V::type_bits() < 32), acc32, acc64>>,
    V::size()>;

// The result of integer arithmetic. 4-bit lanes are computed in bytes and packed, so they obey the saturation
// mode.
template <class V>
TILEWRIGHT_INLINE V integer_result(typename V::Raw lanes) {
  if constexpr (FourBit<ElementOf<V>>) {
    return vector<Lane<ElementOf<V>>, V::size()>::from_raw(lanes).pack();
  } else {
    return V::from_raw(lanes);
  }
}

// a + b or a - b, for a vector or accumulator type.
template <class V, bool Subtract>
TILEWRIGHT_INLINE V sum_of(typename V::Raw a, typename V::Raw b) {
  if constexpr (V::is_complex()) {
    using Parts = VectorOrAccum<Part<ElementOf<V>>, 2 * V::size()>;
    return V::from_stored(sum_of<Parts, Subtract>((typename Parts::Raw)a, (typename Parts::Raw)b).stored());
  } else if constexpr (V::is_integral()) {
    return integer_result<V>(Subtract ? a - b : a + b);
  } else if constexpr (Bfloat<ElementOf<V>>) {
    return V::from_raw(narrow(fused_sum<V::size()>(widen(a), Subtract ? -widen(b) : widen(b))));
  } else {
    return V::from_raw(fused_sum<V::size()>(a, Subtract ? -b : b));
  }
}

template <class A, class X>
TILEWRIGHT_INLINE typename A::Raw addend_of(const X& x) {
  if constexpr (Elem<X>) {
    using T = std::conditional_t<A::is_floating_point() && A::is_real() && !Bfloat<ElementOf<X>>, float,
                                 ElementOf<X>>;
    return A(broadcast<T, A::size()>(static_cast<T>(x))).raw();
  } else {
    return A(x).raw();
  }
}

template <class V>
TILEWRIGHT_INLINE auto bits_of(typename V::Raw lanes) {
  static_assert(V::is_real(), "complex lanes have no bitwise operations: use cast_to");
  return reinterpret<Integer<8 * sizeof(Lane<ElementOf<V>>), false>>(lanes);
}

template <class V, class Bits>
TILEWRIGHT_INLINE V from_bits(Bits bits) {
  return V::from_raw((typename V::Raw)bits);
}

template <class V>
inline constexpr Integer<V::type_bits(), false> kSignOf = 1u << (V::type_bits() - 1);

template <class V>
TILEWRIGHT_INLINE V negated(const V& v) {
  if constexpr (V::is_complex()) {
    return V::from_stored(negated(as_parts(v)).stored());
  } else if constexpr (V::is_floating_point()) {
    return from_bits<V>(bits_of<V>(v.raw()) ^ kSignOf<V>);
  } else {
    return integer_result<V>(-v.raw());
  }
}

// The API adds +0 to one operand of a floating-point comparison.
template <class V, class X>
TILEWRIGHT_INLINE typename V::Raw compared_lanes_of(const X& operand) {
  static_assert(V::is_real(), "complex numbers have no order");
  if constexpr (V::is_floating_point()) {
    return Ordered(lanes_of<V>(operand)).flushed();
  } else {
    return lanes_of<V>(operand);
  }
}

template <bool Signed, class V, class X>
TILEWRIGHT_INLINE auto with_sign(const X& operand) {
  static_assert(V::is_real(), "complex lanes are always signed");
  return V::from_raw(lanes_of<V>(operand)).template cast_to<Integer<V::type_bits(), Signed>>();
}

}  // namespace detail

// Opens a function of two vectors, or of a vector and a scalar, whose vector type is V.
#define TILEWRIGHT_BINARY                                                                             \
  template <class A, class B>                                                                         \
    requires detail::Operands<A, B>                                                                   \
  __attribute__((diagnose_if(                                                                         \
      !std::is_same_v<detail::ElementOf<A>, detail::ElementOf<B>>,                                    \
      "this does not compile for an NPU, where the scalar must have the vector's lane type: cast it", \
      "warning"))) TILEWRIGHT_INLINE

TILEWRIGHT_BINARY auto add(const A& a, const B& b) {
  using V = detail::Common<A, B>;
  return detail::sum_of<V, false>(detail::lanes_of<V>(a), detail::lanes_of<V>(b));
}

TILEWRIGHT_BINARY auto sub(const A& a, const B& b) {
  using V = detail::Common<A, B>;
  return detail::sum_of<V, true>(detail::lanes_of<V>(a), detail::lanes_of<V>(b));
}

template <Accum A, class B>
  requires Accum<B> || Vector<B> || Elem<B>
TILEWRIGHT_INLINE A add(const A& a, const B& b) {
  return detail::sum_of<A, false>(a.raw(), detail::addend_of<A>(b));
}

template <Accum A, class B>
  requires Accum<B> || Vector<B> || Elem<B>
TILEWRIGHT_INLINE A sub(const A& a, const B& b) {
  return detail::sum_of<A, true>(a.raw(), detail::addend_of<A>(b));
}

TILEWRIGHT_BINARY auto saturating_add(const A& a, const B& b) {
  using V = detail::Common<A, B>;
  const detail::Widened<V> wide(V::from_raw(detail::lanes_of<V>(a)));
  return aie::add(wide, V::from_raw(detail::lanes_of<V>(b))).template to_vector<detail::ElementOf<V>>();
}

TILEWRIGHT_BINARY auto saturating_sub(const A& a, const B& b) {
  using V = detail::Common<A, B>;
  const detail::Widened<V> wide(V::from_raw(detail::lanes_of<V>(a)));
  return aie::sub(wide, V::from_raw(detail::lanes_of<V>(b))).template to_vector<detail::ElementOf<V>>();
}

// Unlike the intrinsic, this leaves unsigned lanes as they are.
template <class X>
  requires Vector<X> || Accum<X>
TILEWRIGHT_INLINE auto neg(const X& x) {
  const detail::VectorOrAccum<detail::ElementOf<X>, X::size()>& plain = x;
  return X::is_signed() ? detail::negated(plain) : plain;
}

template <Vector X>
TILEWRIGHT_INLINE typename X::vector_type abs(const X& x) {
  static_assert(X::is_real(), "abs of complex lanes is not supported: use abs_square");
  if constexpr (X::is_floating_point()) {
    return detail::from_bits<typename X::vector_type>(detail::bits_of<X>(x.raw()) & (detail::kSignOf<X> - 1));
  } else {
    return detail::integer_result<typename X::vector_type>(x.raw() < 0 ? -x.raw() : x.raw());
  }
}

TILEWRIGHT_BINARY auto max(const A& a, const B& b) {
  using V = detail::Common<A, B>;
  static_assert(V::is_real(), "complex numbers have no order");
  const auto x = detail::lanes_of<V>(a), y = detail::lanes_of<V>(b);
  if constexpr (V::is_floating_point()) {
    return V::from_raw(detail::is_less<detail::ElementOf<V>>(x, y) ? y : x);
  } else {
    return V::from_raw(detail::greater(x, y));
  }
}

TILEWRIGHT_BINARY auto min(const A& a, const B& b) {
  using V = detail::Common<A, B>;
  static_assert(V::is_real(), "complex numbers have no order");
  const auto x = detail::lanes_of<V>(a), y = detail::lanes_of<V>(b);
  if constexpr (V::is_floating_point()) {
    return V::from_raw(detail::is_at_least<detail::ElementOf<V>>(x, y) ? y : x);
  } else {
    return V::from_raw(detail::lesser(x, y));
  }
}

TILEWRIGHT_BINARY auto maxdiff(const A& a, const B& b) { return aie::sub(aie::max(a, b), b); }

#define TILEWRIGHT_WITH_SIGN(name)                                                                        \
  TILEWRIGHT_BINARY auto name(const A& a, const B& b, bool is_signed) {                                   \
    using V = detail::Common<A, B>;                                                                       \
    return is_signed                                                                                      \
               ? V::from_stored(                                                                          \
                     aie::name(detail::with_sign<true, V>(a), detail::with_sign<true, V>(b)).stored())    \
               : V::from_stored(                                                                          \
                     aie::name(detail::with_sign<false, V>(a), detail::with_sign<false, V>(b)).stored()); \
  }
TILEWRIGHT_WITH_SIGN(max)
TILEWRIGHT_WITH_SIGN(min)
TILEWRIGHT_WITH_SIGN(maxdiff)
#undef TILEWRIGHT_WITH_SIGN

template <Vector V, class Low, class High>
TILEWRIGHT_INLINE auto clamp(const V& v, const Low& low, const High& high) {
  return aie::min(aie::max(v, low), high);
}

#define TILEWRIGHT_BITWISE(name, op)                                                \
  TILEWRIGHT_BINARY auto name(const A& a, const B& b) {                             \
    using V = detail::Common<A, B>;                                                 \
    return detail::from_bits<V>(detail::bits_of<V>(detail::lanes_of<V>(a))          \
                                    op detail::bits_of<V>(detail::lanes_of<V>(b))); \
  }
TILEWRIGHT_BITWISE(bit_and, &)
TILEWRIGHT_BITWISE(bit_or, |)
TILEWRIGHT_BITWISE(bit_xor, ^)
#undef TILEWRIGHT_BITWISE

template <Vector V>
TILEWRIGHT_INLINE auto bit_not(const V& v) {
  return detail::from_bits<typename V::vector_type>(~detail::bits_of<V>(v.raw()));
}

template <Vector V>
TILEWRIGHT_INLINE auto upshift(const V& v, unsigned shift) {
  return detail::Widened<V>(v, shift).template to_vector<detail::ElementOf<V>>();
}

// This rounds down, whatever the rounding mode.
template <Vector V>
TILEWRIGHT_INLINE auto downshift(const V& v, unsigned shift) {
  return detail::Widened<V>(v).template to_vector_sign<detail::ElementOf<V>>(V::is_signed(), shift,
                                                                             {.rounding = detail::kFloor});
}

template <Vector V>
TILEWRIGHT_INLINE auto logical_downshift(const V& v, unsigned shift) {
  using Unsigned = detail::Integer<detail::kBits<detail::Part<detail::ElementOf<V>>>, false>;
  return V::from_stored(aie::downshift(v.template cast_to<Unsigned>(), shift).stored());
}

TILEWRIGHT_BINARY auto lt(const A& a, const B& b) {
  using V = detail::Common<A, B>;
  return mask<V::size()>::from_condition(
      detail::is_less<detail::ElementOf<V>>(detail::compared_lanes_of<V>(a), detail::lanes_of<V>(b)));
}

TILEWRIGHT_BINARY auto ge(const A& a, const B& b) {
  using V = detail::Common<A, B>;
  return mask<V::size()>::from_condition(
      detail::is_at_least<detail::ElementOf<V>>(detail::compared_lanes_of<V>(a), detail::lanes_of<V>(b)));
}

TILEWRIGHT_BINARY auto eq(const A& a, const B& b) {
  using V = detail::Common<A, B>;
  const auto x = detail::lanes_of<V>(a), y = detail::lanes_of<V>(b);
  if constexpr (V::is_floating_point()) {
    using T = detail::ElementOf<V>;
    const auto same = [&]<int Which>() __attribute__((always_inline)) {
      return detail::widen(detail::parts_of<Which, T, V::size()>(x)) ==
             detail::widen(detail::parts_of<Which, T, V::size()>(y));
    };
    return mask<V::size()>::from_condition(same.template operator()<detail::kReal>() &
                                           same.template operator()<detail::kImaginary>());
  } else {
    return mask<V::size()>::from_condition(x == y);
  }
}

TILEWRIGHT_BINARY auto gt(const A& a, const B& b) { return aie::lt(b, a); }
TILEWRIGHT_BINARY auto le(const A& a, const B& b) { return aie::ge(b, a); }
TILEWRIGHT_BINARY auto neq(const A& a, const B& b) { return ~aie::eq(a, b); }
TILEWRIGHT_BINARY bool equal(const A& a, const B& b) { return aie::eq(a, b).full(); }
TILEWRIGHT_BINARY bool not_equal(const A& a, const B& b) { return !aie::equal(a, b); }

// A set bit picks the second operand.
template <class A, class B, unsigned N>
  requires(Vector<A> || Elem<A>) && (Vector<B> || Elem<B>)
TILEWRIGHT_INLINE auto select(const A& a, const B& b, const mask<N>& choice) {
  using V = vector<detail::ElementOf<std::conditional_t<Vector<B>, B, A>>, N>;
  return V::from_raw(choice.choose(detail::lanes_of<V>(a), detail::lanes_of<V>(b)));
}

// The greater or the lesser of each pair, and where that is the second.
template <Vector V>
TILEWRIGHT_INLINE auto max_cmp(const V& a, const typename V::vector_type& b) {
  return std::tuple(aie::max(a, b),
                    mask<V::size()>::from_condition(detail::is_less<detail::ElementOf<V>>(a.raw(), b.raw())));
}

template <Vector V>
TILEWRIGHT_INLINE auto min_cmp(const V& a, const typename V::vector_type& b) {
  return std::tuple(aie::min(a, b), mask<V::size()>::from_condition(
                                        detail::is_at_least<detail::ElementOf<V>>(a.raw(), b.raw())));
}

template <Elem X, Vector V>
TILEWRIGHT_INLINE bool contains(const X& value, const V& v) {
  return !aie::eq(value, v).empty();
}

#undef TILEWRIGHT_BINARY

namespace operators {

#define TILEWRIGHT_OPERATOR(op, name)                                                   \
  template <class A, class B>                                                           \
    requires detail::Operands<A, B> || (Accum<A> && (Accum<B> || Vector<B> || Elem<B>)) \
  TILEWRIGHT_INLINE auto operator op(const A& a, const B& b) {                          \
    return aie::name(a, b);                                                             \
  }
#define TILEWRIGHT_ASSIGNING_OPERATOR(op, name)             \
  TILEWRIGHT_OPERATOR(op, name)                             \
  template <class A, class B>                               \
    requires Vector<A> || Accum<A>                          \
  TILEWRIGHT_INLINE A& operator op##=(A & a, const B & b) { \
    return a = aie::name(a, b);                             \
  }
TILEWRIGHT_ASSIGNING_OPERATOR(+, add)
TILEWRIGHT_ASSIGNING_OPERATOR(-, sub)
TILEWRIGHT_ASSIGNING_OPERATOR(&, bit_and)
TILEWRIGHT_ASSIGNING_OPERATOR(|, bit_or)
TILEWRIGHT_ASSIGNING_OPERATOR(^, bit_xor)
TILEWRIGHT_ASSIGNING_OPERATOR(<<, upshift)
TILEWRIGHT_ASSIGNING_OPERATOR(>>, downshift)
TILEWRIGHT_OPERATOR(<, lt)
TILEWRIGHT_OPERATOR(<=, le)
TILEWRIGHT_OPERATOR(>, gt)
TILEWRIGHT_OPERATOR(>=, ge)
TILEWRIGHT_OPERATOR(==, eq)
TILEWRIGHT_OPERATOR(!=, neq)
#undef TILEWRIGHT_ASSIGNING_OPERATOR
#undef TILEWRIGHT_OPERATOR

template <class X>
  requires Vector<X> || Accum<X>
TILEWRIGHT_INLINE auto operator-(const X& x) {
  return aie::neg(x);
}

template <Vector V>
TILEWRIGHT_INLINE auto operator~(const V& v) {
  return aie::bit_not(v);
}

}  // namespace operators
}  // namespace aie
