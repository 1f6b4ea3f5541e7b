// The functions that only complex numbers have. The others take complex lanes where they are defined.
#pragma once

#include "tilewright/aie/elementary.h"

namespace aie {

template <class X>
concept ComplexElem = Elem<X> && detail::Complex<detail::ElementOf<X>>;
template <class X>
concept ComplexVector = Vector<X> && X::is_complex();

template <ComplexElem X>
TILEWRIGHT_INLINE auto real(const X& x) {
  return static_cast<detail::ElementOf<X>>(x).real;
}

template <ComplexElem X>
TILEWRIGHT_INLINE auto imag(const X& x) {
  return static_cast<detail::ElementOf<X>>(x).imag;
}

template <ComplexElem X>
TILEWRIGHT_INLINE detail::ElementOf<X> conj(const X& x) {
  return {aie::real(x), static_cast<detail::Part<detail::ElementOf<X>>>(-aie::imag(x))};
}

template <ComplexElem X>
TILEWRIGHT_INLINE detail::Part<detail::ElementOf<X>> abs_square(const X& x) {
  return aie::real(x) * aie::real(x) + aie::imag(x) * aie::imag(x);
}

template <ComplexElem X>
TILEWRIGHT_INLINE detail::ElementOf<X> inv(const X& x) {
  using T = detail::Part<detail::ElementOf<X>>;
  return {T(aie::real(x) / aie::abs_square(x)), T(-aie::imag(x) / aie::abs_square(x))};
}

template <detail::Complex T, unsigned N>
TILEWRIGHT_INLINE vector<detail::Part<T>, N> real(const vector<T, N>& v) {
  return vector<detail::Part<T>, N>::from_raw(detail::parts_of<detail::kReal, T, N>(v.raw()));
}

template <detail::Complex T, unsigned N>
TILEWRIGHT_INLINE vector<detail::Part<T>, N> imag(const vector<T, N>& v) {
  return vector<detail::Part<T>, N>::from_raw(detail::parts_of<detail::kImaginary, T, N>(v.raw()));
}

template <detail::Complex T, unsigned N>
TILEWRIGHT_INLINE vector<T, N> conj(const vector<T, N>& v) {
  return vector<T, N>::from_stored(
      detail::interleaved(detail::parts_of<detail::kReal, T, N>(v.raw()),
                          detail::parts_of<detail::kImaginary, T, N>(aie::neg(v).raw())));
}

template <class Result = void, detail::Complex T, unsigned N>
TILEWRIGHT_INLINE auto abs_square(const vector<T, N>& v, int shift = 0) {
  using Default = std::conditional_t<vector<T, N>::is_floating_point(), float, int32>;
  // The parts of the narrowest vector would not make one.
  const auto wide = v.template grow_replicate<(vector<T, N>::bits() == 128 ? 2 * N : N)>();
  return aie::mac_square(aie::mul_square(aie::real(wide)), aie::imag(wide))
      .template to_vector<std::conditional_t<std::is_void_v<Result>, Default, Result>>(shift)
      .template extract<N>(0);
}

template <detail::Complex T, unsigned N>
TILEWRIGHT_INLINE accum<caccfloat, N> div(const vector<T, N>& a, const vector<T, N>& b) {
  return aie::mul(aie::mul(aie::op_conj(b), a).template to_vector<T>(),
                  aie::inv(aie::abs_square<detail::Part<T>>(b)));
}

template <detail::Complex T, unsigned N, ComplexElem X>
TILEWRIGHT_INLINE accum<caccfloat, N> div(const vector<T, N>& a, const X& b) {
  const auto divisor = broadcast<T, N>(b);
  return aie::mul(aie::mul(aie::op_conj(divisor), a).template to_vector<T>(),
                  aie::inv(aie::abs_square(divisor).get(0)));
}

template <class Result = cfloat, detail::Complex T, unsigned N>
TILEWRIGHT_INLINE vector<Result, N> to_float(const vector<T, N>& v, int shift = 0) {
  return aie::to_float<detail::Part<Result>>(detail::as_parts(v), shift).template cast_to<Result>();
}

template <class Result = cfloat, detail::Complex T>
TILEWRIGHT_INLINE Result to_float(T x, int shift = 0) {
  return {aie::to_float<detail::Part<Result>>(x.real, shift),
          aie::to_float<detail::Part<Result>>(x.imag, shift)};
}

template <class Result = cint32, unsigned N, std::same_as<cfloat> T>
TILEWRIGHT_INLINE vector<Result, N> to_fixed(const vector<T, N>& v, int shift = 0) {
  return aie::to_fixed<detail::Part<Result>>(detail::as_parts(v), shift).template cast_to<Result>();
}

template <class Result = cint32>
TILEWRIGHT_INLINE Result to_fixed(cfloat x, int shift = 0) {
  return {aie::to_fixed<detail::Part<Result>>(x.real, shift),
          aie::to_fixed<detail::Part<Result>>(x.imag, shift)};
}

}  // namespace aie
