// Matrix products in every shape, and block floats.
#include "rules.h"

namespace {

constexpr bool kAie2p = __AIE_ARCH__ == 21;

void known_answers() {
  aie::mmul<4, 8, 8, int8> rows;
  rows.mac(counting<int8, 32>(), aie::broadcast<int8>(1));
  EXPECT_LANES(rows.to_vector<int32>(), 28 + 64 * (i / 8));

  auto terms = aie::broadcast<bfloat16, 32>(0x1.8p-24f);
  terms[0] = 1;
  aie::mmul<4, 8, 4, bfloat16> sum;
  sum.mul(opaque(terms), aie::broadcast<bfloat16, 32>(1));
  EXPECT_FIRST(sum.to_accum(), 0x3F800007);
}

template <int M, int K, int N, class A, class B, class Tag>
void matrix(Floats floats) {
  using Product = aie::mmul<M, K, N, A, B>;
  static_assert(std::is_same_v<typename Product::accum_type, aie::accum<Tag, M * N>>);
  const Sample<A, M * K> a(floats);
  const Sample<B, K * N> b(floats);
  const Sample<Tag, M * N> c(floats);
  Product product = c.v;
  product.mac(a.v, b.v);
  const bool fused = std::is_same_v<A, bfloat16> && !kAie2p;
  EXPECT_LANES(product.to_accum(),
               dot(c[i], a.lanes, b.lanes, {K, i / N * K, 1, i % N, N}, kTypeOf<A>, kTypeOf<Tag>, fused));
}

// One unusual lane sends a whole product down the slow path, so the limits of the fast one need factors that
// are all scaled alike.
template <int M, int K, int N>
void bfloat_matrices_at_every_exponent() {
  const auto scaled = []<class T, unsigned Count>(int exponent) OUT_OF_LINE {
    auto lanes = random_lanes<T, Count>(Floats::kOrdinary);
    for (unsigned i = 0; i < Count; ++i) lanes[i] = T(ldexpf(float(T(lanes[i])), exponent));
    return lanes;
  };
  for (int exponent = -160; exponent < 130; ++exponent) {
    for (int round = 0; round < 12; ++round) {
      const int left = exponent / 2 + (round % 3 == 0 ? int(random_bits() % 140) - 70 : 0);
      const auto a = scaled.template operator()<bfloat16, M * K>(left);
      const auto b = scaled.template operator()<bfloat16, K * N>(exponent - left);
      const auto c = scaled.template operator()<float, M * N>(exponent + int(random_bits() % 60) - 30);
      const Lanes as(a), bs(b), cs(c);
      aie::mmul<M, K, N, bfloat16> product(aie::accum<accfloat, M * N>::from_raw(c.raw()));
      EXPECT_LANES(product.mac(a, b).to_accum(), dot(cs[i], as, bs, {K, i / N * K, 1, i % N, N},
                                                     kTypeOf<bfloat16>, kTypeOf<accfloat>, !kAie2p));
    }
  }
}

#if __AIE_ARCH__ == 21
void block_floats(Floats) {
  const Sample<accfloat, 64> x(Floats::kOrdinary), y(Floats::kOrdinary), c(Floats::kOrdinary);
  const auto quantised = [](const Lanes& lanes, int i) OUT_OF_LINE {
    int exponent = 0;
    for (int j = i / 8 * 8; j < i / 8 * 8 + 8; ++j) {
      exponent = std::max<int>(exponent, lanes[j] >> 23 & 255);
    }
    const Wide scaled = ldexp(double{float_of(lanes[i])}, 133 - exponent + 50);
    return ldexpf(std::min<int>(divide_by_power(scaled, 50), 127), exponent - 133);
  };
  uint8 memory[2 * 72];
  aie::block_vector_output_buffer_stream<bfp16ebs8, 64> out(reinterpret_cast<bfp16ebs8*>(memory));
  out << x.v.to_vector<bfp16ebs8>() << y.v.to_vector<bfp16ebs8>();
  EXPECT_EQ(bits_of(ldexpf(int8(memory[72 + 9 + 3]), memory[72 + 9] - 133)), bits_of(quantised(y.lanes, 10)));

  aie::block_vector_input_buffer_stream<bfp16ebs8, 64> in(reinterpret_cast<const bfp16ebs8*>(memory));
  in.seek(1);
  const auto b = in.pop_seek(-2);
  const auto a = in.pop();
  EXPECT_LANES((aie::accum<accfloat, 64>(a)), bits_of(quantised(x.lanes, i)));
  const auto block_dot = [&](int row, int column) OUT_OF_LINE {
    float sum = 0;
    for (int k = 0; k < 8; ++k) {
      sum += quantised(x.lanes, 8 * row + k) * quantised(y.lanes, 8 * column + k);
    }
    return bits_of(sum);
  };
  EXPECT_LANES(mac_8x8_8x8T(a, b, c.v).wrapped(), FusedSum().plus(c[i]).plus(block_dot(i / 8, i % 8)));
}
#endif

#if __AIE_ARCH__ == 20
constexpr void (*kTests[])(Floats) = {
    matrix<4, 16, 8, int8, int4, acc32>,           matrix<8, 16, 8, uint8, int4, acc32>,
    matrix<4, 32, 8, int8, uint4, acc32>,          matrix<4, 8, 8, int8, int8, acc32>,
    matrix<8, 8, 8, uint8, int8, acc32>,           matrix<2, 8, 8, int8, uint8, acc32>,
    matrix<4, 8, 4, uint8, uint8, acc32>,          matrix<8, 8, 4, int8, int8, acc32>,
    matrix<4, 16, 4, uint8, int8, acc32>,          matrix<1, 16, 8, int8, uint8, acc32>,
    matrix<2, 16, 8, uint8, uint8, acc32>,         matrix<4, 16, 8, int8, int8, acc32>,
    matrix<4, 4, 8, int16, int8, acc32>,           matrix<8, 4, 8, uint16, int8, acc32>,
    matrix<4, 4, 4, int16, uint8, acc32>,          matrix<8, 4, 4, uint16, uint8, acc32>,
    matrix<4, 8, 4, int16, int8, acc64>,           matrix<2, 8, 8, uint16, int8, acc64>,
    matrix<4, 4, 8, int8, int16, acc64>,           matrix<4, 4, 4, uint8, int16, acc64>,
    matrix<4, 2, 8, int16, int16, acc32>,          matrix<8, 2, 8, uint16, int16, acc32>,
    matrix<8, 1, 8, int16, uint16, acc32>,         matrix<4, 4, 4, int16, int16, acc64>,
    matrix<2, 4, 8, uint16, int16, acc64>,         matrix<4, 4, 8, int16, uint16, acc64>,
    matrix<4, 2, 4, int32, int16, acc64>,          matrix<2, 4, 8, uint32, int16, acc64>,
    matrix<4, 4, 4, int32, uint16, acc64>,         matrix<4, 4, 8, uint32, uint16, acc64>,
    matrix<4, 1, 8, int32, int16, acc64>,          matrix<2, 4, 8, int16, int32, acc64>,
    matrix<4, 4, 4, uint16, int32, acc64>,         matrix<4, 2, 4, int32, int32, acc64>,
    matrix<8, 2, 4, uint32, int32, acc64>,         matrix<4, 4, 4, int32, uint32, acc64>,
    matrix<4, 1, 8, uint32, uint32, acc64>,        matrix<4, 8, 4, bfloat16, bfloat16, accfloat>,
    matrix<8, 8, 4, bfloat16, bfloat16, accfloat>, matrix<4, 8, 8, bfloat16, bfloat16, accfloat>,
    matrix<8, 8, 8, bfloat16, bfloat16, accfloat>, matrix<8, 1, 8, bfloat16, bfloat16, accfloat>,
    matrix<4, 8, 4, float, float, accfloat>,       matrix<4, 1, 4, float, float, accfloat>,
    matrix<4, 1, 8, float, float, accfloat>};
#else
constexpr void (*kTests[])(Floats) = {matrix<4, 16, 16, int8, int4, acc32>,
                                      matrix<8, 8, 8, int8, int8, acc32>,
                                      matrix<4, 8, 8, uint8, int8, acc32>,
                                      matrix<2, 8, 8, int8, uint8, acc32>,
                                      matrix<4, 4, 8, int16, int8, acc32>,
                                      matrix<8, 4, 8, uint16, int8, acc32>,
                                      matrix<4, 8, 8, int16, int8, acc64>,
                                      matrix<8, 2, 8, int8, int16, acc32>,
                                      matrix<4, 4, 8, int8, int16, acc64>,
                                      matrix<4, 2, 8, int16, int16, acc32>,
                                      matrix<8, 2, 8, uint16, int16, acc32>,
                                      matrix<8, 1, 8, int16, uint16, acc32>,
                                      matrix<4, 4, 8, int16, int16, acc64>,
                                      matrix<2, 4, 8, uint16, int16, acc64>,
                                      matrix<4, 2, 8, int32, int16, acc64>,
                                      matrix<2, 4, 8, uint32, int16, acc64>,
                                      matrix<4, 4, 8, int32, uint16, acc64>,
                                      matrix<4, 1, 8, uint32, uint16, acc64>,
                                      matrix<4, 4, 8, int16, int32, acc64>,
                                      matrix<4, 2, 8, int32, int32, acc64>,
                                      matrix<8, 2, 8, uint32, int32, acc64>,
                                      matrix<4, 4, 4, int32, uint32, acc64>,
                                      matrix<4, 4, 8, uint32, uint32, acc64>,
                                      matrix<4, 1, 8, int32, int32, acc64>,
                                      matrix<4, 8, 4, bfloat16, bfloat16, accfloat>,
                                      matrix<8, 8, 4, bfloat16, bfloat16, accfloat>,
                                      matrix<4, 8, 8, bfloat16, bfloat16, accfloat>,
                                      matrix<8, 8, 8, bfloat16, bfloat16, accfloat>,
                                      matrix<8, 1, 8, bfloat16, bfloat16, accfloat>,
                                      matrix<4, 8, 4, float, float, accfloat>,
                                      block_floats};
#endif

}  // namespace

void run_tests() {
  known_answers();
  bfloat_matrices_at_every_exponent<4, 8, 4>();
  bfloat_matrices_at_every_exponent<4, 8, 8>();
  for (const auto test : kTests) {
    in_every_mode(test, 2);
  }
}
