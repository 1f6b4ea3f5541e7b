// Sums of products along strided walks through two vectors. Matrix products, sliding multiplies and weighted
// sums differ only in their walks.
#pragma once

#include "tilewright/lanes/bfloat_matrices.h"
#include "tilewright/lanes/floating_point.h"

namespace tilewright::lanes {

// Which lane of an operand each output lane reads: `inner` and `outer` span the output lanes, and each
// further point of the sum moves on by `point`.
struct Walk {
  int point;
  Axis inner;
  Axis outer{};
};

// Whether all output lanes read the same, as they do a filter's taps.
constexpr bool is_uniform(Walk path) { return path.inner.stride == 0 && path.outer.stride == 0; }

// For each output lane, Count successive points from First on.
template <Walk Path, int First, int Count = 1, class V>
TILEWRIGHT_INLINE auto points_of(V v) {
  return gather<First * Path.point, Axis{Count, Path.point}, Path.inner, Path.outer>(v, v);
}

// The same for a group that may reach past the last of the Points, where it reads zero.
template <Walk Path, int First, int Count, int Points, class T, unsigned N>
TILEWRIGHT_INLINE auto group_of(Vec<T, N> v) {
  constexpr int kValid = Points - First;
  auto group = points_of<Path, First, Count>(v);
  if constexpr (kValid < Count) {
    using Word = Integer<Count * kBits<T>, false>;
    group = reinterpret<T>(reinterpret<Word>(group) & ((Word(1) << kValid * kBits<T>)-1));
  }
  return group;
}

// As points_of. Pairs of bytes that lie apart, as in a weighted sum, are widened as they are brought
// together, which the optimiser can merge with whatever parted them.
template <Walk Path, int First, int Count, class T, unsigned N>
TILEWRIGHT_INLINE auto operands_of(Vec<T, N> v) {
  if constexpr (Count == 2 && std::is_same_v<T, uint8> &&
                Path.point >= Path.inner.count * Path.inner.stride && Path.inner.stride == 1) {
    return reinterpret<int16>(convert<uint32>(points_of<Path, First>(v)) |
                              convert<uint32>(points_of<Path, First + 1>(v)) << 16);
  } else {
    return points_of<Path, First, Count>(v);
  }
}

// Filters pad their taps with zeros to suit the device. The test folds away or is the same on every
// iteration.
template <Walk Path, int First, int Count, class T, unsigned N>
TILEWRIGHT_INLINE bool is_padding(Vec<T, N> group) {
  return First > 0 && Count > 1 && is_uniform(Path) &&
         reinterpret<Integer<Count * kBits<T>, false>>(group)[0] == 0;
}

template <class T>
inline constexpr bool kFitsInt16 = sizeof(T) == 1 || std::is_same_v<T, int16>;

// The even or the odd bytes, widened where they lie.
template <int Parity, class T, unsigned N>
TILEWRIGHT_INLINE Vec<int16, N / 2> bytes_as_words(Vec<T, N> v) {
  const auto words = reinterpret<Integer<16, kSigned<T>>>(v);
  return reinterpret<int16>((Parity == 0 ? words << 8 : words) >> 8);
}

// Adds the products of successive lanes of `a` and `b`, one, two or four to each accumulator lane.
template <class Sum, unsigned Lanes, class A, class B, unsigned N>
TILEWRIGHT_INLINE Vec<Sum, Lanes> add_groups(Vec<Sum, Lanes> sums, Vec<A, N> a, Vec<B, N> b) {
  if constexpr (N == Lanes) {
    return sums + convert<Sum>(a) * convert<Sum>(b);
  } else if constexpr (N == 2 * Lanes) {
    // Two products of -32768 reach 2^31, one more than a pair's lane holds.
    return sums + convert<Sum>(dot_pairs(convert<int16>(a), convert<int16>(b)) - 1) + 1;
  } else if constexpr (sizeof(Sum) == 8) {
    // With this bias a pair is unsigned, so the two in a 64-bit lane separate cheaply.
    constexpr int64_t kBias = INT32_MAX;
    const auto pairs = reinterpret<uint64_t>(dot_pairs(convert<int16>(a), convert<int16>(b)) + INT32_MAX);
    return sums + reinterpret<Sum>((pairs >> 32) + (pairs & UINT32_MAX)) - 2 * kBias;
  } else if constexpr (kHasByteDot && kSigned<A> != kSigned<B> && Lanes >= 4) {
    const auto x = reinterpret<int32>(a), y = reinterpret<int32>(b);
    return kSigned<A> ? add_byte_dots(sums, y, x) : add_byte_dots(sums, x, y);
  } else {
    return sums + dot_pairs(bytes_as_words<0>(a), bytes_as_words<0>(b)) +
           dot_pairs(bytes_as_words<1>(a), bytes_as_words<1>(b));
  }
}

// Whether the taps are so small that each pair of their products with bytes fits 16 bits, as most filters'
// are.
template <unsigned N>
TILEWRIGHT_INLINE bool are_small_taps(Vec<int8, N> taps) {
  const auto size = [&](int i) __attribute__((always_inline)) { return __builtin_abs(taps[i]); };
  return std::max(size(0) + size(1), size(2) + size(3)) <= 128;
}

// Adds points First to Points - 1 to integer accumulator lanes, as many at once as the host can.
template <int Points, Walk PathA, Walk PathB, int First = 0, class Sum, unsigned Lanes, class A, unsigned Na,
          class B, unsigned Nb>
TILEWRIGHT_INLINE Vec<Sum, Lanes> add_integer_dots(Vec<Sum, Lanes> sums, Vec<A, Na> a, Vec<B, Nb> b) {
  constexpr bool kBytes = sizeof(A) == 1 && sizeof(B) == 1;
  constexpr bool kQuads = kBytes || (sizeof(Sum) == 8 && Points - First > 2);
  constexpr int kGroup = !kFitsInt16<A> || !kFitsInt16<B> ? 1 : kQuads ? 4 : 2;
  const auto x = group_of<PathA, First, kGroup, Points>(a);
  if (!is_padding<PathA, First, kGroup>(x)) {
    const auto y = operands_of<PathB, First, kGroup>(b);
    if constexpr (kHostBytes > 16 && !kHasByteDot && sizeof(Sum) == 4 && Lanes >= 8 && is_uniform(PathA) &&
                  std::is_same_v<A, int8> && std::is_same_v<B, uint8>) {
      sums = are_small_taps(x) ? sums + dot_pairs(dot_byte_pairs(y, x), Vec<int16, 2 * Lanes>(1))
                               : add_groups(sums, x, y);
    } else {
      sums = add_groups(sums, x, y);
    }
  }
  if constexpr (First + kGroup < Points) {
    return add_integer_dots<Points, PathA, PathB, First + kGroup>(sums, a, b);
  } else {
    return sums;
  }
}

// Adds bfloat16 products, one for each point, in a single fused sum.
template <Walk PathA, Walk PathB, unsigned Lanes, unsigned Na, unsigned Nb, int... Point>
TILEWRIGHT_INLINE Floats<Lanes> add_fused_dots(Floats<Lanes> sums, Vec<uint16, Na> a, Vec<uint16, Nb> b,
                                               std::integer_sequence<int, Point...>) {
  const Floats<Na> x = widen(a);
  const Floats<Nb> y = widen(b);
  return fused_sum<Lanes>(sums, Product<Lanes>{points_of<PathA, Point>(x), points_of<PathB, Point>(y)}...);
}

// Adds bfloat16 products one point after another, where none can leave the normal range.
template <Walk PathA, Walk PathB, unsigned Lanes, unsigned Na, unsigned Nb, int... Point>
TILEWRIGHT_INLINE Floats<Lanes> add_ordinary_dots(Floats<Lanes> sums, Floats<Na> a, Floats<Nb> b,
                                                  std::integer_sequence<int, Point...>) {
  const auto add = [&](Floats<Lanes> x, Floats<Lanes> y) __attribute__((always_inline)) {
    sums = ordinary_sum(sums, x, y, product_reach(ordinary_unit(x), 2 * ordinary_unit(y)));
  };
  (add(points_of<PathA, Point>(a), points_of<PathB, Point>(b)), ...);
  return sums;
}

// Adds bfloat16 or float products one point after another. A loop out of line keeps kernels quick to compile.
template <int Points, Walk PathA, Walk PathB, Emulation How, unsigned Lanes, class T, unsigned Na,
          unsigned Nb>
TILEWRIGHT_OUT_OF_LINE void add_dots_in_turn(Floats<Lanes>& result, const Vec<T, Na>& a,
                                             const Vec<T, Nb>& b) {
  const Floats<2 * Na> x = resize<2 * Na>(widen(a));
  const Floats<2 * Nb> y = resize<2 * Nb>(widen(b));
  Floats<Lanes> sums = result;
  if constexpr (std::is_same_v<T, uint16> && Points <= 16) {
    if (are_ordinary_terms(sums, a, b)) [[likely]] {
      result = add_ordinary_dots<PathA, PathB>(sums, widen(a), widen(b),
                                               std::make_integer_sequence<int, Points>{});
      return;
    }
  }
#pragma nounroll
  for (unsigned point = 0; point < Points; ++point) {
    const Product<Lanes> term{
        points_of<PathA, 0>(read<Floats<Na>>(reinterpret_cast<const float*>(&x) + point * PathA.point % Na)),
        points_of<PathB, 0>(read<Floats<Nb>>(reinterpret_cast<const float*>(&y) + point * PathB.point % Nb))};
    sums = std::is_same_v<T, float> ? add_product<How>(sums, term.a, term.b) : fused_sum<Lanes>(sums, term);
  }
  result = sums;
}

// Adds Points products to each accumulator lane. With Fused, bfloat16 products enter one sum together.
template <int Points, Walk PathA, Walk PathB, bool Fused, Emulation How, class Sum, unsigned Lanes, class A,
          unsigned Na, class B, unsigned Nb>
TILEWRIGHT_INLINE Vec<Sum, Lanes> add_dots(Vec<Sum, Lanes> sums, Vec<A, Na> a, Vec<B, Nb> b) {
  if constexpr (!std::is_same_v<Sum, float>) {
    TILEWRIGHT_ISSUES(Product, kBits<A>, Lanes, kBits<B>, 0, Points);
    if constexpr (kHasByteDot && sizeof(Sum) == 4 && std::is_same_v<A, int8> && std::is_same_v<B, int8>) {
      // With 128 added, a signed byte is an unsigned one, as the host's instruction wants.
      const Vec<uint8, Na> bias(128);
      const auto excess = add_integer_dots<Points, PathA, PathB>(Vec<Sum, Lanes>{}, bias, b);
      return add_integer_dots<Points, PathA, PathB>(sums - excess, reinterpret<uint8>(a) ^ bias, b);
    } else {
      return add_integer_dots<Points, PathA, PathB>(sums, a, b);
    }
  } else if constexpr (Fused && std::is_same_v<A, uint16>) {
    TILEWRIGHT_ISSUES(Product, 16, Lanes, 16, 1, Points);
    return add_fused_dots<PathA, PathB>(sums, a, b, std::make_integer_sequence<int, Points>{});
  } else {
    TILEWRIGHT_ISSUES(ProductChain, 16, Lanes, 16, std::is_same_v<A, float> ? How.products : 1, Points);
    add_dots_in_turn<Points, PathA, PathB, How, Lanes, A, Na, Nb>(sums, a, b);
    return sums;
  }
}

template <int M, int K, int N>
inline constexpr Walk kAlongRows{1, {N, 0}, {M, K}};
template <int M, int K, int N>
inline constexpr Walk kDownColumns{N, {N, 1}, {M, 0}};

template <int M, int K, int N, bool Fused>
TILEWRIGHT_OUT_OF_LINE void add_any_matrices(Floats<M * N>& sums, const Vec<uint16, M * K>& a,
                                             const Vec<uint16, K * N>& b) {
  sums = add_dots<K, kAlongRows<M, K, N>, kDownColumns<M, K, N>, Fused, Emulation{}>(sums, a, b);
}

// Adds the product of bfloat16 matrices. With Fused, each lane's products enter one sum together.
template <int M, int K, int N, bool Fused>
TILEWRIGHT_INLINE_LATE void add_bfloat_matrices(Floats<M * N>& sums, const Vec<uint16, M * K>& a,
                                                const Vec<uint16, K * N>& b) {
  constexpr std::make_integer_sequence<int, K> kPoints;
  if constexpr (Fused) {
    if (add_ordinary_matrices_fused<M, K, N>(sums, a, b, kPoints)) return;
  } else {
    if (add_ordinary_matrices_in_turn<M, K, N>(sums, a, b, kPoints)) return;
  }
  // On copies, so that the caller's values need never be in memory.
  Floats<M * N> result = sums;
  add_any_matrices<M, K, N, Fused>(result, Vec<uint16, M * K>(a), Vec<uint16, K * N>(b));
  sums = result;
}

}  // namespace tilewright::lanes
