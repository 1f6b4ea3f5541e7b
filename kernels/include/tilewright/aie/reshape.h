// Moving lanes: shifts, filters, interleaving, transposition and reversal.
#pragma once

#include "tilewright/aie/vector.h"

namespace aie {
namespace detail {

// Calls Shuffle::run<Size> for the power of two that a kernel gives at run time. It is nearly always a
// constant, and then one shuffle remains.
template <class Shuffle, unsigned Size, class V>
TILEWRIGHT_INLINE auto for_size(unsigned size, V a, V b) {
  if constexpr (Size > 1) {
    if (size < Size) {
      return for_size<Shuffle, Size / 2>(size, a, b);
    }
  }
  return Shuffle::template run<Size>(a, b);
}

// The even or the odd chunks of `a` followed by `b`.
template <int Parity>
struct EveryOtherChunk {
  template <int Chunk, class T, unsigned N>
  TILEWRIGHT_INLINE static Vec<T, N> run(Vec<T, N> a, Vec<T, N> b) {
    return gather<Parity * Chunk, Axis{Chunk, 1}, Axis{N / Chunk, 2 * Chunk}>(a, b);
  }
};

struct AlternateChunks {
  template <int Chunk, class T, unsigned N>
  TILEWRIGHT_INLINE static Vec<T, 2 * N> run(Vec<T, N> a, Vec<T, N> b) {
    return gather<0, Axis{Chunk, 1}, Axis{2, N}, Axis{N / Chunk, Chunk}>(a, b);
  }
};

struct TransposeRows {
  template <int Rows, class T, unsigned N>
  TILEWRIGHT_INLINE static Vec<T, N> run(Vec<T, N> v, Vec<T, N>) {
    return transposed<1, Rows, N / Rows>(v);
  }
};

template <int Parity, class T, unsigned N>
TILEWRIGHT_INLINE vector<T, N / 2> every_other_chunk(const vector<T, N>& v, unsigned chunk) {
  TILEWRIGHT_ISSUES(Shuffle, kBits<T>, N / 2);
  return vector<T, N / 2>::from_raw(
      for_size<EveryOtherChunk<Parity>, N / 2>(chunk, low_half(v.raw()), high_half(v.raw())));
}

}  // namespace detail

template <class T, unsigned N>
TILEWRIGHT_INLINE vector<T, N> shuffle_down_fill(const vector<T, N>& v, const vector<T, N>& fill,
                                                 unsigned count) {
  TILEWRIGHT_ISSUES(Shuffle, detail::kBits<T>, N);
  return vector<T, N>::from_raw(detail::window(v.raw(), fill.raw(), count < N ? count : N));
}

template <class T, unsigned N>
TILEWRIGHT_INLINE vector<T, N> shuffle_up_fill(const vector<T, N>& v, const vector<T, N>& fill,
                                               unsigned count) {
  return shuffle_down_fill(fill, v, count < N ? N - count : 0);
}

template <class T, unsigned N>
TILEWRIGHT_INLINE vector<T, N> shuffle_down(const vector<T, N>& v, unsigned count) {
  return shuffle_down_fill(v, vector<T, N>(), count);
}

template <class T, unsigned N>
TILEWRIGHT_INLINE vector<T, N> shuffle_up(const vector<T, N>& v, unsigned count) {
  return shuffle_up_fill(v, vector<T, N>(), count);
}

template <class T, unsigned N>
TILEWRIGHT_INLINE vector<T, N> shuffle_down_rotate(const vector<T, N>& v, unsigned count) {
  return shuffle_down_fill(v, v, count % N);
}

template <class T, unsigned N>
TILEWRIGHT_INLINE vector<T, N> shuffle_up_rotate(const vector<T, N>& v, unsigned count) {
  return shuffle_up_fill(v, v, count % N);
}

template <class T, unsigned N>
TILEWRIGHT_INLINE vector<T, N> shuffle_down_replicate(const vector<T, N>& v, unsigned count) {
  return shuffle_down_fill(v, vector<T, N>::from_raw(v.raw()[N - 1]), count);
}

template <class T, unsigned N>
TILEWRIGHT_INLINE vector<T, N> shuffle_up_replicate(const vector<T, N>& v, unsigned count) {
  return shuffle_up_fill(v, vector<T, N>::from_raw(v.raw()[0]), count);
}

template <class T, unsigned N>
TILEWRIGHT_INLINE vector<T, N / 2> filter_even(const vector<T, N>& v, unsigned chunk = 1) {
  return detail::every_other_chunk<0>(v, chunk);
}

template <class T, unsigned N>
TILEWRIGHT_INLINE vector<T, N / 2> filter_odd(const vector<T, N>& v, unsigned chunk = 1) {
  return detail::every_other_chunk<1>(v, chunk);
}

template <class T, unsigned N>
TILEWRIGHT_INLINE std::pair<vector<T, N>, vector<T, N>> interleave_zip(const vector<T, N>& a,
                                                                       const vector<T, N>& b,
                                                                       unsigned chunk) {
  TILEWRIGHT_ISSUES(Shuffle, detail::kBits<T>, 2 * N);
  const auto both = detail::for_size<detail::AlternateChunks, N>(chunk, a.raw(), b.raw());
  return {vector<T, N>::from_raw(detail::low_half(both)), vector<T, N>::from_raw(detail::high_half(both))};
}

template <class T, unsigned N>
TILEWRIGHT_INLINE std::pair<vector<T, N>, vector<T, N>> interleave_unzip(const vector<T, N>& a,
                                                                         const vector<T, N>& b,
                                                                         unsigned chunk) {
  TILEWRIGHT_ISSUES(Shuffle, detail::kBits<T>, 2 * N);
  return {vector<T, N>::from_raw(detail::for_size<detail::EveryOtherChunk<0>, N>(chunk, a.raw(), b.raw())),
          vector<T, N>::from_raw(detail::for_size<detail::EveryOtherChunk<1>, N>(chunk, a.raw(), b.raw()))};
}

// The device works a shuffle out once from these. Here they only carry the chunk size.
template <class T, unsigned N>
struct interleave_zip_mode {
  TILEWRIGHT_INLINE explicit interleave_zip_mode(unsigned lanes) : chunk(lanes) {}
  unsigned chunk;
};

template <class T, unsigned N>
struct interleave_unzip_mode {
  TILEWRIGHT_INLINE explicit interleave_unzip_mode(unsigned lanes) : chunk(lanes) {}
  unsigned chunk;
};

template <class T, unsigned N>
struct filter_mode {
  TILEWRIGHT_INLINE static filter_mode even(unsigned lanes) { return {lanes, false}; }
  TILEWRIGHT_INLINE static filter_mode odd(unsigned lanes) { return {lanes, true}; }
  unsigned chunk;
  bool is_odd;
};

template <class T, unsigned N>
TILEWRIGHT_INLINE auto interleave_zip(const vector<T, N>& a, const vector<T, N>& b,
                                      interleave_zip_mode<T, N> mode) {
  return interleave_zip(a, b, mode.chunk);
}

template <class T, unsigned N>
TILEWRIGHT_INLINE auto interleave_unzip(const vector<T, N>& a, const vector<T, N>& b,
                                        interleave_unzip_mode<T, N> mode) {
  return interleave_unzip(a, b, mode.chunk);
}

template <class T, unsigned N>
TILEWRIGHT_INLINE vector<T, N / 2> filter(const vector<T, N>& v, filter_mode<T, N> mode) {
  return mode.is_odd ? filter_odd(v, mode.chunk) : filter_even(v, mode.chunk);
}

template <class T, unsigned N>
TILEWRIGHT_INLINE vector<T, N> transpose(const vector<T, N>& v, unsigned rows, unsigned /*columns*/) {
  TILEWRIGHT_ISSUES(Shuffle, detail::kBits<T>, N);
  return vector<T, N>::from_raw(detail::for_size<detail::TransposeRows, N / 2>(rows % N, v.raw(), v.raw()));
}

template <class T, unsigned N>
TILEWRIGHT_INLINE vector<T, N> reverse(const vector<T, N>& v) {
  TILEWRIGHT_ISSUES(Shuffle, detail::kBits<T>, N);
  return vector<T, N>::from_raw(detail::gather<N - 1, detail::Axis{N, -1}>(v.raw(), v.raw()));
}

namespace detail {

// Published kernels call this internal name.
template <class T, unsigned N>
struct transpose {
  TILEWRIGHT_INLINE static vector<T, N> run(const vector<T, N>& v, unsigned rows, unsigned columns) {
    return aie::transpose(v, rows, columns);
  }
};

}  // namespace detail
}  // namespace aie
