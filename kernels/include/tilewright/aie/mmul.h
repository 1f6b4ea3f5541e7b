// aie::mmul: C += A * B for small row-major matrices.
#pragma once

#include <concepts>

#include "tilewright/aie/mmul_shapes.h"
#include "tilewright/aie/multiply.h"
#include "tilewright/aie/sparse.h"

namespace aie {
namespace detail {

template <int M, int K, int N, class Acc, class A, class B>
TILEWRIGHT_INLINE Acc add_matrix_product(const Acc& accumulator, const A& a, const B& b) {
  if constexpr (Wrapper<A> || Wrapper<B> || Acc::is_complex()) {
    return add_products(
        accumulator, a, b, false,
        WalkedProducts<K, kAlongRows<M, K, N>, kDownColumns<M, K, N>, !kAie2p, PlainElement<A>>{});
  } else {
    TILEWRIGHT_ISSUES(Product, Acc::is_integral() ? A::type_bits() : 16, M * N,
                      Acc::is_integral() ? B::type_bits() : 16,
                      Acc::is_integral()     ? 0
                      : Bfloat<ElementOf<A>> ? 1
                                             : emulation_for<ElementOf<A>>().products,
                      K);
    typename Acc::Raw sums = accumulator.raw();
    if constexpr (Bfloat<ElementOf<A>> && K > 1 && N >= 4) {
      add_bfloat_matrices<M, K, N, !kAie2p>(sums, a.raw(), b.raw());
    } else {
      sums = add_dots<K, kAlongRows<M, K, N>, kDownColumns<M, K, N>, !kAie2p, emulation_for<ElementOf<A>>()>(
          sums, a.raw(), b.raw());
    }
    return Acc::from_raw(sums);
  }
}

// The device's mmul heeds op_sign, and silently drops op_conj and op_neg.
template <class X>
concept MatrixFactor = !Wrapper<X> || std::is_same_v<X, SignChoice<Plain<X>>>;

TILEWRIGHT_DEVICE_RULE(is_device_shape, "this mmul shape, for these lane types")
TILEWRIGHT_DEVICE_RULE(suits_the_shape, "this accumulator tag, for this mmul shape; leave it out")

// Published kernels name this internal type without using it.
template <unsigned M, unsigned K, unsigned N, class A, class B, unsigned AccumulatorBits>
struct mmul_bfp16_bfp16;

}  // namespace detail

template <unsigned Rows, unsigned Inner, unsigned Columns, class TypeA, class TypeB = TypeA,
          class Tag = accauto>
class mmul {
  using enum detail::MatrixShape::Trait;
  static constexpr unsigned kTraits =
      detail::matrix_traits(detail::family_of<TypeA>(), detail::family_of<TypeB>(), Rows, Inner, Columns);
  static_assert(kTraits != 0, "this mmul shape is not supported for these lane types on this architecture");

  using Usual = typename std::conditional_t<detail::BlockFloat<TypeB>, std::type_identity<accfloat>,
                                            detail::ProductTagOf<TypeA, TypeB>>::type;
  static_assert(detail::is_device_shape<(kTraits & kSimulatorOnly) == 0>());
  static_assert(detail::suits_the_shape<
                (Tag::kBits == 0 || Tag::kBits == Usual::kBits || (Tag::kBits == 64 && (kTraits & kAnyTag)) ||
                 (detail::Complex<Usual> && Tag::kBits == detail::Part<Usual>::kBits))>());

 public:
  static constexpr unsigned M = Rows, K = Inner, N = Columns;
  static constexpr unsigned size_A = M * K, size_B = K * N, size_C = M * N;
  using accum_type = accum<std::conditional_t<(kTraits & kWide) != 0, acc64, Usual>, size_C>;

  static constexpr unsigned accum_bits = accum_type::accum_bits();

  static constexpr unsigned size() { return size_C; }

  TILEWRIGHT_INLINE mmul() : zero(true), sums_(accum_type::from_raw(0)) {}
  TILEWRIGHT_INLINE explicit mmul(bool to_zero) : sums_(op_zero(accum_type(), to_zero)) {}
  TILEWRIGHT_INLINE mmul(const typename accum_type::native_type& sums) : sums_(sums.wrapped()) {}
  template <class Other>
  TILEWRIGHT_INLINE mmul(const accum<Other, size_C>& sums) : sums_(sums) {}
  template <class T>
  TILEWRIGHT_INLINE mmul(const vector<T, size_C>& v, int shift = 0) : sums_(v, shift) {}

  template <class A, class B>
  TILEWRIGHT_INLINE mmul& mac(const A& a, const B& b) {
    if (zero) [[unlikely]] {
      sums_ = accum_type::from_raw(0);
    }
    zero = false;
    add(a, b);
    return *this;
  }

  template <class A, class B>
  TILEWRIGHT_INLINE mmul& mul(const A& a, const B& b) {
    zero = true;
    return mac(a, b);
  }

  TILEWRIGHT_INLINE accum_type to_accum() const { return sums_; }
  TILEWRIGHT_INLINE operator accum_type() const { return sums_; }

  template <class T>
  TILEWRIGHT_INLINE auto to_vector(int shift = 0) const {
    return sums_.template to_vector<T>(shift);
  }

  template <class T>
  TILEWRIGHT_INLINE auto to_vector_sign(bool is_signed, int shift = 0) const {
    return sums_.template to_vector_sign<T>(is_signed, shift);
  }

  // Whether the next mac starts from zero. Kernels set it to start again.
  bool zero = false;

 private:
  template <class A, class B>
  TILEWRIGHT_INLINE void add(const A& a, const B& b) {
    using detail::Plain;
    static_assert(detail::MatrixFactor<A> && detail::MatrixFactor<B>,
                  "op_conj and op_neg are not supported by mmul: use conj or neg");
    static_assert(std::is_same_v<detail::PlainElement<A>, TypeA> && Plain<A>::size() == size_A &&
                      std::is_same_v<detail::PlainElement<B>, TypeB> && Plain<B>::size() == size_B,
                  "the factors must have the lane types and the sizes of this mmul");
    if constexpr (detail::BlockFloat<TypeB>) {
      static_assert(std::is_same_v<B, detail::Transposed<TypeB, size_B>>,
                    "an mmul of block floats takes op_transpose of B's columns");
      add_blocks(as_blocks(a), b.columns);
    } else if constexpr (!Vector<Plain<B>>) {
      static_assert(kTraits & kSparse, "a sparse B is not supported for this mmul shape");
      sums_ = detail::add_matrix_product<M, K, N>(sums_, a, as_rows(b));
    } else if constexpr (uses_block_floats()) {
      add_blocks(as_blocks(a),
                 as_blocks(vector<TypeB, size_B>::from_raw(detail::transposed<1, K, N>(b.raw()))));
    } else {
      static_assert(kTraits & kDense,
                    "a dense B is not supported for this mmul shape: it takes a sparse_vector");
      sums_ = detail::add_matrix_product<M, K, N>(sums_, a, b);
    }
  }

  static constexpr bool uses_block_floats() {
    if constexpr (detail::kAie2p && detail::Bfloat<TypeA> && K == 8 && N == 8) {
      return detail::Options<TypeA>::kBlockFloatMatrices;
    } else {
      return false;
    }
  }

  // A sparse matrix is stored column by column.
  template <class B>
  TILEWRIGHT_INLINE static auto as_rows(const B& b) {
    if constexpr (detail::Wrapper<B>) {
      return op_sign(as_rows(b.operand), b.is_signed);
    } else {
      return vector<TypeB, size_B>::from_raw(detail::transposed<1, N, K>(b.dense.raw()));
    }
  }

  template <class V>
  TILEWRIGHT_INLINE static auto as_blocks(const V& v) {
    if constexpr (Vector<V>) {
      return accum<accfloat, V::size()>(v).template to_vector<bfp16ebs8>();
    } else {
      return v;
    }
  }

  template <class A, class B>
  TILEWRIGHT_INLINE void add_blocks(const A& rows, const B& columns) {
    sums_ = accum_type::from_raw(detail::add_block_product(sums_.raw(), rows, columns));
  }

  accum_type sums_;
};

template <class X>
concept Mmul = requires { X::size_A + X::size_B + X::size_C; };

template <unsigned M, unsigned K, unsigned N, class Tag = accauto, class A, class B>
TILEWRIGHT_INLINE auto mmul_fn(const A& a, const B& b) {
  return mmul<M, K, N, detail::PlainElement<A>, detail::PlainElement<B>, Tag>().mul(a, b);
}

template <unsigned M, unsigned K, unsigned N, Accum Acc, class A, class B>
TILEWRIGHT_INLINE auto mmac_fn(const Acc& sums, const A& a, const B& b) {
  return mmul<M, K, N, detail::PlainElement<A>, detail::PlainElement<B>, detail::ElementOf<Acc>>(sums).mac(a,
                                                                                                           b);
}

template <unsigned M, unsigned K, unsigned N, Mmul Product, class A, class B>
TILEWRIGHT_INLINE Product mmac_fn(Product& product, const A& a, const B& b) {
  return product.mac(a, b);
}

}  // namespace aie
