// Vector loads and stores.
#pragma once

#include <cstddef>

#include "tilewright/aie/vector.h"

namespace aie {

inline constexpr unsigned vector_decl_align = detail::required_alignment(64);

template <class T, unsigned N>
inline constexpr unsigned vector_ldst_align_v = detail::required_alignment(vector<T, N>::bytes());

template <class T, unsigned N>
inline constexpr unsigned vector_ldst_align_elems_v = vector_ldst_align_v<T, N> * 8 / detail::kBits<T>;

template <class T>
inline constexpr unsigned native_vector_length_v = detail::kNativeLanes<T>;

namespace detail {

// Where a lane count may be left out, zero stands for the native length.
template <class T, unsigned N>
using Loaded = vector<std::remove_const_t<T>, N == 0 ? kNativeLanes<std::remove_const_t<T>> : N>;

template <class T>
TILEWRIGHT_INLINE T* floor_address(T* pointer, size_t bytes) {
  return (T*)((const char*)pointer - (reinterpret_cast<uintptr_t>(pointer) & (bytes - 1)));
}

}  // namespace detail

template <unsigned N = 0, aie_dm_resource = aie_dm_resource::none, class T>
TILEWRIGHT_INLINE detail::Loaded<T, N> load_v(const T* address) {
  detail::Loaded<T, N> v;
  v.load(address);
  return v;
}

template <aie_dm_resource, class T>
TILEWRIGHT_INLINE vector<T> load_v(const T* address) {
  return load_v(address);
}

template <unsigned N = 0, aie_dm_resource = aie_dm_resource::none, class T>
TILEWRIGHT_INLINE detail::Loaded<T, N> load_unaligned_v(const T* address, unsigned aligned_elems = 1) {
  detail::Loaded<T, N> v;
  v.load_unaligned(address, aligned_elems);
  return v;
}

template <aie_dm_resource, class T>
TILEWRIGHT_INLINE vector<T> load_unaligned_v(const T* address, unsigned aligned_elems = 1) {
  return load_unaligned_v(address, aligned_elems);
}

template <unsigned N, aie_dm_resource = aie_dm_resource::none, class T>
TILEWRIGHT_INLINE vector<T, N> load_floor_bytes_v(const T* address, size_t bytes) {
  return load_unaligned_v<N>(detail::floor_address(address, bytes), N);
}

template <unsigned N, aie_dm_resource = aie_dm_resource::none, class T>
TILEWRIGHT_INLINE vector<T, N> load_floor_v(const T* address, unsigned lanes = N) {
  return load_floor_bytes_v<N>(address, lanes * detail::kBits<T> / 8);
}

template <aie_dm_resource = aie_dm_resource::none, class T, class U, unsigned N>
TILEWRIGHT_INLINE T* store_v(T* address, const vector<U, N>& v) {
  v.store(address);
  return address;
}

template <unsigned N, aie_dm_resource = aie_dm_resource::none, class T>
TILEWRIGHT_INLINE T* store_unaligned_v(T* address, const vector<T, N>& v, unsigned aligned_elems = 1) {
  v.store_unaligned(address, aligned_elems);
  return address;
}

template <aie_dm_resource, class T, unsigned N>
TILEWRIGHT_INLINE T* store_unaligned_v(T* address, const vector<T, N>& v, unsigned aligned_elems = 1) {
  return store_unaligned_v(address, v, aligned_elems);
}

template <aie_dm_resource = aie_dm_resource::none, class T, unsigned N>
TILEWRIGHT_INLINE T* store_floor_bytes_v(T* address, const vector<T, N>& v, size_t bytes) {
  detail::write(detail::floor_address(address, bytes), v.stored());
  return address;
}

template <aie_dm_resource = aie_dm_resource::none, class T, unsigned N>
TILEWRIGHT_INLINE T* store_floor_v(T* address, const vector<T, N>& v, unsigned lanes = N) {
  return store_floor_bytes_v(address, v, lanes * detail::kBits<T> / 8);
}

}  // namespace aie
