// aie::accum, and the conversions between accumulators and vectors.
#pragma once

#include "tilewright/aie/vector.h"

namespace aie {

inline constexpr int min_shift = -4;
inline constexpr int max_shift = 59;

namespace detail {

TILEWRIGHT_DEVICE_RULE(fills_an_accumulator,
                       "an accumulator needs 256 bits, or 128 for floats; use more lanes")

// Defined with the block floats.
template <class Block, unsigned N>
struct BlockCodec;

template <class T>
concept BlockFloat = requires { T::kBlockLanes; };

}  // namespace detail

template <class Block, unsigned N>
class block_vector;

template <class Tag, unsigned N>
class accum : public detail::Register<accum, Tag, N> {
  static_assert(detail::Tag<Tag> && !std::is_same_v<Tag, accauto>,
                "this accumulator tag is not supported: use acc32 to acc64 or accfloat");
  static_assert(detail::fills_an_accumulator<(N * Tag::kBits >= (Tag::kFloating ? 128 : 256))>());
  using Lane = detail::Lane<Tag>;
  using Default =
      std::conditional_t<Tag::kFloating, std::conditional_t<detail::Complex<Tag>, cfloat, float>, int32>;
  using Parts = accum<detail::Part<Tag>, 2 * N>;

 public:
  using accumulator_type = accum;

  static constexpr unsigned accum_bits() { return detail::Part<Tag>::kBits; }
  static constexpr unsigned value_bits() { return Tag::kBits; }
  static constexpr unsigned memory_bits() { return Tag::kBits; }

  TILEWRIGHT_INLINE accum() = default;

  template <class T>
  TILEWRIGHT_INLINE explicit accum(const vector<T, N>& v, int shift = 0) {
    from_vector(v, shift);
  }

  template <class Block>
  TILEWRIGHT_INLINE explicit accum(const block_vector<Block, N>& v) {
    from_vector(v);
  }

  template <class Other>
    requires std::is_same_v<detail::Lane<Other>, Lane>
  TILEWRIGHT_INLINE accum(const accum<Other, N>& other) {
    this->stored_ = other.raw();
  }

  template <class Other>
    requires(!std::is_same_v<Other, Tag> && std::is_same_v<Other, detail::Canonical<Tag>>)
  TILEWRIGHT_INLINE accum(const detail::Native<Other, N>& other) : accum(other.wrapped()) {}

  template <class Blocks>
    requires(Tag::kFloating && detail::BlockFloat<typename Blocks::value_type>)
  TILEWRIGHT_INLINE void from_vector(const Blocks& v) {
    this->stored_ = detail::BlockCodec<typename Blocks::value_type, N>::decode(v);
  }

  template <class T>
  TILEWRIGHT_INLINE accum& operator=(const vector<T, N>& v) {
    from_vector(v);
    return *this;
  }

  template <class T>
  TILEWRIGHT_INLINE void from_vector(const vector<T, N>& v, int shift = 0) {
    static_assert(detail::Complex<T> == detail::Complex<Tag>,
                  "complex lanes need a complex accumulator, and real ones a real one");
    if constexpr (detail::Complex<T>) {
      *this = accum::from_stored(Parts(detail::as_parts(v), shift).stored());
    } else if constexpr (detail::kBits<T> == 32 && Tag::kBits == 32) {
      this->stored_ = detail::reinterpret<Lane>(v.raw());
    } else if constexpr (Tag::kFloating) {
      static_assert(detail::Bfloat<T>, "an accfloat accumulator takes bfloat16 or float lanes");
      this->stored_ = detail::widen(v.raw());
    } else {
      static_assert(!detail::Floating<T>, "an integer accumulator takes integer lanes");
      this->stored_ = detail::widen_shift<Lane>(v.raw(), shift);
    }
  }

  template <class T>
  TILEWRIGHT_INLINE void from_vector_sign(const vector<T, N>& v, bool is_signed, int shift = 0) {
    static_assert(!detail::Complex<T>, "complex lanes are always signed");
    if (is_signed) {
      from_vector(v.template cast_to<detail::Integer<detail::kBits<T>, true>>(), shift);
    } else {
      from_vector(v.template cast_to<detail::Integer<detail::kBits<T>, false>>(), shift);
    }
  }

  template <class T = Default>
  TILEWRIGHT_INLINE auto to_vector(int shift = 0) const {
    if constexpr (detail::BlockFloat<T>) {
      return detail::BlockCodec<T, N>::encode(this->raw());
    } else {
      return to_vector_sign<T>(detail::kSigned<T>, shift);
    }
  }

  template <class T>
  TILEWRIGHT_INLINE vector<T, N> to_vector_sign(bool is_signed, int shift = 0,
                                                detail::Modes modes = {}) const {
    static_assert(detail::Complex<T> == detail::Complex<Tag>,
                  "a complex accumulator gives complex lanes, and a real one real ones");
    if constexpr (detail::Complex<T>) {
      return detail::as_parts(*this)
          .template to_vector_sign<detail::Part<T>>(is_signed, shift, modes)
          .template cast_to<T>();
    } else if constexpr (detail::kBits<T> == 32 && Tag::kBits == 32) {
      return vector<T, N>::from_stored(this->raw());
    } else if constexpr (Tag::kFloating) {
      static_assert(detail::Bfloat<T>, "an accfloat accumulator gives bfloat16 or float lanes");
      return vector<T, N>::from_raw(detail::narrow(this->raw(), modes.rounding));
    } else {
      static_assert(!detail::Floating<T>, "an integer accumulator gives integer lanes; see aie::to_float");
      return vector<T, N>::from_raw(detail::shift_round_saturate<T>(this->raw(), shift, is_signed, modes));
    }
  }

  template <class T>
    requires(Tag::kFloating && detail::Floating<detail::Part<T>> &&
             detail::Complex<T> == detail::Complex<Tag>)
  TILEWRIGHT_INLINE operator vector<T, N>() const {
    return to_vector<T>();
  }
};

template <class Tag, unsigned N>
accum(detail::Native<Tag, N>) -> accum<Tag, N>;

// Takes an accumulator or an mmul.
template <class T, class A>
  requires Accum<A> || Accum<typename A::accum_type>
TILEWRIGHT_INLINE auto to_vector(const A& accumulator, int shift = 0) {
  return accumulator.template to_vector<T>(shift);
}

template <class Tag, Vector V>
TILEWRIGHT_INLINE accum<Tag, V::size()> from_vector(const V& v, int shift = 0) {
  return accum<Tag, V::size()>(v, shift);
}

}  // namespace aie
