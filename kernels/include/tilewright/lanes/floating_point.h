// The floating-point primitives of the vector unit, which is not IEEE arithmetic: narrowing to bfloat16 by
// the rounding mode, the fused sum of products and accumulators, the emulated float product, and the
// comparisons.
#pragma once

#include "tilewright/lanes/fixed_point.h"
#include "tilewright/lanes/host.h"
#include "tilewright/lanes/ordinary_floats.h"

namespace tilewright::lanes {

template <unsigned N>
using Floats = Vec<float, N>;

template <unsigned N>
TILEWRIGHT_INLINE Floats<N> widen(Vec<uint16, N> bfloats) {
  TILEWRIGHT_ISSUES(Widen, 32, N);
  return reinterpret<float>(convert<uint32>(bfloats) << 16);
}

template <unsigned N>
TILEWRIGHT_INLINE Floats<N> widen(Floats<N> floats) {
  return floats;
}

template <unsigned N>
TILEWRIGHT_INLINE Vec<int32, N> is_nan(Floats<N> x) {
  return x != x;  // NOLINT(misc-redundant-expression)
}

// The bfloat16 that the mode rounds to, still in float lanes.
template <unsigned N>
TILEWRIGHT_INLINE Floats<N> round_finite_to_bfloat(Floats<N> x, unsigned mode) {
  using Bits = Vec<uint32, N>;
  const Bits bits = reinterpret<uint32>(x);
  // The magnitude is rounded, so modes that ignore the sign are the ones that depend on it here.
  const Bits negative = reinterpret<uint32>(reinterpret<int32>(x) >> 31);
  const Bits up = (negative & ~mode_mask<uint32>(mode, kBySign | kByParity)) ^
                  (-((bits >> 16) & 1) & mode_mask<uint32>(mode, kByParity)) ^ mode_mask<uint32>(mode, kUp);
  return reinterpret<float>((bits + rounding_bias(up, Bits(0xFFFF), mode)) & 0xFFFF0000);
}

template <unsigned N>
TILEWRIGHT_INLINE Floats<N> round_to_bfloat(Floats<N> x, unsigned mode) {
  using Bits = Vec<uint32, N>;
  const Bits bits = reinterpret<uint32>(x);
  const Bits nan = (bits & 0x7F0000) == 0 ? bits | 0x10000 : bits;
  return is_nan(x) ? reinterpret<float>(nan & 0xFFFF0000) : round_finite_to_bfloat(x, mode);
}

template <unsigned N>
TILEWRIGHT_INLINE Vec<uint16, N> narrow(Floats<N> x, unsigned mode = core_rounding) {
  TILEWRIGHT_ISSUES(Narrow, 16, N, 32, 1);
  return convert<uint16>(reinterpret<uint32>(round_to_bfloat(x, mode)) >> 16);
}

// A term of a sum that is the product of two bfloat16 values. Every other term is an accumulator.
template <unsigned N>
struct Product {
  Floats<N> a, b;
};

// 2^e for the exponent e that the hardware gives a factor; zero for zero.
template <unsigned N>
TILEWRIGHT_INLINE Floats<N> unit_of(Floats<N> x) {
  const Vec<uint32, N> exponent = reinterpret<uint32>(x) & kExponentBits;
  const Vec<uint32, N> unit = greater(exponent, Vec<uint32, N>(bits_of_power(-126)));
  return reinterpret<float>((reinterpret<uint32>(x) & ~kSignBit) == 0 ? exponent : unit);
}

template <unsigned N>
TILEWRIGHT_INLINE Floats<N> value_of(const Product<N>& term) {
  return term.a * term.b;
}
template <unsigned N>
TILEWRIGHT_INLINE Floats<N> value_of(Floats<N> term) {
  return term;
}

template <unsigned N>
TILEWRIGHT_INLINE Vec<uint32, N> unit_bits_of(const Product<N>& term) {
  return reinterpret<uint32>(unit_of(term.a) * unit_of(term.b));
}
template <unsigned N>
TILEWRIGHT_INLINE Vec<uint32, N> unit_bits_of(Floats<N> term) {
  return reinterpret<uint32>(term) & kExponentBits;
}

template <unsigned N>
TILEWRIGHT_INLINE Product<N> factors_of(const Product<N>& term) {
  return term;
}
template <unsigned N>
TILEWRIGHT_INLINE Product<N> factors_of(Floats<N> term) {
  return {term, Floats<N>(1.0f)};
}

// The whole rule of fused_sum, for any terms.
// `factors` holds two rows of `lanes` values for each term, and the result replaces its first row.
TILEWRIGHT_OUT_OF_LINE __attribute__((cold)) inline void fused_sum_in_doubles(float* factors, unsigned terms,
                                                                              unsigned lanes,
                                                                              bool has_product) {
#pragma nounroll
  for (float* lane = factors; lane != factors + lanes; ++lane) {
    double plain = 0, top = 0, sum = 0;
    for (const float* a = lane; a < lane + 2 * terms * lanes; a += 2 * lanes) {
      const double unit = exponent_unit(*a) * exponent_unit(a[lanes]);
      top = unit > top ? unit : top;
      plain += double(*a) * a[lanes];
    }
    for (const float* a = lane; a < lane + 2 * terms * lanes; a += 2 * lanes) {
      sum += aligned_term(double(*a) * a[lanes], top);
    }
    *lane = rounded_sum(sum, plain, has_product);
  }
}

// Rounds each term to the last place of `top`, a power of two from 2^-100 to 2^120, and adds them.
template <unsigned N, class... Terms>
TILEWRIGHT_INLINE Floats<N> aligned_sum(Vec<uint32, N> top, Terms... terms) {
  const Floats<N> scale = reinterpret<float>(bits_of_power(23) + bits_of_power(0) - top);
  const Vec<int32, N> sum = (nearest_integer(terms * scale) + ...);
  return convert<float>(sum) * reinterpret<float>(top - (23 << 23));
}

// One add or multiply-accumulate step, by the rule in rules.h.
template <unsigned N, class... Terms>
TILEWRIGHT_INLINE Floats<N> fused_sum(const Terms&... terms) {
  TILEWRIGHT_ISSUES(FloatSum, 32, N);
  using Bits = Vec<uint32, N>;
  // Between these exponents, scaling to integers and back is exact.
  constexpr uint32 kLeast = bits_of_power(-100), kMost = bits_of_power(120);
  Bits top{};
  ((top = greater(top, unit_bits_of(terms))), ...);
  const Bits magnitudes = (reinterpret<uint32>(value_of(terms)) | ...) & ~kSignBit;
  top = magnitudes == 0 ? Bits(kLeast) : top;
  if (any(top - kLeast > kMost - kLeast)) [[unlikely]] {
    Product<N> factors[] = {factors_of(terms)...};
    fused_sum_in_doubles(reinterpret_cast<float*>(factors), sizeof...(Terms), N,
                         (std::is_same_v<Terms, Product<N>> || ...));
    return factors[0].a;
  }
  return aligned_sum<N>(top, value_of(terms)...);
}

// A product alone is exact, unless it leaves the normal range.
template <unsigned N>
TILEWRIGHT_INLINE Floats<N> lone_product(Floats<N> a, Floats<N> b) {
  using Bits = Vec<uint32, N>;
  const Floats<N> product = a * b;
  const Bits bits = reinterpret<uint32>(product);
  return reinterpret<float>(is_nan(product) ? Bits(kDeviceNan) : (bits & kExponentBits) == 0 ? Bits{} : bits);
}

template <unsigned N>
TILEWRIGHT_INLINE Floats<N> bfloat_product(Vec<uint16, N> a, Vec<uint16, N> b, bool negate) {
  TILEWRIGHT_ISSUES(Product, 16, N, 16, 1);
  return lone_product(negate ? -widen(a) : widen(a), widen(b));
}

// How floats are multiplied: each factor is split into three bfloat16 parts, and the largest products are
// summed.
struct Emulation {
  unsigned products = 9;
  bool split_by_floor = false;
};

// The parts whose products come before that of the two largest, in turn.
inline constexpr uint8 kPartOrder[8][2] = {{2, 2}, {2, 1}, {1, 2}, {0, 2}, {1, 1}, {2, 0}, {1, 0}, {0, 1}};

// The three bfloat16s that stand for an ordinary float.
template <unsigned N, class Round>
TILEWRIGHT_INLINE void split_ordinary(Floats<N> (&parts)[3], Floats<N> whole, Round round) {
  parts[0] = round(whole);
  // What is left has 16 bits, and then 8, so no more are lost.
  const Floats<N> rest = left_by_rounding(whole, parts[0]);
  parts[1] = round(rest);
  parts[2] = rest - parts[1];
}

// As add_any_product, for factors so near to 1 that no part or product leaves the normal range.
template <Emulation How, unsigned N>
TILEWRIGHT_INLINE Floats<N> add_ordinary_product(Floats<N> accumulator, Floats<N> x, Floats<N> y,
                                                 bool subtract, unsigned mode) {
  Floats<N> parts[2][3];
  const auto split = [&](auto round) __attribute__((always_inline)) {
    split_ordinary(parts[0], x, round);
    split_ordinary(parts[1], y, round);
  };
  if (mode == kNearestEven) {
    split([](Floats<N> whole) __attribute__((always_inline)) { return nearest_ordinary_bfloat(whole); });
  } else {
    split([mode](Floats<N> whole)
              __attribute__((always_inline)) { return round_finite_to_bfloat(whole, mode); });
  }
  if (subtract) {
    for (Floats<N>& part : parts[0]) part = -part;
  }
  constexpr unsigned kFirst = 9 - How.products;
  Floats<N> sum = parts[0][kPartOrder[kFirst][0]] * parts[1][kPartOrder[kFirst][1]];
#pragma unroll
  for (unsigned i = kFirst + 1; i < 8; ++i) {
    const Floats<N> a = parts[0][kPartOrder[i][0]], b = parts[1][kPartOrder[i][1]];
    sum = ordinary_sum(sum, a, b, product_reach(ordinary_unit(a), 2 * ordinary_unit(b)));
  }
  // The small parts' sum is below the largest product's unit, so it has no say in the last place.
  const Floats<N> unit =
      exact_multiply_add(ordinary_unit(parts[0][0]), ordinary_unit(parts[1][0]), Floats<N>(0x1p-100f));
  return aligned_sum<N>(greater(reinterpret<uint32>(unit), reinterpret<uint32>(accumulator) & kExponentBits),
                        accumulator, parts[0][0] * parts[1][0], sum);
}

template <Emulation How, unsigned N>
TILEWRIGHT_OUT_OF_LINE void add_any_product(Floats<N>& accumulator, const Floats<N>& x, const Floats<N>& y,
                                            bool subtract, unsigned mode) {
  Floats<N> parts[2][3];
#pragma nounroll
  for (int factor = 0; factor < 2; ++factor) {
    Floats<N> rest = factor == 0 ? x : y;
    const uint32 sign = subtract && factor == 0 ? kSignBit : 0;
#pragma unroll
    for (int i = 0; i < 3; ++i) {
      const Floats<N> part = round_to_bfloat(rest, mode);
      parts[factor][i] = reinterpret<float>(reinterpret<uint32>(part) ^ sign);
      rest = i < 2 ? fused_sum<N>(rest, -part) : rest;
    }
  }

  constexpr unsigned kFirst = 9 - How.products;
  Floats<N> sum = lone_product(parts[0][kPartOrder[kFirst][0]], parts[1][kPartOrder[kFirst][1]]);
#pragma nounroll
  for (unsigned i = kFirst + 1; i < 8; ++i) {
    sum = fused_sum<N>(sum, Product<N>{parts[0][kPartOrder[i][0]], parts[1][kPartOrder[i][1]]});
  }
  accumulator = fused_sum<N>(sum, accumulator, Product<N>{parts[0][0], parts[1][0]});
}

template <Emulation How, unsigned N>
TILEWRIGHT_INLINE_LATE void add_float_product(Floats<N>& accumulator, const Floats<N>& x, const Floats<N>& y,
                                              bool subtract) {
  const unsigned mode = How.split_by_floor ? kFloor : core_rounding;
  if (are_ordinary<-30, 50>(reinterpret<uint32>(x), reinterpret<uint32>(y)) &&
      are_ordinary<-100, 120>(reinterpret<uint32>(accumulator))) [[likely]] {
    accumulator = add_ordinary_product<How, N>(accumulator, x, y, subtract, mode);
    return;
  }
  Floats<N> result = accumulator;
  add_any_product<How, N>(result, Floats<N>(x), Floats<N>(y), subtract, mode);
  accumulator = result;
}

// accumulator + a * b or accumulator - a * b, for bfloat16 lanes and for float lanes.
template <Emulation How, class T, unsigned N>
TILEWRIGHT_INLINE Floats<N> add_product(Floats<N> accumulator, Vec<T, N> a, Vec<T, N> b,
                                        bool subtract = false) {
  TILEWRIGHT_ISSUES(Product, 16, N, 16, std::is_same_v<T, float> ? How.products : 1);
  if constexpr (std::is_same_v<T, float>) {
    add_float_product<How, N>(accumulator, a, b, subtract);
    return accumulator;
  } else {
    return fused_sum<N>(accumulator, Product<N>{subtract ? -widen(a) : widen(a), widen(b)});
  }
}

// The bit patterns of bfloat16 or float lanes, seen as the comparison instructions see them.
template <class T, unsigned N>
struct Ordered {
  using Signed = Integer<kBits<T>, true>;
  static constexpr Signed kMagnitude = std::numeric_limits<Signed>::max();
  static constexpr Signed kInfinity = kExponentBits >> (32 - kBits<T>);

  TILEWRIGHT_INLINE explicit Ordered(Vec<T, N> v) : bits(reinterpret<Signed>(v)) {}

  // Grows with the value, with -0 below +0.
  TILEWRIGHT_INLINE Vec<Signed, N> rank() const { return bits ^ ((bits >> (kBits<T> - 1)) & kMagnitude); }
  TILEWRIGHT_INLINE auto is_number() const { return (bits & kMagnitude) <= kInfinity; }
  // What adding +0 leaves.
  TILEWRIGHT_INLINE Vec<T, N> flushed() const {
    TILEWRIGHT_ISSUES(FloatSum, 32, N);
    return reinterpret<T>((bits & kInfinity) == 0 ? Vec<Signed, N>{} : bits);
  }

  Vec<Signed, N> bits;
};

// The two comparison instructions, for lanes of any element type T.
template <class T, class V>
TILEWRIGHT_INLINE auto is_less(V a, V b) {
  if constexpr (Floating<T>) {
    TILEWRIGHT_ISSUES(FloatCompare, kBits<T>, sizeof(V) / sizeof(T));
    const Ordered x(a), y(b);
    return (x.rank() < y.rank()) & x.is_number() & y.is_number();
  } else {
    return a < b;
  }
}

template <class T, class V>
TILEWRIGHT_INLINE auto is_at_least(V a, V b) {
  if constexpr (Floating<T>) {
    TILEWRIGHT_ISSUES(FloatCompare, kBits<T>, sizeof(V) / sizeof(T));
    const Ordered x(a), y(b);
    return (x.rank() >= y.rank()) & x.is_number() & y.is_number();
  } else {
    return a >= b;
  }
}

}  // namespace tilewright::lanes
