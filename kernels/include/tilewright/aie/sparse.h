// Sparse vectors, which are the second factor of some mmul shapes, and the stream that reads them.
//
// In memory, each 64 bytes of a vector are a 64-bit mask and then the bytes whose bits are set, padded to a
// multiple of four. At most two of each four bits are set.
#pragma once

#include <cassert>

#include "tilewright/aie/mask.h"
#include "tilewright/aie/vector.h"

namespace aie {

template <class T, unsigned N = detail::kNativeLanes<T>>
class sparse_vector {
  static constexpr unsigned kBytes = N * detail::kBits<T> / 8;
  static_assert(detail::Element<T> && detail::kBits<T> <= 16 && !(detail::Bfloat<T> && detail::kAie2p) &&
                    (kBytes == 128 || (kBytes == 256 && !detail::FourBit<T>)),
                "this sparse vector is not supported on this architecture");

 public:
  using value_type = T;

  static constexpr unsigned size() { return N; }
  static constexpr unsigned type_bits() { return detail::kBits<T>; }
  static constexpr unsigned bits() { return 8 * kBytes; }
  static constexpr unsigned bytes() { return kBytes; }
  static constexpr unsigned sparsity_ratio() { return 2; }
  static constexpr unsigned mask_bits() { return kBytes; }
  static constexpr unsigned memory_bits() { return bits() / 2 + mask_bits(); }
  static constexpr unsigned memory_bytes() { return memory_bits() / 8; }
  static constexpr bool is_signed() { return detail::kSigned<T>; }
  static constexpr bool is_complex() { return false; }
  static constexpr bool is_floating_point() { return detail::Bfloat<T>; }
  static constexpr bool is_integral() { return !is_floating_point(); }

  template <unsigned M>
  TILEWRIGHT_INLINE sparse_vector<T, M> extract(unsigned slot) const {
    return {dense.template extract<M>(slot), present.template extract<sparse_vector<T, M>::bytes()>(slot)};
  }

  template <unsigned M>
  TILEWRIGHT_INLINE sparse_vector& insert(unsigned slot, const sparse_vector<T, M>& piece) {
    dense.insert(slot, piece.dense);
    present.insert(slot, piece.present);
    return *this;
  }

  // Two bytes for each four. A lone byte goes first if it is one of the first two, and otherwise second.
  vector<T, N / 2> extract_data() const {
    const auto bytes = detail::reinterpret<uint8>(dense.stored());
    detail::Vec<uint8, kBytes / 2> pairs{};
    for (unsigned group = 0; group < kBytes / 4; ++group) {
      const unsigned four = present.template extract<4>(group).to_uint32();
      for (unsigned i = 0; i < 4; ++i) {
        const bool is_second = (four & ((1u << i) - 1)) != 0 || (i >= 2 && four == 1u << i);
        if (four >> i & 1) {
          pairs[2 * group + is_second] = bytes[4 * group + i];
        }
      }
    }
    return vector<T, N / 2>::from_stored(pairs);
  }

  // Ours, not the API's: every lane, and which bytes memory held.
  vector<T, N> dense;
  mask<kBytes> present;
};

template <class X>
concept SparseVector = std::is_same_v<X, sparse_vector<typename X::value_type, X::size()>>;

namespace detail {

// Expands one mask's worth into 64 bytes, moves `next` past it, and gives the mask.
__attribute__((noinline)) inline uint64_t expand_sparse_bytes(const uint8*& next, uint8* bytes) {
  const auto present = read<uint64_t>(next);
  next += sizeof present;
  unsigned taken = 0;
  for (unsigned i = 0; i < 64; ++i) {
    assert(__builtin_popcountll(present >> (i & ~3u) & 15) <= 2 &&
           "a sparse mask may set only two of each four bits");
    bytes[i] = present >> i & 1 ? next[taken++] : 0;
  }
  next += (taken + 3) & ~3u;
  return present;
}

}  // namespace detail

template <class T, unsigned N, aie_dm_resource = aie_dm_resource::none>
class sparse_vector_input_buffer_stream {
 public:
  using vector_type = sparse_vector<T, N>;

  TILEWRIGHT_INLINE sparse_vector_input_buffer_stream(const T* start)
      : next_(detail::aligned_address(reinterpret_cast<const uint8*>(start), 4)) {}

  TILEWRIGHT_INLINE vector_type pop() {
    vector_type v;
    for (unsigned slot = 0; slot < vector_type::bytes() / 64; ++slot) {
      uint8* bytes = reinterpret_cast<uint8*>(&v.dense) + 64 * slot;
      v.present.insert(slot, mask<64>::from_uint64(detail::expand_sparse_bytes(next_, bytes)));
    }
    return v;
  }

  TILEWRIGHT_INLINE sparse_vector_input_buffer_stream& operator>>(vector_type& v) {
    v = pop();
    return *this;
  }

 private:
  const uint8* next_;
};

}  // namespace aie
