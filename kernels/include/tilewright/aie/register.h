// What aie::vector and aie::accum share: the storage of lanes, and cutting and joining whole registers.
#pragma once

#include <tuple>

#include "tilewright/aie/complex/types.h"
#include "tilewright/lanes/address.h"
#include "tilewright/lanes/dot.h"

namespace tilewright::native {
template <class T, unsigned N>
class Native;
}

namespace aie {

template <class T, unsigned N = tilewright::lanes::kNativeLanes<T>>
class vector;
template <class T, unsigned N = tilewright::lanes::kNativeLanes<T>>
class accum;
template <class T, unsigned N>
class vector_elem_ref;

template <class X>
concept Vector = requires { typename X::vector_type; };
template <class X>
concept Accum = requires { typename X::accumulator_type; };
template <class X>
concept Elem = std::is_arithmetic_v<X> || std::is_enum_v<X> || tilewright::lanes::Element<X> || requires {
  typename X::referenced_type;
} || requires(X x) { x.imag + typename X::part_type(); };

namespace detail {

using namespace tilewright::lanes;
using tilewright::native::Native;

// The settings that a kernel may choose with macros before it includes aie_api/aie.hpp, which defines this.
template <class Dependent>
struct Options;

template <class T, unsigned N>
using VectorOrAccum = std::conditional_t<Tag<T>, accum<T, N>, vector<T, N>>;

// Tags of one width are one type on these cores.
template <class T>
using Canonical = std::conditional_t<
    Tag<T> && !Floating<Lane<Part<T>>>,
    std::conditional_t<Complex<T>, cacc64, std::conditional_t<kBits<T> == 64, acc64, acc32>>, T>;

// A complex vector or accumulator as a real one of twice the lanes.
template <class X>
TILEWRIGHT_INLINE auto as_parts(const X& x) {
  return x.template cast_to<Part<typename X::value_type>>();
}

// Aligned as on the core: packing drops the host's alignment of the lanes, which is their size.
template <template <class, unsigned> class Self, class T, unsigned N>
class __attribute__((packed, aligned(required_alignment((N * kBits<T> + 7) / 8)))) Register {
  static_assert(N > 0 && (N & (N - 1)) == 0, "the number of lanes must be a power of two");
  static_assert(!(kAie2p && Complex<T> && (Bfloat<Part<T>> || Floating<Lane<Part<T>>>)),
                "complex floats are not supported on AIE2P: they need AIE2 (npu1)");
  static constexpr unsigned kStoredLanes = FourBit<T> ? N / 2 : N;

 public:
  using value_type = T;
  using native_type = Native<Canonical<T>, N>;
  using storage_t = native_type;
  using Raw = Vec<Lane<T>, N>;
  using Stored = Vec<Lane<T>, kStoredLanes>;

  static constexpr unsigned size() { return N; }
  static constexpr unsigned type_bits() { return kBits<T>; }
  static constexpr unsigned bits() { return N * kBits<T>; }
  static constexpr unsigned bytes() { return bits() / 8; }
  static constexpr bool is_signed() { return kSigned<T>; }
  static constexpr bool is_floating_point() { return Bfloat<Part<T>> || Floating<Lane<Part<T>>>; }
  static constexpr bool is_integral() { return !is_floating_point(); }
  static constexpr bool is_real() { return !Complex<T>; }
  static constexpr bool is_complex() { return Complex<T>; }

  // Ours, not the API's: the lanes as a compiler vector (4-bit lanes take a byte each), and as memory holds
  // them.
  TILEWRIGHT_INLINE Raw raw() const {
    if constexpr (FourBit<T>) {
      return gather<0, Axis{2, N / 2}, Axis{N / 2, 1}>((stored_ << 4) >> 4, stored_ >> 4);
    } else {
      return stored_;
    }
  }
  TILEWRIGHT_INLINE static Self<T, N> from_raw(Raw lanes) {
    if constexpr (FourBit<T>) {
      return from_stored((gather<0, Axis{N / 2, 2}>(lanes, lanes) & 15) |
                         (gather<1, Axis{N / 2, 2}>(lanes, lanes) << 4));
    } else {
      return from_stored(lanes);
    }
  }
  TILEWRIGHT_INLINE Stored stored() const { return stored_; }
  template <class V>
  TILEWRIGHT_INLINE static Self<T, N> from_stored(V same_bits) {
    Self<T, N> result;
    result.stored_ = (Stored)same_bits;
    return result;
  }

  TILEWRIGHT_INLINE native_type to_native() const { return static_cast<const Self<T, N>&>(*this); }

  template <class U>
  TILEWRIGHT_INLINE auto cast_to() const {
    return Self<U, bits() / kBits<U>>::from_stored(stored());
  }

  template <unsigned M>
  TILEWRIGHT_INLINE Self<T, M> extract(unsigned slot) const {
    static_assert(M <= N, "extract cannot give more lanes than there are");
    constexpr unsigned kPiece = kStoredLanes / (N / M);
    return Self<T, M>::from_stored(slice<kPiece>(stored(), slot % (N / M) * kPiece));
  }

  template <unsigned M>
  TILEWRIGHT_INLINE Self<T, N>& insert(unsigned slot, const Self<T, M>& piece) {
    static_assert(M <= N, "insert cannot take more lanes than there are");
    Stored lanes = stored_;
    write(reinterpret_cast<char*>(&lanes) + slot % (N / M) * piece.bytes(), piece.stored());
    stored_ = lanes;
    return static_cast<Self<T, N>&>(*this);
  }

  template <unsigned M, class U>
    requires(!std::is_same_v<U, T> && std::is_same_v<Canonical<U>, Canonical<T>>)
  TILEWRIGHT_INLINE Self<T, N>& insert(unsigned slot, const Self<U, M>& piece) {
    return insert(slot, Self<T, M>(piece));
  }

  template <unsigned M>
  TILEWRIGHT_INLINE Self<T, N>& insert(unsigned slot, const Native<Canonical<T>, M>& piece) {
    return insert(slot, piece.wrapped());
  }

  template <class... Pieces>
  TILEWRIGHT_INLINE Self<T, N>& upd_all(const Pieces&... pieces) {
    static_assert(((sizeof(Pieces) * sizeof...(Pieces) == bytes()) && ...), "the pieces must fill the whole");
    unsigned slot = 0;
    return (insert(slot++, pieces), ...);
  }

  template <unsigned M>
  TILEWRIGHT_INLINE Self<T, M> grow(unsigned slot = 0) const {
    return Self<T, M>().insert(slot, static_cast<const Self<T, N>&>(*this));
  }

  template <unsigned M>
  TILEWRIGHT_INLINE Self<T, M> grow_replicate() const {
    return Self<T, M>::from_raw(resize<M>(raw()));
  }

  template <unsigned M>
  TILEWRIGHT_INLINE Self<T, M> grow_extract(unsigned slot) const {
    if constexpr (M > N) {
      return grow<M>(slot);
    } else {
      return extract<M>(slot);
    }
  }

  template <unsigned M>
  TILEWRIGHT_INLINE auto split() const {
    return split<M>(std::make_integer_sequence<unsigned, N / M>{});
  }

 protected:
  Stored stored_ = undefined<Lane<T>, kStoredLanes>();

 private:
  template <unsigned M, unsigned... Slot>
  TILEWRIGHT_INLINE auto split(std::integer_sequence<unsigned, Slot...>) const {
    return std::tuple(extract<M>(Slot)...);
  }
};

}  // namespace detail

template <class T, unsigned N = detail::kNativeLanes<T>>
TILEWRIGHT_INLINE detail::VectorOrAccum<T, N> zeros() {
  return detail::VectorOrAccum<T, N>::from_raw(0);
}

template <class U, class X>
  requires Vector<X> || Accum<X>
TILEWRIGHT_INLINE auto vector_cast(const X& x) {
  return detail::VectorOrAccum<U, X::bits() / detail::kBits<U>>::from_stored(x.stored());
}

template <class X, class... Rest>
  requires(Vector<X> || Accum<X>) && ((Vector<Rest> || Accum<Rest>) && ...)
TILEWRIGHT_INLINE auto concat(const X& first, const Rest&... rest) {
  static_assert(((Rest::size() == X::size()) && ...), "concat needs pieces of one size");
  using Whole = detail::VectorOrAccum<typename X::value_type, X::size() * (1 + sizeof...(Rest))>;
  if constexpr (sizeof...(Rest) == 1) {
    return Whole::from_stored(detail::join(first.stored(), rest.stored()...));
  } else {
    return Whole().upd_all(first, rest...);
  }
}

template <class Pieces>
  requires requires { std::tuple_size<Pieces>::value; }
TILEWRIGHT_INLINE auto concat(const Pieces& pieces) {
  return std::apply([](const auto&... piece) { return aie::concat(piece...); }, pieces);
}

}  // namespace aie
