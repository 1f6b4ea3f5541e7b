// Products of bfloat16 matrices of M x K and K x N, whose values are far from the ends of the range. A model
// spends most of its time here. Each function gives false, and does nothing, for any other values.
//
// The sums are kept as their even columns and then their odd ones, as those of `b` widen without a shuffle.
#pragma once

#include "tilewright/lanes/ordinary_floats.h"

namespace tilewright::lanes {

// A matrix that stays in memory, from where a load repeats a row for nothing.
template <class T, unsigned Rows, unsigned Width>
class StoredRows {
 public:
  TILEWRIGHT_INLINE explicit StoredRows(Vec<T, Rows * Width> matrix) : lanes_(matrix) {
    asm("" : "+m"(lanes_));
  }

  template <unsigned Times>
  TILEWRIGHT_INLINE Vec<T, Times * Width> repeated(int row) const {
    return resize<Times * Width>(read<Vec<T, Width>>(reinterpret_cast<const T*>(&lanes_) + row * Width));
  }

 private:
  Vec<T, Rows * Width> lanes_;
};

// The upper halves of 32-bit lanes are the even ones of `halves`, and then its odd ones.
template <unsigned N>
TILEWRIGHT_INLINE Vec<uint32, N> evens_then_odds(Vec<uint16, N> halves) {
  const auto pairs = reinterpret<uint32>(halves);
  return join(pairs << 16, pairs & 0xFFFF0000);
}

template <int M, int K, int N>
struct BfloatLanes {
  static constexpr int kLanes = M * N, kHalf = N / 2;
  using Sums = Vec<float, kLanes>;

  TILEWRIGHT_INLINE static Sums parted(Sums sums) {
    return gather<0, Axis{kLanes / 2, 2}, Axis{2, 1}>(sums, sums);
  }
  TILEWRIGHT_INLINE static Sums merged(Sums sums) {
    return gather<0, Axis{2, kLanes / 2}, Axis{kLanes / 2, 1}>(sums, sums);
  }

  // Each sum's factor from `a` at one point.
  template <int Point>
  TILEWRIGHT_INLINE static Sums left(Vec<uint16, M * K> a) {
    return resize<kLanes>(
        reinterpret<float>(widened_column<Point>(a, std::make_integer_sequence<int, kLanes>{})));
  }

  // The same from `b`.
  class Right {
   public:
    TILEWRIGHT_INLINE explicit Right(Vec<uint16, K * N> b)
        : evens_(reinterpret<float>(low_half(evens_then_odds(b)))),
          odds_(reinterpret<float>(high_half(evens_then_odds(b)))) {}

    TILEWRIGHT_INLINE Sums operator[](int point) const {
      return join(evens_.template repeated<M>(point), odds_.template repeated<M>(point));
    }

   private:
    StoredRows<float, K, kHalf> evens_, odds_;
  };

 private:
  template <int Point, int... Half>
  TILEWRIGHT_INLINE static Vec<uint16, kLanes> widened_column(Vec<uint16, M * K> a,
                                                              std::integer_sequence<int, Half...>) {
    return __builtin_shufflevector(a, Vec<uint16, M * K>{},
                                   (Half % 2 == 1 ? Half / N * K + Point : M * K)...);
  }
};

// The exponent field of each sum's largest product, less `Room`, or zero where that is negative. It takes two
// points at a time, in bytes. Where a factor is 2^(Room + 1) or more, `is_too_large` is set instead.
template <int M, int K, int N, uint8 Room, int... Pair>
TILEWRIGHT_INLINE Vec<uint16, M * N> largest_exponents(Vec<uint16, M * K> a, Vec<uint16, K * N> b,
                                                       bool& is_too_large,
                                                       std::integer_sequence<int, Pair...>) {
  constexpr uint8 kLargest = 127 + Room;
  constexpr unsigned kBytes = std::max(2 * M, N) * K;
  const auto left = reinterpret<uint8>((a << 1) & 0xFF00);
  const auto right = reinterpret<uint8>(((low_half(b) >> 7) & 0xFF) | ((high_half(b) << 1) & 0xFF00));
  is_too_large = any(greater(resize<kBytes>(left), resize<kBytes>(right)) > kLargest);

  const StoredRows<uint8, K / 2, 2 * N> drops(kLargest - right);
  Vec<uint8, 2 * M * N> largest{};
  ((largest = greater(largest, __builtin_elementwise_sub_sat(
                                   gather<2 * Pair + 1, Axis{2, K}, Axis{N, 0}, Axis{M, 2 * K}>(left, left),
                                   drops.template repeated<M>(Pair)))),
   ...);
  const auto pairs = reinterpret<uint16>(largest);
  return greater(pairs & 0xFF, pairs >> 8);
}

// As AIE2 adds them: one fused sum for each lane.
template <int M, int K, int N, int... Point>
TILEWRIGHT_INLINE bool add_ordinary_matrices_fused(Vec<float, M * N>& sums, Vec<uint16, M * K> a,
                                                   Vec<uint16, K * N> b,
                                                   std::integer_sequence<int, Point...>) {
  using Layout = BfloatLanes<M, K, N>;
  // A zero or a denormal has the unit 2^-127. Beside a factor that has room, that stays under kLeast.
  constexpr uint8 kRoom = 25;
  constexpr uint16 kLeast = bits_of_power(-100) >> 16, kMost = bits_of_power(23) >> 16;
  bool is_too_large = false;
  const auto products =
      largest_exponents<M, K, N, kRoom>(a, b, is_too_large, std::make_integer_sequence<int, K / 2>{});
  const typename Layout::Right right(b);
  const auto before = Layout::parted(sums);
  const auto held = reinterpret<uint32>(before);
  const auto top = greater((products + kRoom) << 7, reinterpret<uint16>(((low_half(held) >> 16) & 0xFFFF) |
                                                                        (high_half(held) & 0xFFFF0000)) &
                                                        uint16(kExponentBits >> 16));
  if (is_too_large || any(top - kLeast > uint16(kMost - kLeast))) [[unlikely]] {
    return false;
  }
  // Adding to an exponent field is quicker than multiplying. What it makes of a zero still rounds to zero.
  const auto raise = evens_then_odds(kMost - top);
  const auto in_last_places = [&](auto term) __attribute__((always_inline)) {
    return nearest_integer(reinterpret<float>(reinterpret<uint32>(term) + raise));
  };
  const auto total =
      (in_last_places(before) + ... + in_last_places(Layout::template left<Point>(a) * right[Point]));
  sums = Layout::merged(convert<float>(total) * reinterpret<float>(bits_of_power(0) - raise));
  return true;
}

// As AIE2P adds them: one point after another.
template <int M, int K, int N, int... Point>
TILEWRIGHT_INLINE bool add_ordinary_matrices_in_turn(Vec<float, M * N>& sums, Vec<uint16, M * K> a,
                                                     Vec<uint16, K * N> b,
                                                     std::integer_sequence<int, Point...>) {
  using Layout = BfloatLanes<M, K, N>;
  if (!are_ordinary_terms(sums, a, b)) [[unlikely]] {
    return false;
  }
  constexpr uint16 kExponent = kExponentBits >> 16, kDouble = 1 << 7;
  const auto a_units = a & kExponent, twice_a_units = a_units + lesser(a_units, Vec<uint16, M * K>(kDouble));
  const typename Layout::Right right(b), right_units(b & kExponent);
  auto total = Layout::parted(sums);
  ((total = ordinary_sum(total, Layout::template left<Point>(a), right[Point],
                         product_reach(right_units[Point], Layout::template left<Point>(twice_a_units)))),
   ...);
  sums = Layout::merged(total);
  return true;
}

}  // namespace tilewright::lanes
