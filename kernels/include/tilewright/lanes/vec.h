// Raw compiler vectors, and the ways to rearrange their lanes. Everything else is built on these.
#pragma once

#include <algorithm>
#include <utility>

#include "tilewright/scalars.h"

namespace tilewright::lanes {

// For long arithmetic on its caller's temporaries. A checked run has no need to watch that.
#define TILEWRIGHT_OUT_OF_LINE __attribute__((noinline, disable_sanitizer_instrumentation))

// The same, but for fast code, which inlines it once checked code has been split off
// (kernels/build/checked_code.h). Neighbouring calls then share the work on a common operand.
#define TILEWRIGHT_INLINE_LATE TILEWRIGHT_OUT_OF_LINE __attribute__((hot))

template <class T, unsigned N>
using Vec = T __attribute__((ext_vector_type(N)));

// The host type that holds one lane of T while we compute on it. A bfloat16 lane is its bit pattern.
template <class T>
struct LaneOf {
  using type = Integer<FourBit<T> ? 8 : kBits<T>, kSigned<T> && !Bfloat<T>>;
};
template <>
struct LaneOf<float> {
  using type = float;
};
template <>
struct LaneOf<accfloat> : LaneOf<float> {};
template <class T>
using Lane = typename LaneOf<T>::type;

template <class T>
TILEWRIGHT_INLINE Lane<T> to_lane(T value) {
  if constexpr (Bfloat<T>) {
    return __builtin_bit_cast(uint16, value);
  } else {
    return value;
  }
}

template <class T>
TILEWRIGHT_INLINE T from_lane(Lane<T> lane) {
  if constexpr (Bfloat<T>) {
    return __builtin_bit_cast(T, lane);
  } else {
    return lane;
  }
}

// Converts each lane's value.
template <class U, class T, unsigned N>
TILEWRIGHT_INLINE Vec<U, N> convert(Vec<T, N> v) {
  return __builtin_convertvector(v, Vec<U, N>);
}

// The same bits, cut into lanes of another type.
template <class U, class T, unsigned N>
TILEWRIGHT_INLINE auto reinterpret(Vec<T, N> v) {
  return (Vec<U, N * sizeof(T) / sizeof(U)>)v;
}

template <class V>
struct __attribute__((packed, may_alias)) Unaligned {
  V value;
};

// Host accesses never assume alignment, so that none can trap.
template <class V>
TILEWRIGHT_INLINE V read(const void* address) {
  return static_cast<const Unaligned<V>*>(address)->value;
}

template <class V>
TILEWRIGHT_INLINE void write(void* address, V v) {
  static_cast<Unaligned<V>*>(address)->value = v;
}

// What lanes hold that the device leaves undefined. A checked run makes them stand out.
#ifdef TILEWRIGHT_CHECKS
inline constexpr uint8 kUndefinedByte = 0xCD;
#else
inline constexpr uint8 kUndefinedByte = 0;
#endif

template <class T, unsigned N>
TILEWRIGHT_INLINE Vec<T, N> undefined() {
  return (Vec<T, N>)Vec<uint8, N * sizeof(T)>(kUndefinedByte);
}

struct Axis {
  int count = 1;
  int stride = 0;
};

template <int First, int N0, int S0, int N1, int S1, int N2, int S2, int S3, class T, unsigned N, int... I>
TILEWRIGHT_INLINE Vec<T, sizeof...(I)> gather_lanes(Vec<T, N> a, Vec<T, N> b,
                                                    std::integer_sequence<int, I...>) {
  return __builtin_shufflevector(
      a, b,
      (First + I % N0 * S0 + I / N0 % N1 * S1 + I / (N0 * N1) % N2 * S2 + I / (N0 * N1 * N2) * S3) %
          (2 * N)...);
}

// Picks lanes of `a` followed by `b` as nested loops would, innermost axis first. Indices wrap round.
// For example, gather<0, Axis{2, 4}, Axis{4, 1}> of two four-lane vectors picks 0 4 1 5 2 6 3 7.
template <int First, Axis X0, Axis X1 = Axis{}, Axis X2 = Axis{}, Axis X3 = Axis{}, class T, unsigned N>
TILEWRIGHT_INLINE auto gather(Vec<T, N> a, Vec<T, N> b) {
  return gather_lanes<First, X0.count, X0.stride, X1.count, X1.stride, X2.count, X2.stride, X3.stride>(
      a, b, std::make_integer_sequence<int, X0.count * X1.count * X2.count * X3.count>{});
}

template <class T, unsigned N>
TILEWRIGHT_INLINE Vec<T, 2 * N> join(Vec<T, N> a, Vec<T, N> b) {
  return gather<0, Axis{2 * N, 1}>(a, b);
}

template <class T, unsigned N>
TILEWRIGHT_INLINE Vec<T, N / 2> low_half(Vec<T, N> v) {
  return gather<0, Axis{N / 2, 1}>(v, v);
}

template <class T, unsigned N>
TILEWRIGHT_INLINE Vec<T, N / 2> high_half(Vec<T, N> v) {
  return gather<N / 2, Axis{N / 2, 1}>(v, v);
}

// The first M lanes of `v` repeated without end.
template <unsigned M, class T, unsigned N>
TILEWRIGHT_INLINE Vec<T, M> resize(Vec<T, N> v) {
  return gather<0, Axis{M, 1}>(v, v);
}

// M lanes from lane `first` on. When `first` is a constant, the optimiser turns this into a shuffle.
template <unsigned M, class T, unsigned N>
TILEWRIGHT_INLINE Vec<T, M> slice(Vec<T, N> v, unsigned first) {
  return read<Vec<T, M>>(reinterpret_cast<const T*>(&v) + first);
}

// N lanes of `a` followed by `b`, from lane `first` (at most N) on.
template <class T, unsigned N>
TILEWRIGHT_INLINE Vec<T, N> window(Vec<T, N> a, Vec<T, N> b, unsigned first) {
  return slice<N>(join(a, b), first);
}

template <class T, unsigned N>
TILEWRIGHT_INLINE Vec<T, N> rotated(Vec<T, N> v, unsigned first) {
  TILEWRIGHT_ISSUES(Shuffle, 8, sizeof v < 64 ? sizeof v : 64);
  return window(v, v, first);
}

template <class T, unsigned N>
TILEWRIGHT_INLINE Vec<T, N> rotate_down(Vec<T, N> v, unsigned count) {
  if (__builtin_constant_p(count) && count % N == 0) return v;
  return rotated(v, count % N);
}

// Views each block of Rows * Columns elements, of Width lanes each, as a row-major matrix and transposes it.
template <int Width, int Rows, int Columns, class T, unsigned N>
TILEWRIGHT_INLINE Vec<T, N> transposed(Vec<T, N> v) {
  constexpr int kBlock = Width * Rows * Columns;
  return gather<0, Axis{Width, 1}, Axis{Rows, Width * Columns}, Axis{Columns, Width},
                Axis{N / kBlock, kBlock}>(v, v);
}

template <class T, unsigned N>
TILEWRIGHT_INLINE bool any(Vec<T, N> condition) {
  return __builtin_reduce_or(condition) != 0;
}

template <class V>
TILEWRIGHT_INLINE V lesser(V a, V b) {
  return __builtin_elementwise_min(a, b);
}

template <class V>
TILEWRIGHT_INLINE V greater(V a, V b) {
  return __builtin_elementwise_max(a, b);
}

}  // namespace tilewright::lanes
