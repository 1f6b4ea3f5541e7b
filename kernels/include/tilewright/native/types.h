// The native vector types (v64uint8, v16accfloat, ...), each a thin shell round its aie:: counterpart.
#pragma once

#include <initializer_list>

#include "tilewright/aie/block_float.h"
#include "tilewright/aie/elementwise.h"

namespace tilewright::native {

template <class X>
concept IsNative = requires { typename X::Wrapped; };

// Whatever converts to a native vector.
template <class X>
concept Operand = IsNative<X> || aie::Vector<X> || aie::Accum<X>;

template <Operand X>
TILEWRIGHT_INLINE auto unwrap(const X& x) {
  if constexpr (IsNative<X>) {
    return x.wrapped();
  } else {
    return aie::detail::VectorOrAccum<typename X::value_type, X::size()>(x);
  }
}

template <class X>
using Unwrapped = decltype(unwrap(std::declval<X>()));

// Peano converts freely between native vectors of integers. Accumulator tags of one width are one type.
template <class X, class T>
concept ConvertsWithoutCast =
    (std::is_integral_v<T> && std::is_integral_v<typename X::Wrapped::value_type>) ||
    (aie::Accum<X> && std::is_same_v<aie::detail::Canonical<typename X::value_type>, T>);

template <bool Signed, Operand X>
TILEWRIGHT_INLINE auto with_sign(const X& x) {
  return unwrap(x).template cast_to<lanes::Integer<Unwrapped<X>::type_bits(), Signed>>();
}

// A lane of a native vector compares and shifts as a scalar does, unlike its base.
template <class T, unsigned N>
struct PlainLane : aie::vector_elem_ref<T, N> {
  using aie::vector_elem_ref<T, N>::vector_elem_ref;
  using aie::vector_elem_ref<T, N>::operator=;
};

template <class T, unsigned N>
class Native {
  using Scalar = std::conditional_t<lanes::Tag<T>, lanes::Lane<T>, T>;

 public:
  using Wrapped = aie::detail::VectorOrAccum<T, N>;

  TILEWRIGHT_INLINE Native() = default;
  TILEWRIGHT_INLINE Native(const Wrapped& value) : value_(value) {}

  // A cast between types of one size keeps the bits.
  template <Operand X>
    requires(sizeof(X) == sizeof(Wrapped))
  TILEWRIGHT_INLINE explicit(!ConvertsWithoutCast<X, T>) Native(const X& other)
      : value_(Wrapped::from_stored(unwrap(other).stored())) {}

  // The lanes after these are zero.
  TILEWRIGHT_INLINE Native(std::initializer_list<Scalar> values) : value_(Wrapped::from_raw(0)) {
    auto all = value_.raw();
    for (unsigned lane = 0; lane < N && lane < values.size(); ++lane) {
      all[lane] = lanes::to_lane(values.begin()[lane]);
    }
    value_ = Wrapped::from_raw(all);
  }

  TILEWRIGHT_INLINE Wrapped wrapped() const { return value_; }
  TILEWRIGHT_INLINE operator Wrapped() const { return wrapped(); }

  TILEWRIGHT_INLINE auto operator[](unsigned lane) { return PlainLane<T, N>(value_, lane); }
  TILEWRIGHT_INLINE auto operator[](unsigned lane) const { return value_.get(lane); }

 private:
  Wrapped value_;
};

}  // namespace tilewright::native

// Each applies X(lanes, type) to its native types.
#define TILEWRIGHT_SIZES(X, type, a, b, c, d, e) X(a, type) X(b, type) X(c, type) X(d, type) X(e, type)
#define TILEWRIGHT_INTEGER_VECTORS(X)               \
  TILEWRIGHT_SIZES(X, int4, 32, 64, 128, 256, 512)  \
  TILEWRIGHT_SIZES(X, uint4, 32, 64, 128, 256, 512) \
  TILEWRIGHT_SIZES(X, int8, 16, 32, 64, 128, 256)   \
  TILEWRIGHT_SIZES(X, uint8, 16, 32, 64, 128, 256)  \
  TILEWRIGHT_SIZES(X, int16, 8, 16, 32, 64, 128)    \
  TILEWRIGHT_SIZES(X, uint16, 8, 16, 32, 64, 128)   \
  TILEWRIGHT_SIZES(X, int32, 4, 8, 16, 32, 64)      \
  TILEWRIGHT_SIZES(X, uint32, 4, 8, 16, 32, 64)
#define TILEWRIGHT_FLOAT_VECTORS(X)                 \
  TILEWRIGHT_SIZES(X, bfloat16, 8, 16, 32, 64, 128) \
  TILEWRIGHT_SIZES(X, float, 4, 8, 16, 32, 64)
#define TILEWRIGHT_ACCUMULATORS(X)             \
  TILEWRIGHT_SIZES(X, acc32, 4, 8, 16, 32, 64) \
  TILEWRIGHT_SIZES(X, acc64, 2, 4, 8, 16, 32)  \
  TILEWRIGHT_SIZES(X, accfloat, 4, 8, 16, 32, 64)
#define TILEWRIGHT_NATIVE_TYPES(X) \
  TILEWRIGHT_INTEGER_VECTORS(X) TILEWRIGHT_FLOAT_VECTORS(X) TILEWRIGHT_ACCUMULATORS(X)

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types
#define TILEWRIGHT_DEFINE_TYPE(lanes, type) using v##lanes##type = tilewright::native::Native<type, lanes>;
TILEWRIGHT_NATIVE_TYPES(TILEWRIGHT_DEFINE_TYPE)
#undef TILEWRIGHT_DEFINE_TYPE

// Only AIE2P has registers of 2048 bits.
#define TILEWRIGHT_WIDEST(lanes, type) using v##lanes##type TILEWRIGHT_AIE2P_ONLY = v##lanes##type;
TILEWRIGHT_WIDEST(512, int4)
TILEWRIGHT_WIDEST(512, uint4)
TILEWRIGHT_WIDEST(256, int8)
TILEWRIGHT_WIDEST(256, uint8)
TILEWRIGHT_WIDEST(128, int16)
TILEWRIGHT_WIDEST(128, uint16)
TILEWRIGHT_WIDEST(64, int32)
TILEWRIGHT_WIDEST(64, uint32)
TILEWRIGHT_WIDEST(128, bfloat16)
TILEWRIGHT_WIDEST(64, float)
TILEWRIGHT_WIDEST(64, acc32)
TILEWRIGHT_WIDEST(32, acc64)
TILEWRIGHT_WIDEST(64, accfloat)
#undef TILEWRIGHT_WIDEST
// NOLINTEND(bugprone-macro-parentheses)

using v64bfp16ebs8 TILEWRIGHT_AIE2P_ONLY = aie::block_vector<bfp16ebs8, 64>;
using v64bfp16ebs16 TILEWRIGHT_AIE2P_ONLY = aie::block_vector<bfp16ebs16, 64>;
using v128bfp16ebs8 TILEWRIGHT_AIE2P_ONLY = aie::block_vector<bfp16ebs8, 128>;
using v128bfp16ebs16 TILEWRIGHT_AIE2P_ONLY = aie::block_vector<bfp16ebs16, 128>;

using v4cint16 = tilewright::native::Native<cint16, 4>;
using v8cint16 = tilewright::native::Native<cint16, 8>;
using v16cint16 = tilewright::native::Native<cint16, 16>;
using v32cint16 = tilewright::native::Native<cint16, 32>;
using v2cint32 = tilewright::native::Native<cint32, 2>;
using v4cint32 = tilewright::native::Native<cint32, 4>;
using v8cint32 = tilewright::native::Native<cint32, 8>;
using v16cint32 = tilewright::native::Native<cint32, 16>;
using v4cacc64 = tilewright::native::Native<cacc64, 4>;
using v8cacc64 = tilewright::native::Native<cacc64, 8>;

// The intrinsics live in this namespace, so that a kernel may itself be called `add` or `shuffle`.
namespace tilewright::intrinsics {}
using namespace tilewright::intrinsics;
