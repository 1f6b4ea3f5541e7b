#include "simulator/machine/products.h"

#include <algorithm>
#include <array>
#include <bit>
#include <type_traits>

#include "kernels/include/tilewright/lanes/rules.h"
#include "simulator/machine/semantics.h"
#include "simulator/machine/sparsity.h"

namespace tilewright::emulation {
namespace {

using enum MultiplierMode::Accumulators;
using enum MultiplierMode::Flag;

// Each shape says how many terms a lane sums, and which lanes of a and b make each.
template <int kRows, int kInner, int kColumns, int kChannels = 1>
struct MatrixShape {
  static constexpr int kTerms = kInner;
  static constexpr int a(int lane, int term) {
    return (lane / kChannels / kColumns * kInner + term) * kChannels + lane % kChannels;
  }
  static constexpr int b(int lane, int term) {
    return term * kColumns * kChannels + lane % (kColumns * kChannels);
  }
};

template <int kCount, int kLanes>
struct LaneShape {
  static constexpr int kTerms = kCount;
  static constexpr int a(int lane, int term) { return lane + term * kLanes; }
  static constexpr int b(int lane, int term) { return a(lane, term); }
};

template <int kPoints, int kChannels>
struct ConvolutionShape {
  static constexpr int kTerms = kPoints;
  static constexpr int a(int lane, int term) { return lane + term * kChannels; }
  static constexpr int b(int lane, int term) { return term * kChannels + lane % kChannels; }
};

template <int kBits, typename Wide>
[[gnu::always_inline]] inline auto factors(const std::byte* bytes, bool is_signed) {
  using Stored = std::conditional_t<kBits <= 8, uint8_t, std::conditional_t<kBits == 16, uint16_t, uint32_t>>;
  const auto stored = lanes_at<Stored, kVectorBytes / sizeof(Stored)>(bytes);
  const Wide sign = is_signed ? Wide{1} << (kBits - 1) : 0;
  std::array<Wide, 8 * kVectorBytes / kBits> wide;
  for (size_t i = 0; i < wide.size(); ++i) {
    if constexpr (kBits == 4) {
      wide[i] = ((stored[i / 2] >> (i % 2 * 4) & 0xF) ^ sign) - sign;
    } else {
      wide[i] = (stored[i] ^ sign) - sign;
    }
  }
  return wide;
}

// With every index a constant, the compiler finds the vector instructions.
template <typename Sum, int kBitsA, int kBitsB, typename Shape>
[[gnu::always_inline]] inline int multiply(MultiplierMode mode, const std::byte* a, const std::byte* b,
                                           std::byte* product) {
  using Wide = std::conditional_t<kBitsA == 32, int64_t, int32_t>;
  constexpr int kLanes = kAccumulatorBytes / sizeof(Sum);
  const auto x = factors<kBitsA, Wide>(a, mode.has(kSignedA));
  const auto y = factors<kBitsB, Wide>(b, mode.has(kSignedB));
  std::array<Sum, kLanes> sums{};
  for (int term = 0; term < Shape::kTerms; ++term) {
#pragma GCC unroll 32
    for (int lane = 0; lane < kLanes; ++lane)
      sums[lane] += static_cast<Sum>(int64_t{x[Shape::a(lane, term)]} * y[Shape::b(lane, term)]);
  }
  put(product, sums);
  return kLanes * Shape::kTerms;
}

// Eight complex lanes, each the sum of one product or two. The mode has a bit to negate each of the real
// products: re re and im im for each term, and then re im and im re.
template <int kBitsA>
[[gnu::noinline]] int multiply_complex(MultiplierMode mode, const std::byte* a, const std::byte* b,
                                       std::byte* product) {
  constexpr int kLanes = 16;
  constexpr int kTerms = 32 / kBitsA;
  const uint32_t negated = mode.negated_terms();
  if (negated > 0xFF || (kTerms == 1 && (negated & 0x33) != (negated >> 2 & 0x33))) return 0;
  const auto x = factors<kBitsA, int64_t>(a, mode.has(kSignedA));
  const auto y = factors<16, int64_t>(b, mode.has(kSignedB));
  std::array<int64_t, kLanes> sums{};
  for (int lane = 0; lane < kLanes; ++lane) {
    for (int part = 0; part < 2 * kTerms; ++part) {
      const int i = part / 2 * kLanes + (lane & ~1) + part % 2;
      const int64_t term = x[i] * y[i ^ lane % 2];
      sums[lane] += (negated >> (lane % 2 * 4 + part) & 1) != 0 ? -term : term;
    }
  }
  put(product, sums);
  return kLanes * 2 * kTerms;
}

// Each pair of widths has one sparse shape, with eight columns.
template <typename Sum, int kBitsA, int kBitsB>
[[gnu::noinline]] int multiply_sparse(MultiplierMode mode, const FactorBytes& given, std::byte* product) {
  constexpr int kColumns = 8;
  constexpr int kRows = kAccumulatorBytes / sizeof(Sum) / kColumns;
  constexpr int kInner = 2 * 8 * kVectorBytes / kBitsB / kColumns;
  constexpr int kPerVector = 8 * kVectorBytes / kBitsA;
  const auto kept = kept_elements({given.mask, kMaskBytes}, kBitsB / 8);
  if (!kept || 8 * given.a.size() < kRows * kInner * kBitsA) return 0;
  const std::array x = {factors<kBitsA, int64_t>(given.a.data(), mode.has(kSignedA)),
                        factors<kBitsA, int64_t>(given.a.last(kVectorBytes).data(), mode.has(kSignedA))};
  const auto y = factors<kBitsB, int64_t>(given.b, mode.has(kSignedB));
  std::array<Sum, kRows * kColumns> sums{};
  for (int stored = 0; stored < std::ssize(y); ++stored) {
    const int dense = (*kept)[stored % kColumns * (kInner / 2) + stored / kColumns];
    if (dense < 0) continue;
    for (int row = 0; row < kRows; ++row) {
      const int i = row * kInner + dense % kInner;
      sums[row * kColumns + dense / kInner] += x[i / kPerVector][i % kPerVector] * y[stored];
    }
  }
  put(product, sums);
  return kRows * std::ssize(y);
}

int multiply_sparse_by_widths(MultiplierMode mode, const FactorBytes& given, std::byte* product) {
  const bool is_narrow = mode.accumulators() == k32Bits;
  switch (mode.widths()) {
    case 0:
      return 0;
    case 1:
      return is_narrow ? multiply_sparse<uint32_t, 8, 8>(mode, given, product) : 0;
    case 2:
      return is_narrow ? 0 : multiply_sparse<uint64_t, 16, 8>(mode, given, product);
    default:
      return is_narrow ? 0 : multiply_sparse<uint64_t, 16, 16>(mode, given, product);
  }
}

TILEWRIGHT_WIDE_VECTORS int multiply_by_shape(MultiplierMode mode, const std::byte* a, const std::byte* b,
                                              std::byte* to) {
  constexpr auto kShape = MultiplierMode::shape_of;
  switch (mode.shape()) {
    case kShape(k32Bits, 0, 0):
      return multiply<uint32_t, 8, 4, MatrixShape<4, 16, 8>>(mode, a, b, to);
    case kShape(k32Bits, 1, 0):
      return multiply<uint32_t, 8, 8, MatrixShape<4, 8, 8>>(mode, a, b, to);
    case kShape(k32Bits, 1, 1):
      return multiply<uint32_t, 8, 8, LaneShape<2, 32>>(mode, a, b, to);
    case kShape(k32Bits, 1, 2):
      return multiply<uint32_t, 8, 8, ConvolutionShape<4, 8>>(mode, a, b, to);
    case kShape(k32Bits, 1, 3):
      return multiply<uint32_t, 8, 8, ConvolutionShape<8, 4>>(mode, a, b, to);
    case kShape(k32Bits, 1, 4):
      return multiply<uint32_t, 8, 8, ConvolutionShape<8, 1>>(mode, a, b, to);
    case kShape(k32Bits, 2, 0):
      return multiply<uint32_t, 16, 8, MatrixShape<4, 4, 8>>(mode, a, b, to);
    case kShape(k32Bits, 2, 1):
      return multiply<uint32_t, 16, 8, MatrixShape<4, 4, 4, 2>>(mode, a, b, to);
    case kShape(k32Bits, 3, 0):
      return multiply<uint32_t, 16, 16, MatrixShape<4, 2, 8>>(mode, a, b, to);
    case kShape(k32Bits, 3, 1):
      return multiply<uint32_t, 16, 16, LaneShape<1, 32>>(mode, a, b, to);
    case kShape(k64Bits, 0, 0):
      return multiply<uint64_t, 32, 16, MatrixShape<4, 2, 4>>(mode, a, b, to);
    case kShape(k64Bits, 2, 0):
      return multiply<uint64_t, 16, 8, MatrixShape<2, 8, 8>>(mode, a, b, to);
    case kShape(k64Bits, 2, 1):
      return multiply<uint64_t, 16, 8, MatrixShape<4, 8, 4>>(mode, a, b, to);
    case kShape(k64Bits, 3, 0):
      return multiply<uint64_t, 16, 16, MatrixShape<2, 4, 8>>(mode, a, b, to);
    case kShape(k64Bits, 3, 1):
      return multiply<uint64_t, 16, 16, MatrixShape<4, 4, 4>>(mode, a, b, to);
    case kShape(k64Bits, 3, 2):
      return multiply<uint64_t, 16, 16, LaneShape<2, 16>>(mode, a, b, to);
    case kShape(k64Bits, 3, 3):
      return multiply<uint64_t, 16, 16, ConvolutionShape<4, 1>>(mode, a, b, to);
    default:
      return 0;
  }
}

constexpr int kFloatLanes = 16;

// The terms of 16 fused sums.
class FloatTerms {
 public:
  [[gnu::always_inline]] void add_accumulator(const std::byte* bytes, bool is_negated) {
    const auto floats = lanes_at<float, kFloatLanes>(bytes);
    for (int lane = 0; lane < kFloatLanes; ++lane) {
      terms_[count_][lane] = is_negated ? -floats[lane] : floats[lane];
      top_[lane] = std::max(top_[lane], lanes::exponent_unit(floats[lane]));
    }
    ++count_;
  }

  template <typename Shape>
  [[gnu::always_inline]] int add_products(const std::byte* a, const std::byte* b, bool is_negated) {
    const Factors x = Factors::of(a, is_negated);
    const Factors y = Factors::of(b, false);
    for (int term = 0; term < Shape::kTerms; ++term, ++count_) {
#pragma GCC unroll 16
      for (int lane = 0; lane < kFloatLanes; ++lane) {
        const int i = Shape::a(lane, term);
        const int j = Shape::b(lane, term);
        terms_[count_][lane] = x.values[i] * y.values[j];
        top_[lane] = std::max(top_[lane], x.units[i] * y.units[j]);
      }
    }
    return kFloatLanes * Shape::kTerms;
  }

  // 4 x 16 times 16 x 4. Returns the number of multiplications, or -1.
  int add_sparse_products(const FactorBytes& given, bool is_negated) {
    constexpr int kSide = 4, kInner = 16, kTerms = kInner / 2;
    const auto kept = kept_elements({given.mask, kMaskBytes}, sizeof(uint16_t));
    if (!kept || given.a.size() != 2 * kVectorBytes) return -1;
    const std::array x = {Factors::of(given.a.data(), is_negated),
                          Factors::of(&given.a[kVectorBytes], is_negated)};
    const Factors y = Factors::of(given.b, false);
    for (int term = 0; term < kTerms; ++term, ++count_) {
      terms_[count_] = {};
      for (int lane = 0; lane < kFloatLanes; ++lane) {
        const int dense = (*kept)[lane % kSide * kTerms + term];
        if (dense < 0) continue;
        const int j = term * kSide + lane % kSide;
        const Factors& rows = x[lane / kSide / 2];
        const int i = lane / kSide % 2 * kInner + dense % kInner;
        terms_[count_][lane] = rows.values[i] * y.values[j];
        top_[lane] = std::max(top_[lane], rows.units[i] * y.units[j]);
      }
    }
    return kFloatLanes * kTerms;
  }

  [[gnu::always_inline]] void sum(bool has_product, std::byte* to) const {
    Row plain{};
    Row aligned{};
    for (int term = 0; term < count_; ++term) {
      for (int lane = 0; lane < kFloatLanes; ++lane) {
        plain[lane] += terms_[term][lane];
        aligned[lane] += lanes::aligned_term(terms_[term][lane], top_[lane]);
      }
    }
    for (int lane = 0; lane < kFloatLanes; ++lane)
      put(to + lane * sizeof(float), lanes::rounded_sum(aligned[lane], plain[lane], has_product));
  }

 private:
  using Row = std::array<double, kFloatLanes>;

  struct Factors {
    [[gnu::always_inline]] static Factors of(const std::byte* bytes, bool is_negated) {
      Factors read;
      const auto bits = lanes_at<uint16_t, 2 * kFloatLanes>(bytes);
      for (size_t i = 0; i < bits.size(); ++i) {
        const auto value = std::bit_cast<float>(uint32_t{bits[i]} << 16 ^ (is_negated ? lanes::kSignBit : 0));
        read.values[i] = value;
        read.units[i] = lanes::exponent_unit(value);
      }
      return read;
    }
    std::array<double, 2 * kFloatLanes> values, units;
  };

  std::array<Row, 10> terms_;  // eight products and two accumulators
  Row top_{};
  int count_ = 0;
};

// `macs` are those that `terms` has already. Gives -1 for a mode that it does not know.
// Clang loses constructors that a cloned function calls, so the caller makes `terms`.
TILEWRIGHT_WIDE_VECTORS int sum_by_shape(FloatTerms& terms, MultiplierMode mode, int macs, const std::byte* a,
                                         const std::byte* b, const std::byte* first, const std::byte* second,
                                         std::byte* sum) {
  if (first != nullptr) terms.add_accumulator(first, mode.has(kNegatesFirst));
  if (second != nullptr) terms.add_accumulator(second, mode.has(kNegatesSecond));
  if (a != nullptr && mode.shape() == MultiplierMode::shape_of(kFloats, 3, 0)) {
    macs = terms.add_products<MatrixShape<4, 8, 4>>(a, b, mode.has(kNegatesProduct));
  } else if (a != nullptr && mode.shape() == MultiplierMode::shape_of(kFloats, 3, 1)) {
    macs = terms.add_products<LaneShape<2, kFloatLanes>>(a, b, mode.has(kNegatesProduct));
  } else if (a != nullptr) {
    return -1;
  }
  terms.sum(macs > 0, sum);
  return macs;
}

}  // namespace

int multiply_integers(MultiplierMode mode, const FactorBytes& given, std::byte* product) {
  if (given.mask != nullptr)
    return mode.negated_terms() != 0 ? 0 : multiply_sparse_by_widths(mode, given, product);
  const std::byte* const a = given.a.data();
  const std::byte* const b = given.b;
  if (mode.shape() == MultiplierMode::shape_of(k64Bits, 3, 4))
    return multiply_complex<16>(mode, a, b, product);
  if (mode.shape() == MultiplierMode::shape_of(k64Bits, 0, 1))
    return multiply_complex<32>(mode, a, b, product);
  return mode.negated_terms() != 0 ? 0 : multiply_by_shape(mode, a, b, product);
}

std::optional<int> sum_floats(MultiplierMode mode, const FactorBytes& given, const std::byte* first,
                              const std::byte* second, std::byte* sum) {
  FloatTerms terms;
  if (mode.has(kShiftsFirst) || mode.negated_terms() != 0) return std::nullopt;
  const bool is_dense = !given.a.empty() && given.mask == nullptr;
  int macs = given.mask != nullptr ? terms.add_sparse_products(given, mode.has(kNegatesProduct)) : 0;
  macs = sum_by_shape(terms, mode, macs, is_dense ? given.a.data() : nullptr, given.b, first, second, sum);
  return macs < 0 ? std::nullopt : std::optional(macs);
}

}  // namespace tilewright::emulation
