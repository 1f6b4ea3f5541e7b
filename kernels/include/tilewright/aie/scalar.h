// The API's arithmetic on single bfloat16 and float values, which is mostly the language's own.
#pragma once

#include "tilewright/aie/factors.h"

namespace aie {
namespace detail {

template <class X>
concept FloatingScalar = Elem<X> && (Floating<ElementOf<X>> || std::is_same_v<X, double>);

// The type in which an operation on these scalars is done.
template <class... X>
using ScalarOf = std::conditional_t<(Bfloat<ElementOf<X>> && ...), bfloat16, float>;

}  // namespace detail

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and expressions
#define TILEWRIGHT_SCALAR_BINARY(name, ...)                      \
  template <detail::FloatingScalar A, detail::FloatingScalar B>  \
  TILEWRIGHT_INLINE auto name(const A& first, const B& second) { \
    using T = detail::ScalarOf<A, B>;                            \
    const T a = first, b = second;                               \
    return __VA_ARGS__;                                          \
  }
// NOLINTEND(bugprone-macro-parentheses)
TILEWRIGHT_SCALAR_BINARY(add, a + b)
TILEWRIGHT_SCALAR_BINARY(sub, a - b)
TILEWRIGHT_SCALAR_BINARY(mul, (a * b))
TILEWRIGHT_SCALAR_BINARY(lt, a < b)
TILEWRIGHT_SCALAR_BINARY(le, a <= b)
TILEWRIGHT_SCALAR_BINARY(gt, a > b)
TILEWRIGHT_SCALAR_BINARY(ge, a >= b)
TILEWRIGHT_SCALAR_BINARY(eq, a == b)
TILEWRIGHT_SCALAR_BINARY(neq, a != b)
// These two go through the vector unit, which has its own order for zeros and NaN.
TILEWRIGHT_SCALAR_BINARY(max, aie::max(broadcast<T, 8>(a), b)[0])
TILEWRIGHT_SCALAR_BINARY(min, aie::min(broadcast<T, 8>(a), b)[0])
#undef TILEWRIGHT_SCALAR_BINARY

TILEWRIGHT_INLINE float div(float a, float b) { return a / b; }

template <detail::FloatingScalar Sum, detail::FloatingScalar A, detail::FloatingScalar B>
TILEWRIGHT_INLINE auto mac(const Sum& sum, const A& a, const B& b) {
  return aie::add(sum, aie::mul(a, b));
}

template <detail::FloatingScalar Sum, detail::FloatingScalar A, detail::FloatingScalar B>
TILEWRIGHT_INLINE auto msc(const Sum& sum, const A& a, const B& b) {
  return aie::sub(sum, aie::mul(a, b));
}

template <Elem X>
TILEWRIGHT_INLINE detail::ElementOf<X> abs(const X& x) {
  return aie::abs(broadcast<detail::ElementOf<X>>(x))[0];
}

template <Elem X>
TILEWRIGHT_INLINE detail::ElementOf<X> neg(const X& x) {
  return aie::neg(broadcast<detail::ElementOf<X>>(x))[0];
}

template <Elem X>
TILEWRIGHT_INLINE detail::ElementOf<X> op_abs(const X& x) {
  return aie::abs(x);
}

template <detail::LaneType T>
constexpr T zero() {
  return T(0);
}

}  // namespace aie
