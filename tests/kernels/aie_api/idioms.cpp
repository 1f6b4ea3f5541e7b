// The less common overloads and spellings of the API, as kernels write them.
#include "rules.h"

namespace {

void iterators_refer_to_memory() {
  alignas(64) int16 memory[64];
  aie::store_v(memory, counting<int16, 64>());
  auto it = aie::begin_vector<16>(opaque(&memory[0]));

  auto copy = *it++;
  copy = aie::add(copy, int16{100});
  EXPECT_LANES(copy, 100 + i);
  EXPECT_LANES(aie::load_v<16>(memory), i);

  auto& second = *it++;
  second[3] = -1;
  it->insert(1, second.extract<8>(0));
  EXPECT_LANES(aie::load_v<16>(memory + 16), i == 3 ? -1 : 16 + i);
  EXPECT_LANES(aie::load_v<16>(memory + 32), i < 8 ? 32 + i : i == 11 ? -1 : 8 + i);

  aie::store_unaligned_v<16>(memory + 1, copy);
  EXPECT_EQ(memory[16], 115);
}

void masks_from_words() {
  EXPECT_EQ(aie::mask<32>(opaque(6u)).to_uint32(), 6);
  EXPECT_EQ(aie::mask<64>(1u, 2u).get_submask<32>(1).to_uint32(), 2);
  EXPECT_EQ(aie::mask<32>(true).count(), 32);
}

void creation() {
  const auto v = counting<int16, 32>();
  EXPECT_LANES((aie::broadcast<int16, 16>({7, 8})), 7 + i % 2);
  EXPECT_LANES(aie::broadcast_vector<4>(v, opaque(2)), 8 + i % 4);
  EXPECT_LANES((aie::vector<int16, 32>().upd_all(v.extract<16>(1), v.extract<16>(0))), (i + 16) % 32);

  aie::accum<acc32, 32> sum;
  sum.from_vector<int16>(v, 1);
  EXPECT_LANES(sum, 2 * i);

  auto nibbles = aie::zeros<int4, 32>();
  nibbles[1] = -3;
  nibbles[2] = int4(nibbles[1]);
  const int total = nibbles[1] + nibbles[2];
  EXPECT_EQ(total, -6);
}

void scalar_functions(Floats floats) {
  const Sample<bfloat16, 8> x(floats);
  const bfloat16 a = x.v[0], b = x.v[1];
  EXPECT_EQ(bits_of(aie::max(a, b)), float_less(x[0], x[1]) ? x[1] : x[0]);
  EXPECT_EQ(bits_of(aie::min(float{a}, float{b})), float_at_least(x[0], x[1]) ? x[1] : x[0]);
  EXPECT_EQ(bits_of(aie::neg(a)), negated(x[0]));
  EXPECT_EQ(aie::le(a, b), float_of(x[0]) <= float_of(x[1]));
  static_assert(std::is_same_v<decltype(aie::max(a, b)), bfloat16>);
}

void scalar_answers() {
  EXPECT_EQ(bits_of(aie::msc(aie::mac(opaque(1.0f), 2.0f, 3.0f), 0.5f, 4.0f)), bits_of(5));
  // A product with the reciprocal gives 3FD55556.
  EXPECT_EQ(bits_of(aie::div(opaque(5.0f), 3)), 0x3FD55555);
  // A scalar is converted as a float, to nearest; a bfloat16 vector goes down, unless the result is unsigned.
  const auto lanes = opaque(aie::broadcast<bfloat16, 16>(2.75f));
  EXPECT_EQ(aie::to_fixed(lanes[0]), 3);
  EXPECT_LANES(aie::to_fixed_floor<int16>(lanes), 2);
  EXPECT_LANES(aie::to_fixed<uint16>(lanes), 3);
  EXPECT_FIRST((aie::to_fixed<uint32, 4>(opaque(aie::vector<float, 4>(-5, 70000.75f)))), 0, 70001);
  EXPECT_EQ(aie::neg(opaque(uint8{3})), 3);
}

void wide_accumulators(Floats) {
  const Sample<acc48, 16> x;
  const auto piece = [&](int i, int bit) {
    return bits_of(ldexpf(bit == 48 ? x[i] >> bit : x[i] >> bit & 0xFFFF, bit - 5));
  };
  const auto plus = [](Value a, Value b) -> Value { return FusedSum().plus(a).plus(b); };
  EXPECT_LANES(aie::to_float(x.v, 5),
               plus(plus(plus(piece(i, 48), piece(i, 32)), piece(i, 16)), piece(i, 0)));

  const v16acc64 native = x.v;
  const aie::accum<acc48, 16> back = native;
  aie::accum<acc64, 32> both;
  EXPECT_LANES(both.insert(0, back).insert(1, native), x[i % 16]);
}

void reductions() {
  const aie::accum<accfloat, 16> sums(aie::to_float(counting<int16, 16>(), 4));
  EXPECT_EQ(bits_of(aie::reduce_add<bfloat16>(sums)), bits_of(7.5f));
  EXPECT_EQ(aie::max_reduce(counting<int16, 16>()), 15);
  EXPECT_EQ(aie::reduce_mul<acc64>(opaque(aie::broadcast<int16, 8>(2))), 256);
  const aie::scoped_mode saturating(aie::saturation_mode::saturate);
  EXPECT_EQ(aie::reduce_add(opaque(aie::vector<int4, 32>(aie::zeros<int4, 32>()).push(7).push(2))), -7);
}

void products() {
  const auto a = counting<int8, 32>();
  const auto ones = aie::broadcast<int8, 64>(1);
  aie::mmul<4, 8, 8, int8> rows(true);
  EXPECT_LANES(aie::to_vector<int16>(rows.mac(a, ones).mac(a, ones), 1), 28 + 64 * (i / 8));
  rows = broadcast_zero_to_v32acc32();
  EXPECT_LANES(rows.to_accum(), 0);
  EXPECT_LANES((aie::accumulate<32, 2>(a, a, a)), 5 * i);
}

void native_operators(Floats floats) {
  const Sample<int32, 16> a, b;
  const aie::vector<int32, 16> mixed = (a.v + b.v) * 3 - (a.v * b.v >> 2);
  EXPECT_LANES(mixed, int32(3 * (a[i] + b[i]) - (int32(a[i] * b[i]) >> 2)));

  v16int32 listed = {1, 2, 3};
  listed <<= 4;
  const v16uint32 reinterpreted = 1 - listed;
  EXPECT_FIRST(aie::vector(reinterpreted), uint32(-15), uint32(-31), uint32(-47), 1);
  EXPECT_FIRST(neg(reinterpreted).wrapped(), 15, 31);

  const Sample<bfloat16, 16> x(floats), y(floats);
  EXPECT_LANES((x.v * y.v).wrapped(), narrowed(FusedSum().plus(x[i], y[i])));
}

void native_comparisons(Floats) {
  const Sample<int16, 32> a, b;
  const auto as_lanes = [](unsigned bits) OUT_OF_LINE { return aie::select(0, 1, aie::mask<32>(bits)); };
  EXPECT_LANES(as_lanes(ltz(a.v)), a[i] < 0);
  EXPECT_LANES(as_lanes(gtz(a.v, false)), a[i] != 0);
  EXPECT_LANES(as_lanes(eqz(a.v)), a[i] == 0);
  EXPECT_LANES(as_lanes(::le(a.v, b.v, false)), uint16(a[i]) <= uint16(b[i]));
  unsigned bits = 0;
  EXPECT_LANES(maxdiff_lt(a.v, b.v, bits).wrapped(), int16(std::max<Value>(a[i] - b[i], 0)));
  EXPECT_LANES(as_lanes(bits), a[i] < b[i]);
  EXPECT_LANES(sub_ge(a.v, b.v, false, bits).wrapped(), int16(a[i] - b[i]));
  EXPECT_LANES(as_lanes(bits), uint16(a[i]) >= uint16(b[i]));
  EXPECT_LANES(::abs(a.v.cast_to<uint16>(), true).wrapped(), std::abs(a[i]));
  EXPECT_EQ(ltz(v32bfloat16{-0.0f, -1.0f}), 2);
}

#if __AIE_ARCH__ == 21
static_assert(sizeof(v64bfp16ebs8) == 72 && sizeof(v128bfp16ebs8) == 144);
static_assert(aie::block_vector<bfp16ebs8, 64>::memory_bytes() == 72);
static_assert(T32_8x2 == 48 && T64_2x4 == 51 && T16_8x8_hi == 53);

void only_on_aie2p() {
  const auto numbers = aie::to_float<bfloat16>(counting<int8, 64>());
  const auto blocks = aie::accum<accfloat, 64>(numbers).to_vector<bfp16ebs8>();
  const auto rows_dot = [](int i) {
    int sum = 0;
    for (int k = 0; k < 8; ++k) {
      sum += (i / 8 * 8 + k) * (i % 8 * 8 + k);
    }
    return sum;
  };
  aie::mmul<8, 8, 8, bfp16ebs8> product;
  EXPECT_LANES(product.mul(blocks, aie::op_transpose(blocks)).to_accum(), bits_of(rows_dot(i)));
  aie::mmul<8, 8, 8, bfloat16, bfp16ebs8> mixed(product.to_accum());
  EXPECT_LANES(mixed.mac(numbers, aie::op_transpose(blocks)).to_accum(), bits_of(2 * rows_dot(i)));

  const auto lanes = counting<int16, 64>();
  EXPECT_LANES(shuffle(lanes.extract<32>(0), lanes.extract<32>(1), T16_8x8_hi).wrapped(),
               i % 8 * 8 + 4 + i / 8);
}
#endif

static_assert(aie::arch::is(aie::arch::Gen2) && aie::arch::is(aie::arch::XDNA2) == (__AIE_ARCH__ == 21));
static_assert(T32_16x2 == T32_16x2_lo && T16_32x2_hi == 3);

// With the namespaces open, calls on scalars still find the C and C++ libraries.
namespace with_the_namespaces_open {
using namespace aie;
using namespace aie::operators;
using namespace std;
static_assert(is_same_v<decltype(max(1.0f, 2.0f)), const float&> && is_same_v<decltype(div(7, 2)), div_t>);
static_assert(is_same_v<decltype(aie::vector<int8>() + aie::vector<int8>()), aie::vector<int8>>);
static_assert(
    is_same_v<decltype(maxdiff(aie::vector<int8>(), aie::vector<int8>(), true)), aie::vector<int8>>);
}  // namespace with_the_namespaces_open

}  // namespace

void run_tests() {
  iterators_refer_to_memory();
  masks_from_words();
  creation();
  scalar_answers();
  reductions();
  products();
#if __AIE_ARCH__ == 21
  only_on_aie2p();
#endif
  for (const auto test : {scalar_functions, wide_accumulators, native_operators, native_comparisons}) {
    in_every_mode(test);
  }
}
