// What generic kernels may ask about the architecture and about types.
#pragma once

#include "tilewright/aie/factors.h"

namespace aie {

namespace detail {

// Kernels use this internal name.
template <class T>
inline constexpr unsigned type_bits_v = kBits<T>;

}  // namespace detail

struct arch {
  enum ArchVersion : unsigned { AIE = 10, AIE_ML = 20, XDNA2 = 21, AIE_MLv2 = 22 };
  enum ArchGeneration : unsigned { Gen1 = 1, Gen2 = 2 };

  static constexpr ArchVersion version{TILEWRIGHT_AIE_ARCH};
  static constexpr ArchGeneration generation = Gen2;

  template <class... Choices>
  static constexpr bool is(Choices... choices) {
    return ((unsigned{choices} == version || unsigned{choices} == generation) || ...);
  }
};

template <class T>
concept ElemBaseType = detail::LaneType<T>;
template <class T>
concept AccumElemBaseType = detail::Tag<T>;
template <class X>
concept Mask = std::is_same_v<X, mask<X::size()>>;

template <class X>
concept RealElem = Elem<X> && !detail::Complex<detail::ElementOf<X>>;
template <class X>
concept RealVector = Vector<X> && X::is_real();
template <class X>
concept ArithmeticType = Elem<X> || Vector<X> || Accum<X>;
template <class X>
concept ElemOrOp = Elem<detail::Plain<X>>;
template <class X>
concept VectorOrOp = Vector<detail::Plain<X>>;
template <class X>
concept AccumOrOp = Accum<detail::Plain<X>>;

}  // namespace aie
