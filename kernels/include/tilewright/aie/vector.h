// aie::vector, references to its lanes, and how an operation sees a vector or a scalar operand.
#pragma once

#include "tilewright/aie/register.h"

// Memory banks are hints that change no value.
enum class aie_dm_resource { none, a, b, c, d, ab, ac, ad, bc, bd, cd, stack };

namespace aie {

using ::aie_dm_resource;

namespace detail {

template <class T>
concept LaneType = Element<T> || (Complex<T> && !Tag<T>);

TILEWRIGHT_DEVICE_RULE(fills_a_register, "a vector needs 128 bits; use more lanes")

template <class T>
constexpr bool is_lane_type() __attribute__((diagnose_if(
    Complex<T>,
    "Peano builds the AIE API without complex vectors, so on an NPU this kernel needs AMD's Chess compiler",
    "warning"))) {
  return LaneType<T>;
}

}  // namespace detail

template <class T, unsigned N>
class vector_elem_ref {
 public:
  using referenced_type = T;
  using value_type = T;

  TILEWRIGHT_INLINE vector_elem_ref(vector<T, N>& parent, unsigned lane) : parent_(parent), lane_(lane) {}
  vector_elem_ref(const vector_elem_ref&) = default;

  TILEWRIGHT_INLINE T get() const { return parent_.get(lane_); }
  TILEWRIGHT_INLINE operator T() const { return get(); }
  TILEWRIGHT_INLINE operator int() const
    requires detail::FourBit<T>
  {
    return get();
  }
  TILEWRIGHT_INLINE vector_elem_ref& operator=(T value) {
    parent_.set(value, lane_);
    return *this;
  }
  TILEWRIGHT_INLINE vector_elem_ref& operator=(const vector_elem_ref& other) { return *this = other.get(); }

 private:
  vector<T, N>& parent_;
  unsigned lane_;
};

template <class T, unsigned N>
class vector_elem_const_ref {
 public:
  using referenced_type = T;
  using value_type = T;

  TILEWRIGHT_INLINE explicit vector_elem_const_ref(T value) : value_(value) {}

  TILEWRIGHT_INLINE T get() const { return value_; }
  TILEWRIGHT_INLINE operator T() const { return value_; }

 private:
  T value_;
};

template <class T, unsigned N>
class vector : public detail::Register<vector, T, N> {
  static_assert(detail::is_lane_type<T>(),
                "this lane type is not supported: use int4 to int32, uint4 to uint32, bfloat16 or float");
  static_assert(detail::fills_a_register<(N * detail::kBits<T> >= 128)>());
  using Lane = detail::Lane<T>;
  template <unsigned Bits>
  using SameSign = detail::Integer<Bits, detail::kSigned<T>>;
  using ConstLane = std::conditional_t<std::is_integral_v<T>, vector_elem_const_ref<T, N>, T>;

 public:
  using vector_type = vector;

  TILEWRIGHT_INLINE vector() = default;

  // Sets the first lanes and leaves the rest undefined.
  template <Elem... More>
    requires(sizeof...(More) < N)
  TILEWRIGHT_INLINE explicit vector(T first, More... more) {
    unsigned lane = 0;
    set(first, lane);
    (set(static_cast<T>(more), ++lane), ...);
  }

  TILEWRIGHT_INLINE T get(unsigned lane) const {
    TILEWRIGHT_ISSUES(Lane, detail::kBits<T>, N);
    if (lane >= N) {
      return detail::from_lane<T>(detail::undefined<Lane, 1>()[0]);
    } else if constexpr (detail::FourBit<T>) {
      return this->raw()[lane];
    } else {
      return detail::from_lane<T>(detail::read<Lane>(reinterpret_cast<const char*>(this) + lane * sizeof(T)));
    }
  }

  // On the core, a lane past the end lies in the unused part of a register. Published kernels write there.
  TILEWRIGHT_INLINE void set(T value, unsigned lane) {
    if (tilewright_is_counted()) {
      *this = with_lane(value, lane);
    } else {
      write_lane(value, lane);
    }
  }

  TILEWRIGHT_INLINE vector_elem_ref<T, N> operator[](unsigned lane) & { return {*this, lane}; }
  TILEWRIGHT_INLINE ConstLane operator[](unsigned lane) const& { return ConstLane(get(lane)); }
  TILEWRIGHT_INLINE vector_elem_ref<T, N> elem_ref(unsigned lane) { return {*this, lane}; }
  TILEWRIGHT_INLINE ConstLane elem_ref(unsigned lane) const { return (*this)[lane]; }
  TILEWRIGHT_INLINE ConstLane elem_const_ref(unsigned lane) const { return (*this)[lane]; }

  TILEWRIGHT_INLINE vector& push(T value) {
    return *this = vector::from_raw(
               detail::window(typename vector::Raw(detail::to_lane(value)), this->raw(), N - 1));
  }

  template <class U = void>
  TILEWRIGHT_INLINE auto unpack_sign(bool is_signed) const {
    if constexpr (std::is_same_v<T, cint16>) {
      return detail::as_parts(*this).unpack_sign(is_signed).template cast_to<cint32>();
    } else {
      static_assert(detail::kBits<T> <= 16 && !detail::Floating<T>, "unpack widens narrow integer lanes");
      using Wide = std::conditional_t<std::is_void_v<U>, SameSign<2 * detail::kBits<T>>, U>;
      return vector<Wide, N>::from_raw(detail::extend<detail::Lane<Wide>, T, N>(this->raw(), is_signed));
    }
  }

  template <class U = void>
  TILEWRIGHT_INLINE auto unpack() const {
    return unpack_sign<U>(detail::kSigned<T>);
  }

  template <class U = void>
  TILEWRIGHT_INLINE auto pack_sign(bool is_signed) const {
    return narrowed<U>(is_signed, is_signed);
  }

  template <class U = void>
  TILEWRIGHT_INLINE auto pack() const {
    return narrowed<U>(detail::kSigned<T>, detail::kSigned<std::conditional_t<std::is_void_v<U>, T, U>>);
  }

  template <aie_dm_resource = aie_dm_resource::none>
  TILEWRIGHT_INLINE void load(const T* address) {
    copy_from(detail::aligned_address(address, vector::bytes()));
  }

  template <aie_dm_resource = aie_dm_resource::none>
  TILEWRIGHT_INLINE void store(T* address) const {
    detail::write(detail::aligned_address(address, vector::bytes()), this->stored());
  }

  template <aie_dm_resource = aie_dm_resource::none>
  TILEWRIGHT_INLINE void load_unaligned(const T* address, unsigned aligned_elems = 1) {
    copy_from(address);
    if (is_shifted(aligned_elems)) *this = shifted<false>();
  }

  template <aie_dm_resource = aie_dm_resource::none>
  TILEWRIGHT_INLINE void store_unaligned(T* address, unsigned aligned_elems = 1) const {
    detail::write(address, is_shifted(aligned_elems) ? shifted<true>().stored() : this->stored());
  }

 private:
  TILEWRIGHT_INLINE void write_lane(T value, unsigned lane) {
    if (lane >= N) {
      return;
    }
    if constexpr (detail::FourBit<T>) {
      auto lanes = this->raw();
      lanes[lane] = value;
      *this = vector::from_raw(lanes);
    } else {
      detail::write(reinterpret_cast<char*>(this) + lane * sizeof(T), detail::to_lane(value));
    }
  }

  TILEWRIGHT_INLINE vector with_lane(T value, unsigned lane) const {
    TILEWRIGHT_ISSUES(Lane, detail::kBits<T>, N);
    vector changed = *this;
    changed.write_lane(value, lane);
    return changed;
  }

  TILEWRIGHT_INLINE void copy_from(const T* address) {
    // A copy, by which kernels/build/checked_code.cpp tells this load from one that the vectoriser made.
    typename vector::Stored loaded;
    __builtin_memcpy(&loaded, address, sizeof loaded);
    this->stored_ = loaded;
  }

  // A core reaches only aligned addresses, and shifts the lanes into place. The host need not.
  TILEWRIGHT_INLINE static bool is_shifted(unsigned aligned_elems) {
    return tilewright_is_counted() &&
           aligned_elems * detail::kBits<T> < 8 * detail::required_alignment(vector::bytes());
  }

  template <bool Stores>
  TILEWRIGHT_INLINE vector shifted() const {
    if constexpr (Stores) {
      TILEWRIGHT_ISSUES(UnalignedStore, detail::kBits<T>, N);
    } else {
      TILEWRIGHT_ISSUES(UnalignedLoad, detail::kBits<T>, N);
    }
    return *this;
  }

  template <class U>
  TILEWRIGHT_INLINE auto narrowed(bool from_signed, bool to_signed) const {
    if constexpr (std::is_same_v<T, cint32>) {
      return detail::as_parts(*this).pack_sign(from_signed).template cast_to<cint16>();
    } else {
      static_assert(detail::kBits<T> >= 8 && !detail::Floating<T> && !detail::Complex<T>,
                    "pack narrows integer lanes");
      using Narrow = std::conditional_t<std::is_void_v<U>, SameSign<detail::kBits<T> / 2>, U>;
      const auto wide =
          detail::extend<detail::Integer<2 * detail::kBits<T>, true>, T, N>(this->raw(), from_signed);
      return vector<Narrow, N>::from_raw(detail::fit<Narrow>(wide, detail::core_saturation, to_signed));
    }
  }
};

template <class T, unsigned N>
vector(detail::Native<T, N>) -> vector<T, N>;

template <class T, unsigned N = detail::kNativeLanes<T>>
  requires detail::LaneType<T>
TILEWRIGHT_INLINE vector<T, N> broadcast(T value) {
  return vector<T, N>::from_raw(detail::to_lane(value));
}

template <class T, unsigned N = detail::kNativeLanes<T>, unsigned M>
TILEWRIGHT_INLINE vector<T, N> broadcast(vector_elem_ref<T, M> element) {
  return broadcast<T, N>(element.get());
}

template <class T, unsigned N = detail::kNativeLanes<T>, unsigned M>
TILEWRIGHT_INLINE vector<T, N> broadcast(vector_elem_const_ref<T, M> element) {
  return broadcast<T, N>(element.get());
}

// Repeats the M lanes of `v` that start at lane `slot * M`.
template <unsigned M, class T, unsigned N = detail::kNativeLanes<T>, unsigned From>
TILEWRIGHT_INLINE vector<T, N> broadcast_vector(const vector<T, From>& v, unsigned slot) {
  return vector<T, N>::from_raw(detail::resize<N>(detail::slice<M>(v.raw(), slot % (From / M) * M)));
}

template <class T, unsigned N = detail::kNativeLanes<T>, unsigned M>
TILEWRIGHT_INLINE vector<T, N> broadcast(const T (&values)[M]) {
  vector<T, N> v;
  for (unsigned lane = 0; lane < M; ++lane) {
    v.set(values[lane], lane);
  }
  return broadcast_vector<M, T, N>(v, 0);
}

template <class U = void, Vector V>
TILEWRIGHT_INLINE auto pack(const V& v) {
  return v.template pack<U>();
}

template <class U = void, Vector V>
TILEWRIGHT_INLINE auto unpack(const V& v) {
  return v.template unpack<U>();
}

namespace detail {

template <class A, class B>
concept Operands = (Vector<A> && (Vector<B> || Elem<B>)) || (Elem<A> && Vector<B>);

// The vector type of an operation on two operands.
template <class A, class B>
using Common = typename std::conditional_t<Vector<A>, A, B>::vector_type;

template <class X>
struct ElementTypeOf {
  using type = X;
};
template <class X>
  requires requires { typename X::value_type; }
struct ElementTypeOf<X> {
  using type = typename X::value_type;
};
template <class X>
using ElementOf = typename ElementTypeOf<X>::type;

// The lanes of a vector of type V, or of a scalar spread over one.
template <class V, class X>
TILEWRIGHT_INLINE typename V::Raw lanes_of(const X& operand) {
  if constexpr (Vector<X>) {
    static_assert(std::is_same_v<typename X::vector_type, V>,
                  "the vectors must have the same lane type and size");
    return operand.raw();
  } else {
    return to_lane(static_cast<ElementOf<V>>(static_cast<ElementOf<X>>(operand)));
  }
}

template <class X>
concept BfloatReference = Bfloat<typename X::referenced_type>;

template <class X>
inline constexpr bool kWritableLane = false;
template <class T, unsigned N>
inline constexpr bool kWritableLane<vector_elem_ref<T, N>> = !FourBit<T>;

template <class X>
inline constexpr bool kLane = kWritableLane<X>;
template <class T, unsigned N>
inline constexpr bool kLane<vector_elem_const_ref<T, N>> = true;

}  // namespace detail

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types
// Clang's built-in operators take bfloat16, but not a class that converts to it.
#define TILEWRIGHT_OPERATOR(op)                                                          \
  template <Elem A, Elem B>                                                              \
    requires detail::BfloatReference<A> || detail::BfloatReference<B>                    \
  TILEWRIGHT_INLINE auto operator op(const A& a, const B& b) {                           \
    return static_cast<detail::ElementOf<A>>(a) op static_cast<detail::ElementOf<B>>(b); \
  }
#define TILEWRIGHT_ASSIGNING_OPERATOR(op)                                             \
  TILEWRIGHT_OPERATOR(op)                                                             \
  template <Elem A, unsigned N>                                                       \
  TILEWRIGHT_INLINE A& operator op##=(A & a, const vector_elem_ref<bfloat16, N>& b) { \
    return a = a op b;                                                                \
  }
TILEWRIGHT_ASSIGNING_OPERATOR(+)
TILEWRIGHT_ASSIGNING_OPERATOR(-)
TILEWRIGHT_ASSIGNING_OPERATOR(*)
TILEWRIGHT_ASSIGNING_OPERATOR(/)
#undef TILEWRIGHT_ASSIGNING_OPERATOR
#undef TILEWRIGHT_OPERATOR

// The API narrows to the lane type what a lane is compared with, and the result of shifting one. It has no
// usable <=, and no >= for a constant vector, so those compare as scalars do.
#define TILEWRIGHT_COMPARISON(op, narrows)                                                                   \
  template <Elem A, Elem B>                                                                                  \
    requires(narrows || detail::BfloatReference<A> || detail::BfloatReference<B>)                            \
  TILEWRIGHT_INLINE bool operator op(const A& a, const B& b) {                                               \
    using Right = detail::ElementOf<std::conditional_t<narrows, A, B>>;                                      \
    return static_cast<detail::ElementOf<A>>(a) op static_cast<Right>(static_cast<detail::ElementOf<B>>(b)); \
  }
TILEWRIGHT_COMPARISON(<, detail::kLane<A>)
TILEWRIGHT_COMPARISON(<=, false)
TILEWRIGHT_COMPARISON(>, detail::kLane<A>)
TILEWRIGHT_COMPARISON(>=, detail::kWritableLane<A>)
TILEWRIGHT_COMPARISON(==, detail::kLane<A>)
TILEWRIGHT_COMPARISON(!=, detail::kLane<A>)
#undef TILEWRIGHT_COMPARISON

#define TILEWRIGHT_SHIFT(op, Count)                                             \
  template <class A>                                                            \
    requires detail::kLane<A>                                                   \
  TILEWRIGHT_INLINE detail::ElementOf<A> operator op(const A & a, Count bits) { \
    return a.get() op bits;                                                     \
  }
TILEWRIGHT_SHIFT(<<, int)
TILEWRIGHT_SHIFT(<<, unsigned)
TILEWRIGHT_SHIFT(>>, int)
TILEWRIGHT_SHIFT(>>, unsigned)
#undef TILEWRIGHT_SHIFT
// NOLINTEND(bugprone-macro-parentheses)

template <unsigned N>
TILEWRIGHT_INLINE bfloat16 operator-(const vector_elem_ref<bfloat16, N>& element) {
  return -element.get();
}

}  // namespace aie
