// Lane-by-lane products and weighted sums.
#pragma once

#include <array>

#include "tilewright/aie/factors.h"

namespace aie {
namespace detail {

template <class A, class B>
concept Factors = Operands<Plain<A>, Plain<B>>;

template <class Wanted, class A, class B>
using ProductOf = accum<ProductTag<FactorOf<Plain<A>, Plain<B>>, FactorOf<Plain<B>, Plain<A>>, Wanted>,
                        Common<Plain<A>, Plain<B>>::size()>;

// For add_products. T is a factor's lane type.
template <class T>
struct LaneProducts {
  template <class Sum, unsigned N, class A, unsigned Na, class B, unsigned Nb>
  TILEWRIGHT_INLINE Vec<Sum, N> add(Vec<Sum, N> sums, Vec<A, Na> a, Vec<B, Nb> b, bool subtract) const {
    static_assert(Na == N && Nb == N,
                  "the factors and the accumulator must have as many lanes as each other");
    if constexpr (Floating<Sum>) {
      return add_product<emulation_for<T>()>(sums, a, b, subtract);
    } else {
      TILEWRIGHT_ISSUES(Product, kBits<A>, N, kBits<B>);
      const auto product = convert<Sum>(a) * convert<Sum>(b);
      return subtract ? sums - product : sums + product;
    }
  }
};

template <class Acc, class A, class B>
TILEWRIGHT_INLINE Acc multiply_add(const Acc& accumulator, const A& a, const B& b, bool subtract) {
  return add_products(accumulator, a, b, subtract, LaneProducts<FactorOf<Plain<A>, Plain<B>>>{});
}

template <class Acc, class A, class B>
TILEWRIGHT_INLINE Acc multiply(const A& a, const B& b, bool negate) {
  if constexpr (Bfloat<FactorOf<A, B>> && Bfloat<FactorOf<B, A>> && !Wrapper<A> && !Wrapper<B>) {
    return Acc::from_raw(bfloat_product(lanes_of<Common<A, B>>(a), lanes_of<Common<A, B>>(b), negate));
  } else {
    return multiply_add(Acc::from_raw(0), a, b, negate);
  }
}

// Adds the Count vectors laid end to end in `data`, weighted by the coefficients from `first` on.
template <int Count, bool Subtract, class Acc, class Coefficients, class Data>
TILEWRIGHT_INLINE Acc add_weighted_group(const Acc& accumulator, const Coefficients& coefficients,
                                         unsigned first, const Data& data) {
  constexpr int kLanes = Acc::size();
  return add_products(accumulator, coefficients, data, Subtract,
                      WalkedProducts<Count, Walk{1, {kLanes, 0}}, Walk{Data::size() / Count, {kLanes, 1}},
                                     true, ElementOf<Data>>{first});
}

template <bool Subtract, class Acc, class Coefficients, class V>
TILEWRIGHT_INLINE Acc add_weighted(const Acc& accumulator, const Coefficients& coefficients, unsigned first,
                                   const V& last) {
  return add_weighted_group<1, Subtract>(accumulator, coefficients, first, last);
}

// The device takes the vectors two at a time.
template <bool Subtract, class Acc, class Coefficients, class V, class W, class... Rest>
TILEWRIGHT_INLINE Acc add_weighted(const Acc& accumulator, const Coefficients& coefficients, unsigned first,
                                   const V& a, const W& b, const Rest&... rest) {
  const Acc sum = add_weighted_group<2, Subtract>(accumulator, coefficients, first, aie::concat(a, b));
  if constexpr (sizeof...(Rest) == 0) {
    return sum;
  } else {
    return add_weighted<Subtract>(sum, coefficients, first + 2, rest...);
  }
}

}  // namespace detail

template <class Tag = accauto, class A, class B>
  requires detail::Factors<A, B>
TILEWRIGHT_INLINE auto mul(const A& a, const B& b) {
  return detail::multiply<detail::ProductOf<Tag, A, B>>(a, b, false);
}

template <class Tag = accauto, class A, class B>
  requires detail::Factors<A, B>
TILEWRIGHT_INLINE auto negmul(const A& a, const B& b) {
  return detail::multiply<detail::ProductOf<Tag, A, B>>(a, b, true);
}

template <Accum Acc, class A, class B>
  requires detail::Factors<A, B>
TILEWRIGHT_INLINE auto mac(const Acc& accumulator, const A& a, const B& b) {
  return detail::multiply_add<typename Acc::accumulator_type>(accumulator, a, b, detail::kSubtracts<Acc>);
}

template <Accum Acc, class A, class B>
  requires detail::Factors<A, B>
TILEWRIGHT_INLINE auto msc(const Acc& accumulator, const A& a, const B& b) {
  return detail::multiply_add<typename Acc::accumulator_type>(accumulator, a, b,
                                                              detail::kSubtracts<Acc, true>);
}

template <class Tag = accauto, Vector V>
TILEWRIGHT_INLINE auto mul_square(const V& v) {
  return aie::mul<Tag>(v, v);
}

template <Accum Acc, Vector V>
TILEWRIGHT_INLINE auto mac_square(const Acc& accumulator, const V& v) {
  return aie::mac(accumulator, v, v);
}

template <Accum Acc, Vector V>
TILEWRIGHT_INLINE auto msc_square(const Acc& accumulator, const V& v) {
  return aie::msc(accumulator, v, v);
}

template <unsigned Lanes, Accum Acc, Vector Coefficients, Vector... Data>
TILEWRIGHT_INLINE auto accumulate(const Acc& accumulator, const Coefficients& coefficients, unsigned start,
                                  const Data&... data) {
  static_assert(Acc::size() == Lanes, "the accumulator must have as many lanes as the result");
  return detail::add_weighted<detail::kSubtracts<Acc>, typename Acc::accumulator_type>(
      accumulator, coefficients, start, data...);
}

template <unsigned Lanes, Accum Acc, Vector Coefficients, Vector V, size_t Count>
TILEWRIGHT_INLINE auto accumulate(const Acc& accumulator, const Coefficients& coefficients, unsigned start,
                                  const std::array<V, Count>& data) {
  return std::apply(
      [&](const auto&... each) { return aie::accumulate<Lanes>(accumulator, coefficients, start, each...); },
      data);
}

template <unsigned Lanes, class Tag = accauto, Vector Coefficients, class First, class... Rest>
TILEWRIGHT_INLINE auto accumulate(const Coefficients& coefficients, unsigned start, const First& first,
                                  const Rest&... rest) {
  // `first` is a vector or an array of them.
  using Data = detail::ElementOf<detail::ElementOf<First>>;
  return aie::accumulate<Lanes>(
      zeros<detail::ProductTag<detail::ElementOf<Coefficients>, Data, Tag>, Lanes>(), coefficients, start,
      first, rest...);
}

// The older form, whose start is a template argument.
template <unsigned Lanes, unsigned Start = 0, class Tag = accauto, Vector Coefficients, Vector... Data>
TILEWRIGHT_INLINE auto accumulate(const Coefficients& coefficients, const Data&... data) {
  return aie::accumulate<Lanes, Tag>(coefficients, Start, data...);
}

}  // namespace aie
