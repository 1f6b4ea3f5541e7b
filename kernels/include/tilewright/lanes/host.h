// The few operations for which the optimiser does not find the host's instruction by itself.
// Each has a portable form, and an x86 form applied one register at a time.
#pragma once

#include "tilewright/lanes/vec.h"

namespace tilewright::lanes {

#if defined(__AVX512BW__)
inline constexpr unsigned kHostBytes = 64;
#elif defined(__AVX2__)
inline constexpr unsigned kHostBytes = 32;
#else
inline constexpr unsigned kHostBytes = 16;
#endif

#if defined(__x86_64__)
inline constexpr bool kX86 = true;
#else
inline constexpr bool kX86 = false;
#endif

#if (defined(__AVX512VNNI__) && defined(__AVX512VL__)) || defined(__AVXVNNI__)
inline constexpr bool kHasByteDot = true;
#else
inline constexpr bool kHasByteDot = false;
#endif

// The builtins take GCC-style vectors.
template <class T, unsigned N>
TILEWRIGHT_INLINE auto to_builtin(Vec<T, N> v) {
  typedef T Builtin __attribute__((vector_size(N * sizeof(T))));
  return (Builtin)v;
}

// out[i] = a[2i] * b[2i] + a[2i + 1] * b[2i + 1], wrapping.
template <unsigned N>
TILEWRIGHT_INLINE Vec<int32, N / 2> dot_pairs(Vec<int16, N> a, Vec<int16, N> b) {
  using Sums = Vec<int32, N / 2>;
  if constexpr (!kX86 || sizeof(a) < 16) {
    const auto products = convert<int32>(a) * convert<int32>(b);
    return gather<0, Axis{N / 2, 2}>(products, products) + gather<1, Axis{N / 2, 2}>(products, products);
  } else if constexpr (sizeof(a) > kHostBytes) {
    return join(dot_pairs(low_half(a), low_half(b)), dot_pairs(high_half(a), high_half(b)));
  } else if constexpr (sizeof(a) == 64) {
    return (Sums)__builtin_ia32_pmaddwd512(to_builtin(a), to_builtin(b));
  } else if constexpr (sizeof(a) == 32) {
    return (Sums)__builtin_ia32_pmaddwd256(to_builtin(a), to_builtin(b));
  } else {
    return (Sums)__builtin_ia32_pmaddwd128(to_builtin(a), to_builtin(b));
  }
}

// The same for unsigned and signed bytes, on x86. Each sum must fit.
template <unsigned N>
TILEWRIGHT_INLINE Vec<int16, N / 2> dot_byte_pairs(Vec<uint8, N> a, Vec<int8, N> b) {
  using Sums = Vec<int16, N / 2>;
  const auto x = to_builtin(reinterpret<char>(a)), y = to_builtin(reinterpret<char>(b));
  if constexpr (N > kHostBytes) {
    return join(dot_byte_pairs(low_half(a), low_half(b)), dot_byte_pairs(high_half(a), high_half(b)));
  } else if constexpr (N == 64) {
    return (Sums)__builtin_ia32_pmaddubsw512(x, y);
  } else {
    return (Sums)__builtin_ia32_pmaddubsw256(x, y);
  }
}

// Adds the four products of each lane's unsigned bytes in `a` and signed bytes in `b`. Needs kHasByteDot.
template <unsigned N>
TILEWRIGHT_INLINE Vec<int32, N> add_byte_dots(Vec<int32, N> sums, Vec<int32, N> a, Vec<int32, N> b) {
  using Sums = Vec<int32, N>;
  if constexpr (sizeof(a) > kHostBytes) {
    return join(add_byte_dots(low_half(sums), low_half(a), low_half(b)),
                add_byte_dots(high_half(sums), high_half(a), high_half(b)));
  } else if constexpr (sizeof(a) == 64) {
    return (Sums)__builtin_ia32_vpdpbusd512(to_builtin(sums), to_builtin(a), to_builtin(b));
  } else if constexpr (sizeof(a) == 32) {
    return (Sums)__builtin_ia32_vpdpbusd256(to_builtin(sums), to_builtin(a), to_builtin(b));
  } else {
    return (Sums)__builtin_ia32_vpdpbusd128(to_builtin(sums), to_builtin(a), to_builtin(b));
  }
}

// a b + c, where the product is exact, so that fusing it changes nothing.
template <unsigned N>
TILEWRIGHT_INLINE Vec<float, N> exact_multiply_add(Vec<float, N> a, Vec<float, N> b, Vec<float, N> c) {
#pragma clang fp contract(on)
  return a * b + c;
}

// The nearest integer, ties to even. The values must fit.
template <unsigned N>
TILEWRIGHT_INLINE Vec<int32, N> nearest_integer(Vec<float, N> v) {
  using Integers = Vec<int32, N>;
  if constexpr (!kX86) {
    return convert<int32>(__builtin_elementwise_roundeven(v));
  } else if constexpr (sizeof(v) < 16) {
    return resize<N>(nearest_integer(resize<4>(v)));
  } else if constexpr (sizeof(v) > kHostBytes) {
    return join(nearest_integer(low_half(v)), nearest_integer(high_half(v)));
  } else if constexpr (sizeof(v) == 64) {
    constexpr int kCurrentRounding = 4;
    return (Integers)__builtin_ia32_cvtps2dq512_mask(to_builtin(v), to_builtin(Integers{}), 0xFFFF,
                                                     kCurrentRounding);
  } else if constexpr (sizeof(v) == 32) {
    return (Integers)__builtin_ia32_cvtps2dq256(to_builtin(v));
  } else {
    return (Integers)__builtin_ia32_cvtps2dq(to_builtin(v));
  }
}

// The entries at these byte offsets in a table of `bytes` bytes.
template <class T, unsigned N>
TILEWRIGHT_INLINE Vec<T, N> table_entries(const char* table, unsigned bytes, Vec<uint32, N> offsets) {
  if constexpr (kHostBytes == 64 && sizeof(T) == 2 && N <= 32) {
    // One instruction looks up every lane in a page of two registers.
    using Words = Vec<int16, 64 / sizeof(T)>;
    constexpr unsigned kPage = 2 * sizeof(Words), kMaxPages = 16;
    if (bytes % kPage == 0 && bytes <= kMaxPages * kPage) {
      const Words indices = resize<32>(convert<int16>(offsets)) >> 1;
      Words entries{};
      for (const char* page = table; page != table + bytes; page += kPage) {
        const auto found =
            (Words)__builtin_ia32_vpermi2varhi512(to_builtin(read<Words>(page)), to_builtin(indices),
                                                  to_builtin(read<Words>(page + sizeof(Words))));
        entries = indices >= int16((page - table) / 2) ? found : entries;
      }
      return reinterpret<T>(resize<N>(entries));
    }
  }
  asm("" : "+m"(offsets));  // Reading lanes from memory is faster than extracting them.
  Vec<T, N> entries{};
#pragma unroll
  for (unsigned i = 0; i < N; ++i) {
    entries[i] = read<T>(table + read<uint32>(reinterpret_cast<const uint32*>(&offsets) + i));
  }
  return entries;
}

}  // namespace tilewright::lanes
