// Iterators that step through a buffer by vectors or by elements: straight on, in a circle or in a pattern.
#pragma once

#include <cstddef>
#include <limits>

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

// A vector at any address: it holds what was there, and assigning to it stores.
template <class T, unsigned N = detail::kNativeLanes<T>, aie_dm_resource = aie_dm_resource::none>
class unaligned_vector_ref : public vector<std::remove_const_t<T>, N> {
  using Value = vector<std::remove_const_t<T>, N>;

 public:
  TILEWRIGHT_INLINE explicit unaligned_vector_ref(T* address) : address_(address) {
    this->load_unaligned(address);
  }
  unaligned_vector_ref(const unaligned_vector_ref&) = default;

  TILEWRIGHT_INLINE unaligned_vector_ref& operator=(const Value& v) {
    Value::operator=(v);
    this->store_unaligned(address_);
    return *this;
  }
  TILEWRIGHT_INLINE unaligned_vector_ref& operator=(const unaligned_vector_ref& other) {
    return *this = Value(other);
  }

 private:
  T* address_;
};

template <class T, unsigned N, aie_dm_resource = aie_dm_resource::none>
class unaligned_vector_iterator {
 public:
  using value_type = vector<std::remove_const_t<T>, N>;
  using difference_type = std::ptrdiff_t;

  TILEWRIGHT_INLINE explicit unaligned_vector_iterator(T* address) : address_(address) {}

  TILEWRIGHT_INLINE unaligned_vector_ref<T, N> operator*() const {
    return unaligned_vector_ref<T, N>(address_);
  }
  TILEWRIGHT_INLINE unaligned_vector_iterator& operator++() {
    address_ += value_type::bytes() / sizeof(T);
    return *this;
  }
  TILEWRIGHT_INLINE unaligned_vector_iterator operator++(int) {
    const unaligned_vector_iterator before = *this;
    ++*this;
    return before;
  }
  bool operator==(const unaligned_vector_iterator&) const = default;

 private:
  T* address_;
};

template <class T, unsigned N, aie_dm_resource Bank = aie_dm_resource::none>
using const_unaligned_vector_iterator = unaligned_vector_iterator<const T, N, Bank>;

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names
#define TILEWRIGHT_BEGIN(name, iterator)                                       \
  template <unsigned N, aie_dm_resource Bank = aie_dm_resource::none, class T> \
  TILEWRIGHT_INLINE auto name(T* address) {                                    \
    return iterator<T, N, Bank>(address);                                      \
  }
TILEWRIGHT_BEGIN(begin_vector, vector_iterator)
TILEWRIGHT_BEGIN(begin_restrict_vector, vector_iterator)
TILEWRIGHT_BEGIN(begin_unaligned_vector, unaligned_vector_iterator)
TILEWRIGHT_BEGIN(cbegin_vector, const_vector_iterator)
TILEWRIGHT_BEGIN(cbegin_restrict_vector, const_vector_iterator)
TILEWRIGHT_BEGIN(cbegin_unaligned_vector, const_unaligned_vector_iterator)
#undef TILEWRIGHT_BEGIN

template <unsigned N, aie_dm_resource Bank = aie_dm_resource::none, class... T>
TILEWRIGHT_INLINE auto begin_vectors(T*... addresses) {
  return std::tuple<vector_iterator<T, N, Bank>...>(aie::begin_vector<N, Bank>(addresses)...);
}

template <unsigned N, aie_dm_resource Bank = aie_dm_resource::none, class... T>
TILEWRIGHT_INLINE auto cbegin_vectors(const T*... addresses) {
  return aie::begin_vectors<N, Bank>(addresses...);
}

#define TILEWRIGHT_BOUND(name, Pointee, offset)                              \
  template <aie_dm_resource = aie_dm_resource::none, class T>                \
  TILEWRIGHT_INLINE Pointee* name(T* first, [[maybe_unused]] size_t count) { \
    return first + offset;                                                   \
  }
TILEWRIGHT_BOUND(begin, T, 0)
TILEWRIGHT_BOUND(cbegin, const T, 0)
TILEWRIGHT_BOUND(end, T, count)
TILEWRIGHT_BOUND(cend, const T, count)
#undef TILEWRIGHT_BOUND

template <aie_dm_resource = aie_dm_resource::none, class T, unsigned Count>
TILEWRIGHT_INLINE T* begin(T (&elements)[Count]) {
  return elements;
}

template <aie_dm_resource = aie_dm_resource::none, class T, unsigned Count>
TILEWRIGHT_INLINE T* end(T (&elements)[Count]) {
  return elements + Count;
}

inline constexpr size_t dynamic_extent = std::numeric_limits<size_t>::max();

namespace detail {

// Goes round Size elements, Lanes at a time. Straight is the iterator that would not wrap.
template <class Straight, class T, unsigned Lanes, size_t Size, bool RandomAccess>
class CircularIterator {
 public:
  using reference = decltype(*std::declval<Straight>());
  using value_type = std::remove_cvref_t<reference>;
  using pointer = std::remove_reference_t<reference>*;
  using difference_type = std::ptrdiff_t;

  TILEWRIGHT_INLINE CircularIterator(T* first)
    requires(Size != dynamic_extent)
      : CircularIterator(first, first, Size) {}
  TILEWRIGHT_INLINE CircularIterator(T* at, T* first)
    requires(Size != dynamic_extent)
      : CircularIterator(at, first, Size) {}
  TILEWRIGHT_INLINE CircularIterator(T* first, size_t size)
    requires(Size == dynamic_extent)
      : CircularIterator(first, first, size) {}
  TILEWRIGHT_INLINE CircularIterator(T* at, T* first, size_t size)
      : first_(first), size_(size / kLanesInT), offset_(at - first) {}

  TILEWRIGHT_INLINE reference operator*() const { return *Straight(first_ + offset_); }
  TILEWRIGHT_INLINE pointer operator->() const { return &**this; }
  TILEWRIGHT_INLINE CircularIterator& operator++() {
    offset_ += kStride;
    offset_ -= offset_ >= size_ ? size_ : 0;
    return *this;
  }
  TILEWRIGHT_INLINE CircularIterator operator++(int) {
    const CircularIterator before = *this;
    ++*this;
    return before;
  }
  bool operator==(const CircularIterator& other) const {
    return first_ + offset_ == other.first_ + other.offset_;
  }

  TILEWRIGHT_INLINE CircularIterator& operator+=(difference_type count)
    requires RandomAccess
  {
    offset_ = ((offset_ + count * kStride) % size_ + size_) % size_;
    return *this;
  }
  TILEWRIGHT_INLINE CircularIterator& operator-=(difference_type count)
    requires RandomAccess
  {
    return *this += -count;
  }
  TILEWRIGHT_INLINE CircularIterator operator+(difference_type count) const
    requires RandomAccess
  {
    return CircularIterator(*this) += count;
  }
  TILEWRIGHT_INLINE CircularIterator operator-(difference_type count) const
    requires RandomAccess
  {
    return *this + -count;
  }
  TILEWRIGHT_INLINE reference operator[](difference_type count) const
    requires RandomAccess
  {
    return *(*this + count);
  }

 private:
  static constexpr unsigned kLanesInT = Lanes > 1 && FourBit<std::remove_const_t<T>> ? 2 : 1;
  static constexpr difference_type kStride = Lanes / kLanesInT;

  T* first_;
  difference_type size_, offset_;
};

}  // namespace detail

// The size is an argument, a template argument, or that of an array.
#define TILEWRIGHT_CIRCULAR(c, const_, name, Pointee, random_access)                                    \
  template <class T, size_t Size = dynamic_extent, aie_dm_resource = aie_dm_resource::none>             \
  using const_##name##_iterator = detail::CircularIterator<Pointee*, Pointee, 1, Size, random_access>;  \
  template <class T, unsigned N, size_t Size = dynamic_extent, aie_dm_resource = aie_dm_resource::none> \
  using const_##vector_##name##_iterator =                                                              \
      detail::CircularIterator<vector_iterator<Pointee, N>, Pointee, N, Size, random_access>;           \
  template <aie_dm_resource = aie_dm_resource::none, class T>                                           \
  TILEWRIGHT_INLINE auto c##begin_##name(T* first, size_t size) {                                       \
    return const_##name##_iterator<T>(first, size);                                                     \
  }                                                                                                     \
  template <size_t Size, aie_dm_resource = aie_dm_resource::none, class T>                              \
  TILEWRIGHT_INLINE auto c##begin_##name(T* first) {                                                    \
    return const_##name##_iterator<T, Size>(first);                                                     \
  }                                                                                                     \
  template <aie_dm_resource = aie_dm_resource::none, class T, size_t Size>                              \
  TILEWRIGHT_INLINE auto c##begin_##name(T(&elements)[Size]) {                                          \
    return const_##name##_iterator<T, Size>(elements);                                                  \
  }                                                                                                     \
  template <unsigned N, aie_dm_resource = aie_dm_resource::none, class T>                               \
  TILEWRIGHT_INLINE auto c##begin_vector_##name(T* first, size_t size) {                                \
    return const_##vector_##name##_iterator<T, N>(first, size);                                         \
  }                                                                                                     \
  template <unsigned N, size_t Size, aie_dm_resource = aie_dm_resource::none, class T>                  \
  TILEWRIGHT_INLINE auto c##begin_vector_##name(T* first) {                                             \
    return const_##vector_##name##_iterator<T, N, Size>(first);                                         \
  }                                                                                                     \
  template <unsigned N, aie_dm_resource = aie_dm_resource::none, class T, size_t Size>                  \
  TILEWRIGHT_INLINE auto c##begin_vector_##name(T(&elements)[Size]) {                                   \
    return const_##vector_##name##_iterator<T, N, Size>(elements);                                      \
  }
TILEWRIGHT_CIRCULAR(, , circular, T, false)
TILEWRIGHT_CIRCULAR(, , random_circular, T, true)
TILEWRIGHT_CIRCULAR(c, const_, circular, const T, false)
TILEWRIGHT_CIRCULAR(c, const_, random_circular, const T, true)
#undef TILEWRIGHT_CIRCULAR
// NOLINTEND(bugprone-macro-parentheses)

// Takes its steps in turn, and then starts again from the first.
template <class T, unsigned Steps>
class pattern_iterator {
 public:
  using value_type = T;
  using difference_type = std::ptrdiff_t;

  template <class... Offsets>
    requires(sizeof...(Offsets) == Steps)
  TILEWRIGHT_INLINE pattern_iterator(T* address, Offsets... steps)
      : address_(address), steps_{static_cast<difference_type>(steps)...} {}

  TILEWRIGHT_INLINE T& operator*() const { return *address_; }
  TILEWRIGHT_INLINE T* operator->() const { return address_; }
  TILEWRIGHT_INLINE pattern_iterator& operator++() {
    address_ += steps_[next_];
    next_ = (next_ + 1) % Steps;
    return *this;
  }
  TILEWRIGHT_INLINE pattern_iterator operator++(int) {
    const pattern_iterator before = *this;
    ++*this;
    return before;
  }
  bool operator==(const pattern_iterator& other) const { return address_ == other.address_; }

 private:
  T* address_;
  difference_type steps_[Steps];
  unsigned next_ = 0;
};

template <class T, unsigned Steps>
using const_pattern_iterator = pattern_iterator<const T, Steps>;

template <unsigned Steps, class T, class... Offsets>
TILEWRIGHT_INLINE pattern_iterator<T, Steps> begin_pattern(T* address, Offsets... steps) {
  return {address, steps...};
}

template <unsigned Steps, class T, class... Offsets>
TILEWRIGHT_INLINE const_pattern_iterator<T, Steps> cbegin_pattern(const T* address, Offsets... steps) {
  return {address, steps...};
}

}  // namespace aie
