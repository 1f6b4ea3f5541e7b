// Reductions of a vector to one lane, grouped as the device groups them.
#pragma once

#include "tilewright/aie/multiply.h"

namespace aie {
namespace detail {

// Combines the lower half with the upper until the first Lanes hold the result. The last steps stay within
// the narrowest vector.
template <unsigned Lanes, unsigned Left = 0, class T, unsigned N, class Combine>
TILEWRIGHT_INLINE auto fold_halves(const vector<T, N>& v, Combine combine) {
  constexpr unsigned kLeft = Left == 0 ? N : Left;
  if constexpr (kLeft <= Lanes) {
    return v;
  } else if constexpr (vector<T, N>::bits() > 128) {
    return fold_halves<Lanes>(combine(v.template extract<N / 2>(0), v.template extract<N / 2>(1)), combine);
  } else {
    const auto upper = vector<T, N>::from_raw(gather<kLeft / 2, Axis{N, 1}>(v.raw(), v.raw()));
    return fold_halves<Lanes, kLeft / 2>(combine(v, upper), combine);
  }
}

// Narrowed as a lane of an accumulator is.
template <class T, class Tag>
TILEWRIGHT_INLINE T narrowed_sum(Lane<Tag> sum) {
  return accum<Tag, 16>::from_raw(sum).template to_vector<T>()[0];
}

inline constexpr auto kAdd = [](const auto& a, const auto& b) { return aie::add(a, b); };

// Adds successive chunks from left to right.
template <unsigned Chunk, unsigned N>
TILEWRIGHT_INLINE vector<float, Chunk> sum_chunks(const vector<float, N>& v) {
  vector<float, Chunk> sum = v.template extract<Chunk>(0);
  for (unsigned slot = 1; slot < N / Chunk; ++slot) {
    sum = aie::add(sum, v.template extract<Chunk>(slot));
  }
  return sum;
}

// The sum, in the first lane.
template <class T, unsigned N>
TILEWRIGHT_INLINE vector<float, 4> float_sum(const vector<T, N>& v) {
  if constexpr (kAie2p) {
    return fold_halves<1>(sum_chunks<(N < 32 ? N : 32)>(vector<float, N>::from_raw(widen(v.raw()))), kAdd);
  } else if constexpr (Bfloat<T>) {
    constexpr int kSums = N < 32 ? N / 8 : 4;
    const auto one = broadcast<T, 8>(T(1.0f)).raw();
    Floats<kSums> sums{};
    for (unsigned slot = 0; slot < N / (8 * kSums); ++slot) {
      sums = add_fused_dots<Walk{1, {kSums, 8}}, Walk{0, {kSums, 0}}>(
          sums, v.template extract<8 * kSums>(slot).raw(), one, std::make_integer_sequence<int, 8>{});
    }
    return fold_halves<1, kSums>(vector<float, 4>::from_raw(resize<4>(sums)), kAdd);
  } else if constexpr (N >= 64) {
    return fold_halves<1>(
        aie::add(sum_chunks<16>(v.template extract<N / 2>(0)), sum_chunks<16>(v.template extract<N / 2>(1))),
        kAdd);
  } else {
    return fold_halves<1>(v, kAdd);
  }
}

}  // namespace detail

template <class T, unsigned N>
TILEWRIGHT_INLINE T reduce_add(const vector<T, N>& v) {
  if constexpr (detail::Complex<T>) {
    // Zeros fill out each part, which alone might not make a vector.
    const auto sum = [](auto part) {
      return reduce_add(vector<detail::Part<T>, 2 * N>::from_raw(detail::join(part, decltype(part){})));
    };
    return {sum(detail::parts_of<detail::kReal, T, N>(v.raw())),
            sum(detail::parts_of<detail::kImaginary, T, N>(v.raw()))};
  } else if constexpr (detail::Floating<T>) {
    return detail::narrowed_sum<T, accfloat>(detail::float_sum(v)[0]);
  } else if constexpr (detail::FourBit<T>) {
    return reduce_add(v.unpack());
  } else if (sizeof(T) == 4 || detail::core_saturation == detail::kWrap) {
    return __builtin_reduce_add(v.raw());
  } else {
    // Only the last 128 bits are summed exactly; the folding before that wraps.
    const auto last = detail::fold_halves<16 / sizeof(T)>(v, detail::kAdd);
    return detail::narrowed_sum<T, acc32>(__builtin_reduce_add(detail::convert<int32>(last.raw())));
  }
}

template <detail::Floating T, unsigned N>
TILEWRIGHT_INLINE T reduce_add(const accum<accfloat, N>& sums) {
  return detail::narrowed_sum<T, accfloat>(reduce_add(sums.to_vector()));
}

template <class T, unsigned N, class... More>
TILEWRIGHT_INLINE vector<T, N> reduce_add_v(const vector<T, N>& first, const More&... more) {
  return vector<T, N>(reduce_add(first), reduce_add(more)...);
}

#define TILEWRIGHT_REDUCTION(name, combined)                                                      \
  template <class T, unsigned N>                                                                  \
  TILEWRIGHT_INLINE T name(const vector<T, N>& v) {                                               \
    if constexpr (detail::FourBit<T>) {                                                           \
      return name(v.unpack());                                                                    \
    } else {                                                                                      \
      return detail::fold_halves<1>(v, [](const auto& a, const auto& b) { return combined; })[0]; \
    }                                                                                             \
  }
TILEWRIGHT_REDUCTION(reduce_min, aie::min(a, b))
TILEWRIGHT_REDUCTION(reduce_max, aie::max(a, b))
TILEWRIGHT_REDUCTION(reduce_mul, aie::mul(a, b).template to_vector<T>())
#undef TILEWRIGHT_REDUCTION

template <detail::Tag Tag, class T, unsigned N>
TILEWRIGHT_INLINE T reduce_mul(const vector<T, N>& v) {
  return detail::fold_halves<1>(
      v, [](const auto& a, const auto& b) { return aie::mul<Tag>(a, b).template to_vector<T>(); })[0];
}

#define TILEWRIGHT_NO_FIRST_VALUE(name)                                           \
  template <class T, unsigned N>                                                  \
  TILEWRIGHT_UNSUPPORTED("a reduction with a first value; combine it afterwards") \
  T name(const T&, const vector<T, N>&);
TILEWRIGHT_NO_FIRST_VALUE(reduce_add)
TILEWRIGHT_NO_FIRST_VALUE(reduce_min)
TILEWRIGHT_NO_FIRST_VALUE(reduce_max)
#undef TILEWRIGHT_NO_FIRST_VALUE

#define TILEWRIGHT_OLD_NAME(old_name, name)               \
  template <Vector... V>                                  \
  TILEWRIGHT_INLINE auto old_name(const V&... operands) { \
    return aie::name(operands...);                        \
  }
TILEWRIGHT_OLD_NAME(add_reduce, reduce_add)
TILEWRIGHT_OLD_NAME(add_reduce_v, reduce_add_v)
TILEWRIGHT_OLD_NAME(min_reduce, reduce_min)
TILEWRIGHT_OLD_NAME(max_reduce, reduce_max)
TILEWRIGHT_OLD_NAME(mul_reduce, reduce_mul)
#undef TILEWRIGHT_OLD_NAME

}  // namespace aie
