// Shift-round-saturate, upshift, packing, lane-by-lane integer arithmetic, masks and reductions.
#include "rules.h"

namespace {

using aie::rounding_mode;
using aie::saturation_mode;

void known_answers() {
  EXPECT_EQ(get_rnd(), rnd_floor);
  EXPECT_EQ(get_satmode(), 0);
  const aie::accum<acc32, 8> x(opaque(aie::vector<int32, 8>(9, 10, 11, 14, -9, -10, -11, -14)));
  const auto rounded = [&](rounding_mode mode) OUT_OF_LINE {
    aie::tile::current().set_rounding(mode);
    return x.to_vector<int16>(2);
  };
  EXPECT_FIRST(rounded(rounding_mode::ceil), 3, 3, 3, 4, -2, -2, -2, -3);
  EXPECT_FIRST(rounded(rounding_mode::symmetric_floor), 2, 2, 2, 3, -2, -2, -2, -3);
  EXPECT_FIRST(rounded(rounding_mode::symmetric_ceil), 3, 3, 3, 4, -3, -3, -3, -4);
  EXPECT_FIRST(rounded(rounding_mode::negative_inf), 2, 2, 3, 3, -2, -3, -3, -4);
  EXPECT_FIRST(rounded(rounding_mode::positive_inf), 2, 3, 3, 4, -2, -2, -3, -3);
  EXPECT_FIRST(rounded(rounding_mode::symmetric_zero), 2, 2, 3, 3, -2, -2, -3, -3);
  EXPECT_FIRST(rounded(rounding_mode::symmetric_inf), 2, 3, 3, 4, -2, -3, -3, -4);
  EXPECT_FIRST(rounded(rounding_mode::conv_even), 2, 2, 3, 4, -2, -2, -3, -4);
  EXPECT_FIRST(rounded(rounding_mode::conv_odd), 2, 3, 3, 3, -2, -3, -3, -3);
  EXPECT_FIRST(rounded(rounding_mode::floor), 2, 2, 2, 3, -3, -3, -3, -4);

  const aie::accum<acc32, 16> big(opaque(aie::vector<int32, 16>(300, -300, -1)));
  EXPECT_FIRST(big.to_vector<int8>(), 44, -44);
  EXPECT_FIRST(big.to_vector<uint8>(), 44, 212, 255);
  set_sat();
  EXPECT_FIRST(big.to_vector<int8>(), 127, -128);
  EXPECT_FIRST(big.to_vector<uint8>(), 255, 0, 0);
  EXPECT_FIRST(big.to_vector<int32>(4), 300, -300);
  EXPECT_FIRST(aie::add(aie::broadcast<uint8>(200), uint8{100}), 44);
  set_symsat();
  EXPECT_FIRST(big.to_vector<int8>(), 127, -127);
  EXPECT_EQ(aie::swap_saturation(saturation_mode::none) == saturation_mode::symmetric, true);
  EXPECT_FIRST(aie::from_vector<acc32>(aie::broadcast<int16>(171), 9), 87552);
  EXPECT_EQ(aie::reduce_add(aie::broadcast<uint8>(200)), 0);
}

template <class Tag, class T, unsigned N>
void accumulator_conversions(Floats) {
  const Sample<Tag, N> x;
  const int shift = random_bits() % 2 ? random_bits() % 64 - 4 : random_bits() % 2 * 32;
  EXPECT_LANES(x.v.template to_vector<T>(shift), saturate(divide_by_power(x[i], shift), kTypeOf<T>));

  const Sample<T, N> v;
  const int up = random_bits() % 60;
  const auto mode = get_satmode() == 0 ? saturation_mode::none : saturation_mode::saturate;
  EXPECT_LANES(aie::from_vector<Tag>(v.v, up), saturate(Wide{v[i]} << up, kTypeOf<Tag>, mode));
}

void conversions_with_a_sign(Floats) {
  const bool is_signed = random_bits() % 2;
  const Sample<acc32, 16> x;
  EXPECT_LANES(x.v.to_vector_sign<int16>(is_signed, 3),
               wrap(saturate(divide_by_power(x[i], 3), {16, is_signed, false}), kTypeOf<int16>));
  const Sample<uint8, 16> bytes;
  aie::accum<acc32, 16> sum;
  sum.from_vector_sign(bytes.v, is_signed, 2);
  EXPECT_LANES(sum, 4 * wrap(bytes[i], {8, is_signed, false}));
  EXPECT_LANES(bytes.v.unpack_sign(is_signed), uint16(wrap(bytes[i], {8, is_signed, false})));
  EXPECT_LANES(aie::max(bytes.v, uint8{5}, is_signed),
               wrap(bytes[i], {8, is_signed, false}) > 5 ? bytes[i] : 5);
}

void rarer_operations(Floats) {
  const Sample<int16, 8> a, b;
  EXPECT_LANES(aie::concat(a.v, b.v).pack_sign(false),
               int8(saturate(uint16(i < 8 ? a[i] : b[i - 8]), kTypeOf<uint8>)));
  EXPECT_LANES(aie::min(a.v, b.v, false), uint16(a[i]) < uint16(b[i]) ? a[i] : b[i]);
  EXPECT_LANES(aie::maxdiff(a.v, b.v, false), int16(std::max(uint16(a[i]) - uint16(b[i]), 0)));
  EXPECT_EQ(aie::abs(a.v[0]), int16(std::abs(a[0])));
  EXPECT_FIRST(aie::reduce_add_v(a.v, b.v), aie::reduce_add(a.v), aie::reduce_add(b.v));
  EXPECT_EQ(aie::reduce_mul(opaque(aie::vector<int16, 8>(1, 2, 3, 4, 5, -1, 1, 2))), -240);

  const Sample<acc32, 8> c;
  const bool as_zero = random_bits() % 2;
  EXPECT_LANES(aie::sub(aie::neg(c.v), a.v[1]), int32(-c[i] - a[1]));
  EXPECT_LANES(aie::mac(aie::op_zero(c.v, as_zero), aie::op_min(a.v, b.v), aie::op_abs(b.v)),
               int32((as_zero ? 0 : c[i]) + std::min(a[i], b[i]) * int16(std::abs(b[i]))));
  EXPECT_LANES(aie::msc_square(aie::mac_square(c.v, a.v), b.v), int32(c[i] + a[i] * a[i] - b[i] * b[i]));
  EXPECT_LANES((aie::sliding_mul_y_ops<8, 2, 1, 2, int16, int16>::negmul(a.v, 1, b.v, 0)),
               int32(-a[1] * b[2 * i % 8] - a[2] * b[(2 * i + 1) % 8]));
}

template <class WideLane, class NarrowLane>
void packing(Floats) {
  const Sample<WideLane, 32> wide;
  const Sample<NarrowLane, 32> narrow;
  EXPECT_LANES(aie::pack(wide.v), saturate(wide[i], kTypeOf<NarrowLane>));
  EXPECT_LANES(aie::unpack(narrow.v), narrow[i]);
}

void nibbles(Floats) {
  const Sample<int4, 32> a, b;
  EXPECT_LANES(aie::add(a.v, b.v), saturate(a[i] + b[i], kTypeOf<int4>));
  EXPECT_LANES(aie::max(a.v, b.v), std::max(a[i], b[i]));
  EXPECT_EQ(aie::reduce_min(a.v), *std::min_element(a.lanes.values, a.lanes.values + 32));
  auto single = aie::zeros<int4, 32>();
  single[31] = -3;
  EXPECT_EQ(aie::reduce_add(single), -3);
  auto changed = a.v;
  changed[3] = b.v[8];
  EXPECT_LANES(changed, i == 3 ? b[8] : a[i]);
}

template <class T, unsigned N>
void lanewise(Floats) {
  using namespace aie::operators;
  constexpr LaneType kType = kTypeOf<T>;
  const Sample<T, N> a, b;
  const unsigned shift = random_bits() % 8;
  EXPECT_LANES(a.v + b.v, wrap(a[i] + b[i], kType));
  EXPECT_LANES(b.v[1] - a.v, wrap(b[1] - a[i], kType));
  EXPECT_LANES(-a.v, kType.is_signed ? wrap(-a[i], kType) : a[i]);
  EXPECT_LANES(aie::abs(a.v), wrap(std::abs(a[i]), kType));
  EXPECT_LANES(aie::clamp(a.v, b.v[0], b.v[1]), std::min(std::max(a[i], b[0]), b[1]));
  EXPECT_LANES(aie::maxdiff(a.v, b.v), wrap(a[i] > b[i] ? a[i] - b[i] : 0, kType));
  EXPECT_LANES((a.v & b.v) ^ (~a.v | T{5}), wrap((a[i] & b[i]) ^ (~a[i] | 5), kType));
  EXPECT_LANES(aie::saturating_add(a.v, b.v), saturate(a[i] + b[i], kType));
  EXPECT_LANES(aie::saturating_sub(a.v, b.v), saturate(a[i] - b[i], kType));
  EXPECT_LANES(a.v << shift, saturate(a[i] << shift, kType));
  EXPECT_LANES(a.v >> shift, saturate(a[i] >> shift, kType));
  EXPECT_LANES(aie::logical_downshift(a.v, 3), wrap(wrap(a[i], {kType.bits, false, false}) >> 3, kType));
  EXPECT_LANES(aie::select(a.v, b.v, (a.v < b.v) & ~(a.v == T{0})), a[i] < b[i] && a[i] != 0 ? b[i] : a[i]);
  EXPECT_LANES(aie::select(T{1}, T{2}, a.v <= b.v), a[i] <= b[i] ? 2 : 1);
  EXPECT_EQ((a.v > b.v).test(N - 1), a[N - 1] > b[N - 1]);
  EXPECT_EQ((a.v >= b.v).test(1), a[1] >= b[1]);
  EXPECT_EQ(aie::equal(a.v, a.v) && aie::not_equal(a.v, ~a.v), true);

  EXPECT_EQ(aie::reduce_min(a.v), *std::min_element(a.lanes.values, a.lanes.values + N));
  EXPECT_EQ(aie::reduce_max(a.v), *std::max_element(a.lanes.values, a.lanes.values + N));
  constexpr unsigned kExactLanes = 16 / sizeof(T);
  Value total = 0;
#pragma nounroll
  for (unsigned lane = 0; lane < kExactLanes; ++lane) {
    Value folded = 0;
    for (unsigned i = lane; i < N; i += kExactLanes) {
      folded += a[i];
    }
    total += wrap(folded, kType);
  }
  EXPECT_EQ(aie::reduce_add(a.v), kType.bits == 32 ? wrap(total, kType) : saturate(total, kType));
}

template <unsigned N>
void masks(Floats) {
  const Wide all = N < 128 ? (Wide{1} << N % 128) - 1 : -1;
  const uint64_t low = random_bits(), high = random_bits() >> random_bits() % 64;
  const unsigned __int128 bits = (Wide{high} << 64 | low) & all;
  const auto m = aie::mask<N>::from_uint64(low, high);
  const auto as_lanes = [](const aie::mask<N>& lanes)
                            OUT_OF_LINE { return aie::select(int8{0}, int8{1}, lanes); };
  const unsigned count = random_bits() % N;
  EXPECT_LANES(as_lanes(m), bits >> i & 1);
  EXPECT_LANES(as_lanes(m << count), bits << count >> i & 1);
  EXPECT_LANES(as_lanes(m >> count), bits >> count >> i & 1);
  EXPECT_LANES(as_lanes(aie::mask<N>::from_masks(m.template extract<N / 2>(1), m.template extract<N / 2>(0))),
               bits >> (i + N / 2) % N & 1);
  EXPECT_EQ(m.count() + (~m).count(), N);
  EXPECT_EQ(m.to_uint32(), uint32(bits));
  aie::mask<N> one;
  one.set(count);
  EXPECT_EQ(one.clz(), N - 1 - count);
  one.clear(count);
  EXPECT_EQ(one.empty() && (~one).full(), true);
}

static_assert(aie::mask<64>::from_uint32(1, 2).to_uint64() == 0x200000001);

}  // namespace

void run_tests() {
  known_answers();
  for (const auto test :
       {accumulator_conversions<acc32, uint8, 32>, accumulator_conversions<acc32, int16, 16>,
        accumulator_conversions<acc32, int4, 32>, accumulator_conversions<acc64, int8, 16>,
        accumulator_conversions<acc48, int32, 8>, accumulator_conversions<acc64, uint32, 8>,
        conversions_with_a_sign, packing<int16, int8>, packing<uint16, uint8>, packing<uint8, uint4>, nibbles,
        rarer_operations, lanewise<uint8, 32>, lanewise<int8, 128>, lanewise<uint32, 16>, lanewise<int16, 16>,
        lanewise<int32, 4>, masks<16>, masks<128>}) {
    in_every_mode(test, 32);
  }
}
