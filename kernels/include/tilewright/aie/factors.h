// The operand wrappers, op_*, and how wrapped and complex factors come down to products of real lanes.
#pragma once

#include "tilewright/aie/elementwise.h"

namespace aie {
namespace detail {

// These three cannot be evaluated before the product: the result may not fit the lane type.
template <class X>
struct SignChoice {
  using operand_type = X;
  X operand;
  bool is_signed;

  template <bool Signed>
  TILEWRIGHT_INLINE auto as() const {
    using T = Integer<kBits<ElementOf<X>>, Signed>;
    if constexpr (Elem<X>) {
      return static_cast<T>(static_cast<ElementOf<X>>(operand));
    } else {
      return operand.template cast_to<T>();
    }
  }
};

template <class X>
struct Negation {
  using operand_type = X;
  X operand;
  bool negates;
};

template <class X>
struct Conjugate {
  using operand_type = X;
  X operand;
  bool conjugates = true;
};

// An accumulator that says whether products are added to it or subtracted, whatever the function's name.
template <class Acc, bool Subtract>
struct Directed : Acc {
  static constexpr bool kSubtracts = Subtract;
};

template <class Acc, bool Otherwise = false>
inline constexpr bool kSubtracts = Otherwise;
template <class Acc, bool Subtract, bool Otherwise>
inline constexpr bool kSubtracts<Directed<Acc, Subtract>, Otherwise> = Subtract;

template <class X>
concept Wrapper = requires { typename X::operand_type; };

template <class X>
struct PlainOf {
  using type = X;
};
template <Wrapper X>
struct PlainOf<X> : PlainOf<typename X::operand_type> {};

// An operand without its wrappers.
template <class X>
using Plain = typename PlainOf<X>::type;

template <class X>
concept VectorFactor = Vector<Plain<X>>;

template <class X>
using PlainElement = ElementOf<Plain<X>>;

// The lane type of a factor. An integer scalar keeps its own; beside a float vector, a real scalar takes the
// vector's.
template <class X, class Other>
using FactorOf = std::conditional_t<Elem<X> && !Complex<ElementOf<X>> && Floating<Part<ElementOf<Other>>>,
                                    Part<ElementOf<Other>>, ElementOf<X>>;

template <class A, class B, class Wanted = accauto>
struct ProductTagOf {
  using X = Part<A>;
  using Y = Part<B>;
  static constexpr bool kComplex = Complex<A> || Complex<B>;
  static constexpr unsigned kNarrow = kBits<X> < kBits<Y> ? kBits<X> : kBits<Y>;
  static constexpr unsigned kWide = kBits<X> + kBits<Y> - kNarrow;
  static_assert(Floating<X> || Floating<Y> ? std::is_same_v<X, Y>
                                           : (kWide < 32 && !kComplex) || kNarrow >= 16,
                "the device cannot multiply these lane types: convert one factor first");
  using Least = std::conditional_t<
      kComplex, std::conditional_t<Floating<X>, caccfloat, cacc64>,
      std::conditional_t<Floating<X>, accfloat, std::conditional_t<(kWide < 32), acc32, acc64>>>;
  using type = std::conditional_t<Floating<X> || (Wanted::kBits < Least::kBits), Least, Wanted>;
};

// The accumulator tag for products of A and B: the one wanted, if it is wide enough.
template <class A, class B, class Wanted = accauto>
using ProductTag = typename ProductTagOf<A, B, Wanted>::type;

template <class T>
constexpr Emulation emulation_for() {
  if constexpr (std::is_same_v<Part<T>, float>) {
    return Options<Part<T>>::kEmulation;
  } else {
    return {};
  }
}

// The real or the imaginary lanes of a vector, or of a scalar of type T spread over N lanes.
template <int Which, class T, unsigned N, class X>
TILEWRIGHT_INLINE auto factor_lanes(const X& x) {
  if constexpr (Wrapper<X>) {
    return factor_lanes<Which, T, N>(x.operand);
  } else if constexpr (Vector<X>) {
    return parts_of<Which, T, X::size()>(x.raw());
  } else {
    return parts_of<Which, T, N>(to_lane(static_cast<T>(static_cast<ElementOf<X>>(x))));
  }
}

template <class X>
TILEWRIGHT_INLINE bool is_conjugated(const X& x) {
  if constexpr (Wrapper<X>) {
    static_assert(!Wrapper<typename X::operand_type>, "op_conj of another wrapper is not supported");
    return x.conjugates;
  } else {
    return false;
  }
}

// Adds or subtracts the products of two factors. `Real::add(sums, a, b, subtract)` does so for raw real
// lanes, and decides which lanes meet.
template <class Real, class Acc, class A, class B>
TILEWRIGHT_INLINE Acc add_products(const Acc& sums, const A& a, const B& b, bool subtract, const Real& real) {
  using X = FactorOf<Plain<A>, Plain<B>>;
  using Y = FactorOf<Plain<B>, Plain<A>>;
  using Tag = ElementOf<Acc>;
  constexpr unsigned N = Acc::size();
  if constexpr (requires { a.negates; }) {
    return add_products(sums, a.operand, b, subtract != a.negates, real);
  } else if constexpr (requires { b.negates; }) {
    return add_products(sums, a, b.operand, subtract != b.negates, real);
  } else if constexpr (requires { a.template as<true>(); }) {
    return a.is_signed ? add_products(sums, a.template as<true>(), b, subtract, real)
                       : add_products(sums, a.template as<false>(), b, subtract, real);
  } else if constexpr (requires { b.template as<true>(); }) {
    return b.is_signed ? add_products(sums, a, b.template as<true>(), subtract, real)
                       : add_products(sums, a, b.template as<false>(), subtract, real);
  } else {
    using Natural = ProductTag<X, Y>;
    static_assert(Natural::kFloating == Tag::kFloating && Complex<Natural> == Complex<Tag>,
                  "the accumulator does not suit these factors");
    const auto a_re = factor_lanes<kReal, X, N>(a);
    const auto b_re = factor_lanes<kReal, Y, N>(b);
    auto re = real.add(parts_of<kReal, Tag, N>(sums.raw()), a_re, b_re, subtract);
    if constexpr (!Complex<Tag>) {
      return Acc::from_raw(re);
    } else {
      const auto a_im = factor_lanes<kImaginary, X, N>(a);
      const auto b_im = factor_lanes<kImaginary, Y, N>(b);
      auto im = parts_of<kImaginary, Tag, N>(sums.raw());
      if constexpr (Complex<X> && Complex<Y>) {
        re = real.add(re, a_im, b_im, subtract != (is_conjugated(a) == is_conjugated(b)));
      }
      if constexpr (Complex<Y>) {
        im = real.add(im, a_re, b_im, subtract != is_conjugated(b));
      }
      if constexpr (Complex<X>) {
        im = real.add(im, a_im, b_re, subtract != is_conjugated(a));
      }
      return Acc::from_stored(interleaved(re, im));
    }
  }
}

// For add_products: sums of Points products along two walks. T is a factor's lane type.
template <int Points, Walk PathA, Walk PathB, bool Fused, class T>
struct WalkedProducts {
  // Where the walks start.
  unsigned a_first = 0, b_first = 0;

  template <class Sums, class A, class B>
  TILEWRIGHT_INLINE Sums add(Sums sums, A a, B b, bool subtract) const {
    if constexpr (Floating<Part<T>>) {
      using Bits = Integer<kBits<Part<T>>, false>;
      return dots(sums, (A)(reinterpret<Bits>(a) ^ Bits(Bits(subtract) << (kBits<Bits> - 1))), b);
    } else {
      sums = dots(subtract ? -sums : sums, a, b);
      return subtract ? -sums : sums;
    }
  }

 private:
  template <class Sums, class A, class B>
  TILEWRIGHT_INLINE Sums dots(Sums sums, A a, B b) const {
    return add_dots<Points, PathA, PathB, Fused, emulation_for<T>()>(sums, rotate_down(a, a_first),
                                                                     rotate_down(b, b_first));
  }
};

}  // namespace detail

template <class X>
TILEWRIGHT_INLINE X op_none(const X& x) {
  return x;
}

template <Accum A>
TILEWRIGHT_INLINE detail::Directed<A, false> op_add(const A& accumulator) {
  return {accumulator};
}

template <Accum A>
TILEWRIGHT_INLINE detail::Directed<A, true> op_sub(const A& accumulator) {
  return {accumulator};
}

template <Accum A>
TILEWRIGHT_INLINE A op_zero(const A& accumulator, bool as_zero) {
  return as_zero ? A::from_raw(0) : accumulator;
}

template <class X>
TILEWRIGHT_INLINE auto op_neg(const X& x, bool negate) {
  if constexpr (Accum<X>) {
    return negate ? aie::neg(x) : x;
  } else {
    return detail::Negation<X>{x, negate};
  }
}

template <class X>
TILEWRIGHT_INLINE detail::SignChoice<X> op_sign(const X& x, bool is_signed) {
  static_assert(!detail::Wrapper<X>, "op_sign of another wrapper is not supported: put op_sign inside");
  static_assert(!detail::Floating<detail::ElementOf<X>> && !detail::Complex<detail::ElementOf<X>>,
                "op_sign takes real integers");
  return {x, is_signed};
}

template <class X>
  requires detail::Complex<detail::ElementOf<X>>
TILEWRIGHT_INLINE detail::Conjugate<X> op_conj(const X& x) {
  return {x};
}

template <Vector V>
TILEWRIGHT_INLINE auto op_abs(const V& v) {
  return aie::abs(v);
}

template <class A, class B>
  requires detail::Operands<A, B>
TILEWRIGHT_INLINE auto op_min(const A& a, const B& b) {
  return aie::min(a, b);
}

template <class A, class B>
  requires detail::Operands<A, B>
TILEWRIGHT_INLINE auto op_max(const A& a, const B& b) {
  return aie::max(a, b);
}

// The conversions that take a sign at run time.

template <class V>
TILEWRIGHT_INLINE auto pack(const detail::SignChoice<V>& v) {
  return v.operand.pack_sign(v.is_signed);
}

template <class V>
TILEWRIGHT_INLINE auto unpack(const detail::SignChoice<V>& v) {
  return v.operand.unpack_sign(v.is_signed);
}

template <class T, class A>
TILEWRIGHT_INLINE auto to_vector(const detail::SignChoice<A>& sums, int shift = 0) {
  return sums.operand.template to_vector_sign<T>(sums.is_signed, shift);
}

template <class Tag, class V>
TILEWRIGHT_INLINE accum<Tag, V::size()> from_vector(const detail::SignChoice<V>& v, int shift = 0) {
  accum<Tag, V::size()> sums;
  sums.from_vector_sign(v.operand, v.is_signed, shift);
  return sums;
}

}  // namespace aie
