// The multiplying intrinsics. Each kind of product comes as mul_, negmul_, mac_ and msc_, and each of those
// as _conf.
#pragma once

#include "tilewright/aie/mmul.h"
#include "tilewright/aie/sliding.h"
#include "tilewright/float_emulation.h"
#include "tilewright/native/types.h"
#include "tilewright/unsupported.h"

namespace tilewright::native {

// Peano reads the macros before a kernel's first line, so for the intrinsics only the command line counts.
inline constexpr lanes::Emulation kEmulation = TILEWRIGHT_FLOAT_EMULATION;

template <class X>
using LaneType = typename X::value_type;

// Each kind has the accumulator type for its factors, and adds their product to one or subtracts it.
template <unsigned Lanes, lanes::Emulation How = kEmulation>
struct Elementwise {
  template <class A, class B>
  using Sum = aie::accum<aie::detail::ProductTag<LaneType<A>, LaneType<B>>, Lanes>;

  template <class Acc, class A, class B>
  TILEWRIGHT_INLINE static Acc add(const Acc& sum, const A& a, const B& b, bool subtract) {
    if constexpr (Acc::is_floating_point()) {
      return Acc::from_raw(lanes::add_product<How>(sum.raw(), a.raw(), b.raw(), subtract));
    } else {
      return aie::detail::multiply_add(sum, a, b, subtract);
    }
  }
};

// Floats subtract by negating a factor, so that there is still only one sum.
template <class Kind>
struct Subtracting {  // NOLINT(bugprone-crtp-constructor-accessibility): never constructed
  template <class Acc, class A, class B>
  TILEWRIGHT_INLINE static Acc add(const Acc& sum, const A& a, const B& b, bool subtract) {
    if constexpr (Acc::is_floating_point()) {
      return Kind::plus(sum, subtract ? aie::neg(a) : a, b);
    } else {
      return subtract ? aie::neg(Kind::plus(aie::neg(sum), a, b)) : Kind::plus(sum, a, b);
    }
  }
};

// out[i] = a[i] * b[i] + a[i + Lanes] * b[i + Lanes].
template <int Lanes>
struct Paired : Subtracting<Paired<Lanes>> {
  template <class A, class B>
  using Sum = aie::accum<aie::detail::ProductTag<LaneType<A>, LaneType<B>,
                                                 std::conditional_t<A::type_bits() == 8, acc32, acc64>>,
                         Lanes>;

  template <class Acc, class A, class B>
  TILEWRIGHT_INLINE static Acc plus(const Acc& sum, const A& a, const B& b) {
    constexpr lanes::Walk kPath{Lanes, {Lanes, 1}};
    return Acc::from_raw(lanes::add_dots<2, kPath, kPath, true, kEmulation>(sum.raw(), a.raw(), b.raw()));
  }
};

// out[i] = sum over p of a[i + p] * b[p], for integers.
template <int Lanes, int Points, class Tag>
struct Convolution : Subtracting<Convolution<Lanes, Points, Tag>> {
  template <class A, class B>
  using Sum = aie::accum<Tag, Lanes>;

  template <class Acc, class A, class B>
  TILEWRIGHT_INLINE static Acc plus(const Acc& sum, const A& a, const B& b) {
    return aie::sliding_mac<Lanes, Points>(sum, b, 0, a, 0);
  }
};

// A matrix smaller than its register lies in the low lanes.
template <unsigned Rows, unsigned Inner, unsigned Columns>
struct Matrix : Subtracting<Matrix<Rows, Inner, Columns>> {
  template <class A, class B>
  using Sum = typename aie::mmul<Rows, Inner, Columns, LaneType<A>, LaneType<B>>::accum_type;

  template <class Acc, class A, class B>
  TILEWRIGHT_INLINE static Acc plus(const Acc& sum, const A& a, const B& b) {
    return aie::detail::add_matrix_product<Rows, Inner, Columns>(sum, a, b);
  }
};

struct TransposedBlocks {
  template <class A, class B>
  using Sum = aie::accum<accfloat, A::size() * B::size() / 64>;

  template <class Acc, class A, class B>
  TILEWRIGHT_INLINE static Acc add(const Acc& sum, const A& a, const B& b, bool subtract) {
    return Acc::from_raw(aie::detail::add_block_product(sum.raw(), a, b, subtract));
  }
};

template <class Block, unsigned N>
TILEWRIGHT_INLINE aie::block_vector<Block, N> unwrap(const aie::block_vector<Block, N>& v) {
  return v;
}

// These take an intrinsic's arguments as they come after its factors: the accumulator, if it has one, and
// then the flags of a _conf form.
template <class Kind, class A, class B>
TILEWRIGHT_INLINE auto product(bool negate, const A& a, const B& b, bool sub_mul = false) {
  return Kind::add(Kind::template Sum<A, B>::from_raw(0), a, b, negate != sub_mul).to_native();
}

template <class Kind, class A, class B, Operand Acc>
TILEWRIGHT_INLINE auto product(bool subtract, const A& a, const B& b, const Acc& accumulator,
                               bool zero_acc = false, bool sub_mul = false, bool sub_acc = false) {
  const auto sum = unwrap(accumulator);
  return Kind::add(aie::op_zero(sub_acc ? aie::neg(sum) : sum, zero_acc), a, b, subtract != sub_mul)
      .to_native();
}

template <class Kind, class A, class B, Operand Acc>
TILEWRIGHT_INLINE auto product(bool subtract, const A& a, const B& b, const Acc& accumulator, bool zero_acc,
                               bool shift16, bool sub_mul, bool sub_acc) {
  static_assert(Unwrapped<Acc>::is_integral(), "the shift16 flag is not supported for floats");
  const auto sum = Unwrapped<Acc>::from_raw(unwrap(accumulator).raw() << (shift16 ? 16 : 0));
  return product<Kind>(subtract, a, b, sum, zero_acc, sub_mul, sub_acc);
}

template <class Kind, class A, class B, class... Rest>
  requires(!aie::Elem<B>)
TILEWRIGHT_INLINE auto multiply(bool negate, const A& a, const B& b, const Rest&... rest) {
  return product<Kind>(negate, unwrap(a), unwrap(b), rest...);
}

// Each factor is followed by whether its lanes are signed, which overrides an integer type.
template <class Kind, class A, class B, class... Rest>
TILEWRIGHT_INLINE auto multiply(bool negate, const A& a, bool a_signed, const B& b, bool b_signed,
                                const Rest&... rest) {
  const auto x = unwrap(a);
  const auto y = unwrap(b);
  if constexpr (requires { requires decltype(x)::is_integral(); }) {
    const auto times = [&](const auto& first) __attribute__((always_inline)) {
      return b_signed ? product<Kind>(negate, first, with_sign<true>(y), rest...)
                      : product<Kind>(negate, first, with_sign<false>(y), rest...);
    };
    return a_signed ? times(with_sign<true>(x)) : times(with_sign<false>(x));
  } else {
    return product<Kind>(negate, x, y, rest...);
  }
}

}  // namespace tilewright::native

namespace tilewright::intrinsics {

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types
#define TILEWRIGHT_TWO_SUMS "products with two accumulators; add those first"
#define TILEWRIGHT_FORM(where, name, negate, ...)                         \
  template <class... X>                                                   \
  TILEWRIGHT_##where TILEWRIGHT_INLINE auto name(const X&... arguments) { \
    return native::multiply<__VA_ARGS__>(negate, arguments...);           \
  }
#define TILEWRIGHT_FORMS(where, suffix, ...)                   \
  TILEWRIGHT_FORM(where, mul_##suffix, false, __VA_ARGS__)     \
  TILEWRIGHT_FORM(where, negmul_##suffix, true, __VA_ARGS__)   \
  TILEWRIGHT_FORM(where, mac_##suffix, false, __VA_ARGS__)     \
  TILEWRIGHT_FORM(where, msc_##suffix, true, __VA_ARGS__)      \
  TILEWRIGHT_NO_FUNCTION(addmac_##suffix, TILEWRIGHT_TWO_SUMS) \
  TILEWRIGHT_NO_FUNCTION(addmsc_##suffix, TILEWRIGHT_TWO_SUMS)
#define TILEWRIGHT_BOTH
#define TILEWRIGHT_KIND(where, suffix, ...) \
  TILEWRIGHT_FORMS(where, suffix, __VA_ARGS__) TILEWRIGHT_FORMS(where, suffix##_conf, __VA_ARGS__)
#define TILEWRIGHT_MATRIX(where, m, k, n) TILEWRIGHT_KIND(where, m##x##k##_##k##x##n, native::Matrix<m, k, n>)

TILEWRIGHT_KIND(BOTH, elem_16, native::Elementwise<16>)
TILEWRIGHT_KIND(BOTH, elem_16_accuracy_safe,
                native::Elementwise<16, lanes::Emulation{9, native::kEmulation.split_by_floor}>)
TILEWRIGHT_KIND(BOTH, elem_16_accuracy_fast,
                native::Elementwise<16, lanes::Emulation{6, native::kEmulation.split_by_floor}>)
TILEWRIGHT_KIND(BOTH, elem_16_accuracy_low,
                native::Elementwise<16, lanes::Emulation{3, native::kEmulation.split_by_floor}>)
TILEWRIGHT_KIND(BOTH, elem_32, native::Elementwise<32>)
TILEWRIGHT_KIND(AIE2P_ONLY, elem_64, native::Elementwise<64>)
TILEWRIGHT_KIND(BOTH, elem_16_2, native::Paired<16>)
TILEWRIGHT_KIND(BOTH, elem_32_2, native::Paired<32>)
TILEWRIGHT_KIND(AIE2P_ONLY, elem_64_2, native::Paired<64>)
TILEWRIGHT_KIND(AIE2_ONLY, conv_16x4, native::Convolution<16, 4, acc64>)
TILEWRIGHT_KIND(AIE2_ONLY, conv_32x8, native::Convolution<32, 8, acc32>)
TILEWRIGHT_KIND(AIE2P_ONLY, conv_32x4, native::Convolution<32, 4, acc64>)
TILEWRIGHT_KIND(AIE2P_ONLY, conv_64x8, native::Convolution<64, 8, acc32>)
TILEWRIGHT_KIND(AIE2P_ONLY, 8x8_8x8T, native::TransposedBlocks)
TILEWRIGHT_MATRIX(AIE2_ONLY, 2, 4, 8)
TILEWRIGHT_MATRIX(AIE2_ONLY, 2, 8, 8)
TILEWRIGHT_MATRIX(AIE2_ONLY, 4, 2, 4)
TILEWRIGHT_MATRIX(BOTH, 4, 2, 8)
TILEWRIGHT_MATRIX(AIE2_ONLY, 4, 4, 4)
TILEWRIGHT_MATRIX(BOTH, 4, 4, 8)
TILEWRIGHT_MATRIX(BOTH, 4, 8, 4)
TILEWRIGHT_MATRIX(BOTH, 4, 8, 8)
TILEWRIGHT_MATRIX(AIE2_ONLY, 4, 16, 8)
TILEWRIGHT_MATRIX(AIE2P_ONLY, 4, 16, 16)
TILEWRIGHT_MATRIX(AIE2P_ONLY, 8, 2, 8)
TILEWRIGHT_MATRIX(AIE2P_ONLY, 8, 4, 8)
TILEWRIGHT_MATRIX(AIE2P_ONLY, 8, 8, 8)

// With 32-bit lanes, each factor comes in two registers.
template <native::Operand A0, native::Operand A1, native::Operand B0, native::Operand B1>
TILEWRIGHT_INLINE auto mul_elem_16_2(const A0& a0, const A1& a1, const B0& b0, const B1& b1) {
  return mul_elem_16_2(aie::concat(native::unwrap(a0), native::unwrap(a1)),
                       aie::concat(native::unwrap(b0), native::unwrap(b1)));
}

template <native::Operand A0, native::Operand A1, native::Operand B0, native::Operand B1, native::Operand Acc>
TILEWRIGHT_INLINE auto mac_elem_16_2(const A0& a0, const A1& a1, const B0& b0, const B1& b1, const Acc& sum) {
  return aie::add(native::unwrap(sum), mul_elem_16_2(a0, a1, b0, b1).wrapped()).to_native();
}

template <native::Operand A0, native::Operand A1, native::Operand B0, native::Operand B1, native::Operand Acc>
TILEWRIGHT_INLINE auto msc_elem_16_2(const A0& a0, const A1& a1, const B0& b0, const B1& b1, const Acc& sum) {
  return aie::sub(native::unwrap(sum), mul_elem_16_2(a0, a1, b0, b1).wrapped()).to_native();
}

#undef TILEWRIGHT_MATRIX
#undef TILEWRIGHT_KIND
#undef TILEWRIGHT_BOTH
#undef TILEWRIGHT_FORMS
#undef TILEWRIGHT_FORM
#undef TILEWRIGHT_TWO_SUMS
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace tilewright::intrinsics
