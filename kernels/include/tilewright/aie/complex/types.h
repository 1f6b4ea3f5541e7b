// Complex numbers and their accumulator tags.
//
// A complex lane is stored as one unsigned integer, so everything that only moves lanes takes complex ones as
// it is. Arithmetic works on the parts.
#pragma once

#include "tilewright/lanes/vec.h"

namespace tilewright {

template <class T>
struct alignas(sizeof(T) < 4 ? 2 * sizeof(T) : 4) ComplexNumber {
  using part_type = T;

  T real, imag;

  friend constexpr bool operator==(ComplexNumber, ComplexNumber) = default;
  friend constexpr ComplexNumber operator-(ComplexNumber a) { return {T(-a.real), T(-a.imag)}; }
  friend constexpr ComplexNumber operator+(ComplexNumber a, ComplexNumber b) {
    return {T(a.real + b.real), T(a.imag + b.imag)};
  }
  friend constexpr ComplexNumber operator-(ComplexNumber a, ComplexNumber b) {
    return {T(a.real - b.real), T(a.imag - b.imag)};
  }
  friend constexpr ComplexNumber operator*(ComplexNumber a, ComplexNumber b) {
    return {T(a.real * b.real - a.imag * b.imag), T(a.real * b.imag + a.imag * b.real)};
  }
};

template <class PartTag>
struct ComplexTag : AccumulatorTag<2 * PartTag::kBits, PartTag::kFloating> {
  using part_type = PartTag;
};

}  // namespace tilewright

using cint16 = tilewright::ComplexNumber<int16>;
using cint32 = tilewright::ComplexNumber<int32>;
using cint16_t = cint16;
using cint32_t = cint32;
using cfloat = tilewright::ComplexNumber<float>;
using cbfloat16 = tilewright::ComplexNumber<bfloat16>;

struct cacc16 : tilewright::ComplexTag<acc64> {};
struct cacc24 : tilewright::ComplexTag<acc64> {};
struct cacc32 : tilewright::ComplexTag<acc64> {};
struct cacc40 : tilewright::ComplexTag<acc64> {};
struct cacc48 : tilewright::ComplexTag<acc64> {};
struct cacc56 : tilewright::ComplexTag<acc64> {};
struct cacc64 : tilewright::ComplexTag<acc64> {};
struct caccfloat : tilewright::ComplexTag<accfloat> {};

namespace tilewright::lanes {

template <class T>
concept Complex = requires { typename T::part_type; };

template <class T>
struct PartOf {
  using type = T;
};
template <Complex T>
struct PartOf<T> {
  using type = typename T::part_type;
};

// The type of a real or imaginary part. A real type is its own.
template <class T>
using Part = typename PartOf<T>::type;

template <Complex T>
struct LaneOf<T> {
  using type =
      std::conditional_t<kBits<T> == 128, __uint128_t, std::conditional_t<kBits<T> == 64, uint64_t, uint32>>;
};

template <Complex T>
TILEWRIGHT_INLINE Lane<T> to_lane(T value) {
  return __builtin_bit_cast(Lane<T>, value);
}

template <Complex T>
TILEWRIGHT_INLINE T from_lane(Lane<T> lane) {
  return __builtin_bit_cast(T, lane);
}

inline constexpr int kReal = 0, kImaginary = 1;

// One part of each lane of type T. Real lanes come back as they are.
template <int Which, class T, unsigned N>
TILEWRIGHT_INLINE Vec<Lane<Part<T>>, N> parts_of(Vec<Lane<T>, N> v) {
  if constexpr (Complex<T>) {
    const auto both = reinterpret<Lane<Part<T>>>(v);
    return gather<Which, Axis{N, 2}>(both, both);
  } else {
    return v;
  }
}

template <class T, unsigned N>
TILEWRIGHT_INLINE Vec<T, 2 * N> interleaved(Vec<T, N> real, Vec<T, N> imaginary) {
  return gather<0, Axis{2, N}, Axis{N, 1}>(real, imaginary);
}

}  // namespace tilewright::lanes
