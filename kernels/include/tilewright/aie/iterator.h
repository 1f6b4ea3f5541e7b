// Iterators that step through a buffer one vector at a time.
#pragma once

#include <cstddef>

#include "tilewright/aie/vector.h"

namespace aie {

template <class T, unsigned N, aie_dm_resource = aie_dm_resource::none>
class vector_iterator {
 public:
  using value_type = vector<std::remove_const_t<T>, N>;
  using pointer = std::conditional_t<std::is_const_v<T>, const value_type, value_type>*;
  using reference = std::remove_pointer_t<pointer>&;
  using difference_type = std::ptrdiff_t;

  TILEWRIGHT_INLINE explicit vector_iterator(T* address = nullptr) : address_(address) {}

  TILEWRIGHT_INLINE pointer operator->() const {
    return reinterpret_cast<pointer>(detail::aligned_address(address_, value_type::bytes()));
  }
  TILEWRIGHT_INLINE reference operator*() const { return *operator->(); }
  TILEWRIGHT_INLINE reference operator[](difference_type count) const { return *(*this + count); }

  TILEWRIGHT_INLINE vector_iterator operator+(difference_type count) const {
    return vector_iterator(address_ + count * kStride);
  }
  TILEWRIGHT_INLINE vector_iterator operator-(difference_type count) const { return *this + -count; }
  TILEWRIGHT_INLINE vector_iterator& operator+=(difference_type count) { return *this = *this + count; }
  TILEWRIGHT_INLINE vector_iterator& operator-=(difference_type count) { return *this += -count; }
  TILEWRIGHT_INLINE vector_iterator& operator++() { return *this += 1; }
  TILEWRIGHT_INLINE vector_iterator& operator--() { return *this -= 1; }
  TILEWRIGHT_INLINE vector_iterator operator++(int) { return ++*this - 1; }
  TILEWRIGHT_INLINE vector_iterator operator--(int) { return --*this + 1; }
  difference_type operator-(const vector_iterator& other) const {
    return (address_ - other.address_) / kStride;
  }
  auto operator<=>(const vector_iterator&) const = default;

 private:
  static constexpr difference_type kStride = value_type::bytes() / sizeof(T);
  T* address_;
};

template <class T, unsigned N, aie_dm_resource Bank = aie_dm_resource::none>
using restrict_vector_iterator = vector_iterator<T, N, Bank>;
template <class T, unsigned N, aie_dm_resource Bank = aie_dm_resource::none>
using const_vector_iterator = vector_iterator<const T, N, Bank>;
template <class T, unsigned N, aie_dm_resource Bank = aie_dm_resource::none>
using const_restrict_vector_iterator = vector_iterator<const T, N, Bank>;

#define TILEWRIGHT_BEGIN(name, Pointee)                                        \
  template <unsigned N, aie_dm_resource Bank = aie_dm_resource::none, class T> \
  TILEWRIGHT_INLINE auto name(T* address) {                                    \
    return vector_iterator<Pointee, N, Bank>(address);                         \
  }
TILEWRIGHT_BEGIN(begin_vector, T)
TILEWRIGHT_BEGIN(begin_restrict_vector, T)
TILEWRIGHT_BEGIN(cbegin_vector, const T)
TILEWRIGHT_BEGIN(cbegin_restrict_vector, const T)
#undef TILEWRIGHT_BEGIN

}  // namespace aie
