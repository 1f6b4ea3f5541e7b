// Native vectors and intrinsics, and the ways in which published kernels mix them with the API.
#include <aie_kernel_utils.h>

#include <aie_api/utils.hpp>

#include "rules.h"

namespace {

static_assert(sizeof(v64uint8) == 64 && sizeof(v32int4) == 16 && sizeof(v16acc64) == 128 &&
              sizeof(v16accfloat) == 64);
static_assert(std::is_trivially_copyable_v<v32bfloat16> && std::is_trivially_copyable_v<aie::vector<int8>>);
static_assert(T8_64x2_lo == 0 && T64_2x8_hi == 15 && T8_2x64_lo == 20 && shuffle_T16_4x8 == 29 &&
              T16_1x2_flip == 38 && T8_4x8 == 47 && INTLV_lo_32o64 == 16 && DINTLV_hi_16o32 == 3);

void shuffles() {
  // Element bytes, rows, columns and whether the upper half is wanted, by mode number.
  struct Mode {
    int width, rows, columns, high = 0;
  };
  static constexpr Mode kModes[48] = {
      {1, 64, 2},    {1, 64, 2, 1}, {2, 32, 2},    {2, 32, 2, 1}, {4, 16, 2},    {4, 16, 2, 1}, {8, 8, 2},
      {8, 8, 2, 1},  {16, 4, 2},    {16, 4, 2, 1}, {32, 2, 2},    {32, 2, 2, 1}, {16, 2, 4},    {16, 2, 4, 1},
      {8, 2, 8},     {8, 2, 8, 1},  {4, 2, 16},    {4, 2, 16, 1}, {2, 2, 32},    {2, 2, 32, 1}, {1, 2, 64},
      {1, 2, 64, 1}, {64, 1, 2},    {64, 1, 2, 1}, {2, 16, 4},    {2, 16, 4, 1}, {2, 4, 16},    {2, 4, 16, 1},
      {2, 8, 4},     {2, 4, 8},     {4, 8, 4},     {4, 8, 4, 1},  {4, 4, 8},     {4, 4, 8, 1},  {4, 4, 4},
      {1, 8, 8},     {1, 16, 4},    {1, 4, 16},    {2, 1, 2},     {2, 4, 4},     {2, 4, 2},     {2, 2, 4},
      {2, 8, 2},     {2, 2, 8},     {2, 16, 2},    {2, 2, 16},    {1, 8, 4},     {1, 4, 8}};
  aie::vector<uint8, 128> bytes;
  for (int i = 0; i < 128; ++i) {
    bytes[i] = i;
  }
  const v64uint8 a = opaque(bytes.extract<64>(0)), b = opaque(bytes.extract<64>(1));
#pragma nounroll
  for (int number = 0; number < 48; ++number) {
    const auto source = [&, mode = kModes[number]](int i) {
      const int element = (i + 64 * mode.high) / mode.width, size = mode.rows * mode.columns,
                k = element % size;
      return (element - k + k % mode.rows * mode.columns + k / mode.rows) * mode.width + i % mode.width;
    };
    EXPECT_LANES(shuffle(a, b, number).wrapped(), number == 38 ? i ^ 2 : source(i));
  }
  EXPECT_LANES(shift_bytes(a, b, 5).wrapped(), i + 5);
}

void lanewise(Floats) {
  const Sample<int16, 32> a, b;
  const v32int16 x = a.v, y = *reinterpret_cast<const v32int16*>(&b.v);
  aie::vector<int16, 32> result = sel(add(x, y), bor(a.v, b.v), lt(x, y));
  EXPECT_LANES(result, a[i] < b[i] ? a[i] | b[i] : int16(a[i] + b[i]));
  result = upd_elem(::max(a.v, bneg(y)), 3, ext_elem(y, 7));
  EXPECT_LANES(result, i == 3 ? b[7] : std::max(a[i], ~b[i]));
  result = concat(extract_v16int16(x, 1), extract_v16int16(broadcast_to_v32int16(4), 0));
  EXPECT_LANES(result, i < 16 ? a[16 + i] : 4);
  result.insert(1, extract_v16int16(set_v32int16(1, extract_v16int16(y, 0)), 1));
  EXPECT_LANES(result, i < 16 ? a[16 + i] : b[i - 16]);
  EXPECT_LANES(v16int32(x).wrapped(), a[2 * i + 1] * 65536 + uint16(a[2 * i]));

  result = lsrs(ups_to_v32acc32(x, 3), 5);
  EXPECT_LANES(result, saturate(divide_by_power(8 * a[i], 5), kTypeOf<int16>));
  const v32acc32 product = msc_elem_32(x, x, mul_elem_32(x, y));
  const auto exact = [&](int i) { return int32(a[i] * b[i] - a[i] * a[i]); };
  EXPECT_LANES(product.wrapped(), exact(i));
  EXPECT_LANES(srs_to_v32int8_conf(product, 20, 0, 1, rnd_ceil).wrapped(),
               int8(std::clamp<Wide>(divide_by_power(exact(i), 20, aie::rounding_mode::ceil), 0, 255)));
  EXPECT_LANES(negmul_elem_16_2(x, y).wrapped(), -a[i] * b[i] - a[i + 16] * b[i + 16]);
#if __AIE_ARCH__ == 20
  EXPECT_LANES(mul_conv_16x4(x, y).wrapped(),
               a[i] * b[0] + a[i + 1] * b[1] + a[i + 2] * b[2] + a[i + 3] * b[3]);
#endif
  EXPECT_LANES(sups(broadcast_elem(x, 9), 1).wrapped(), 2 * a[9]);

  const Sample<int8, 64> m;
  aie::mmul<4, 8, 8, int8> twice;
  twice.mul(m.v.extract<32>(0), m.v);
  EXPECT_LANES(mac_4x8_8x8(m.v, m.v, twice.to_accum()).wrapped(), 2 * Lanes(twice.to_accum())[i]);
  EXPECT_LANES(pack(unpack(extract_v32int8(m.v, 1), true)).wrapped(), saturate(m[32 + i], kTypeOf<int8>));

  const Sample<int32, 16> p, q;
  EXPECT_LANES(mac_elem_16_2(p.v, q.v, q.v, q.v, lups(p.v, 0)).wrapped(), p[i] + p[i] * q[i] + q[i] * q[i]);
}

void floating(Floats floats) {
  const Sample<bfloat16, 32> a(floats), b(floats);
  const Sample<accfloat, 16> c(floats);
  const aie::accum<accfloat, 16> sum = mac_elem_16_2_conf(a.v, b.v, c.v, 0, 1, 1);
  EXPECT_LANES(sum,
               FusedSum().plus(negated(c[i])).plus(negated(a[i]), b[i]).plus(negated(a[i + 16]), b[i + 16]));
  const v16bfloat16 low = a.v.extract<16>(0);
  EXPECT_LANES(to_v16bfloat16(sub(v16accfloat(c.v), ups(low))).wrapped(),
               narrowed(FusedSum().plus(c[i]).plus(negated(a[i]))));
  EXPECT_LANES(v16float(ups_to_v16accfloat(low)).wrapped(), a[i]);
  const aie::vector<float, 16> chosen = sel(c.v.to_vector(), v16float(ups(abs(low))), 0xFF00);
  EXPECT_LANES(chosen, i < 8 ? c[i] : a[i] & 0x7FFFFFFF);
  const aie::vector<int16, 32> halves = v32int16(bfloat16_to_int(aie::vector<bfloat16, 16>(low), 8));
  EXPECT_LANES(aie::filter_even(halves), Lanes(aie::to_fixed<int16>(low.wrapped(), 8))[i]);
  const unsigned greater = gt(a.v.to_native(), b.v);
  EXPECT_LANES(aie::select(0, 1, aie::mask<32>::from_uint32(greater)), float_less(b[i], a[i]));
}

// Under `using namespace aie`, a call on the API's types must pick the API's function.
namespace with_the_namespace_open {
using namespace aie;
using V = vector<bfloat16, 32>;
using A = accum<accfloat, 32>;
static_assert(std::is_same_v<decltype(add(A(), V())), A> && std::is_same_v<decltype(max(V(), V())), V>);
static_assert(std::is_same_v<decltype(lt(V(), V())), mask<32>> && std::is_same_v<decltype(abs(V())), V>);
static_assert(std::is_same_v<decltype(concat(V(), V())), vector<bfloat16, 64>>);
static_assert(std::is_same_v<decltype(concat(A(), A(), A(), A())), accum<accfloat, 128>>);
static_assert(std::is_same_v<decltype(unpack(vector<int8, 32>())), vector<int16, 32>>);
static_assert(std::is_same_v<decltype(max(v32bfloat16(), V())), v32bfloat16>);
static_assert(std::is_same_v<decltype(abs(-1)), int> &&
              std::is_same_v<decltype(select(V()[0], V()[1], mask<32>())), V>);
}  // namespace with_the_namespace_open

// The spellings of published kernels.
__attribute__((inline)) void device_spellings(const bfloat16* __restrict in,
                                              bfloat16 __aie_dm_resource_a* restrict out) {
  static int8 chess_storage(% chess_alignof(v32int8)) bias[32] = {3};
  aie::accum<acc32, 32> start;
  start.template from_vector(aie::load_v<32, aie_dm_resource::a>(bias), 0);
  event0();
  AIE_LOOP_RANGE(1, 2)
#pragma clang loop min_iteration_count(1)
#pragma clang loop max_iteration_count(2)
  for (int i = 0; i < 32; i += 16) chess_prepare_for_pipelining chess_loop_range(2, ) {
      const aie::accum square = aie::mul_square(aie::load_v<16>(in + i));
      aie::vector<bfloat16, 16> result = aie::add(square, aie::to_float(start.extract<16>(0)));
      *reinterpret_cast<v16bfloat16*>(out + i) = result;
    }
}

// Implicit and explicit conversions of a float accumulator, and arithmetic on element references.
void conversions() {
  using Vector = aie::vector<bfloat16, 16>;
  Vector v = opaque(aie::broadcast<bfloat16, 16>(3)), stored[1];
  v = aie::mul(Vector(aie::mul(v, v)), v[0]);
  auto out = aie::begin_vector<16>(reinterpret_cast<bfloat16*>(stored));
  const auto body = [&] { *out = aie::accum<accfloat, 16>(ups(v)); };
  VERSIONED_LOOP(2, 1, body, AIE_LOOP_NO_UNROLL);
  EXPECT_LANES(stored[0], bits_of(27));
  v[1] = v[0] * v[2] - 700;
  v[2] = v[1] > v[0] ? v[1] : v[0];
  v[3] = -v[1] + 0.5f * v[2];
  EXPECT_FIRST(v, bits_of(27), bits_of(28), bits_of(28), bits_of(-14));
  float total = 1;
  total += v[0];
  EXPECT_EQ(total == v[1], true);
  EXPECT_EQ(__builtin_bit_cast(v8int32, v.to_native())[2], 0x41D841D8);
}

void spellings() {
  const auto in = opaque(aie::broadcast<bfloat16, 32>(2));
  aie::vector<bfloat16, 32> out;
  device_spellings(opaque(reinterpret_cast<const bfloat16*>(&in)), reinterpret_cast<bfloat16*>(&out));
  EXPECT_LANES(out, bits_of(i % 16 == 0 ? 7 : 4));
}

INTRINSIC(v32int16) doubled(v32int16 v) { return v + v; }

void lane_moves_and_choices() {
  const Sample<int16, 32> a, b;
  const v32int16 x = a.v, y = b.v;
  EXPECT_LANES(shift(x, y, 3).wrapped(), i < 29 ? a[i + 3] : b[i - 29]);
  EXPECT_LANES(shiftl_elem(x, 9).wrapped(), i < 31 ? a[i + 1] : 9);
  EXPECT_LANES(shiftr_elem(x, 9).wrapped(), i > 0 ? a[i - 1] : 9);
  EXPECT_LANES(insert(doubled(x), 4, 9).wrapped(), i == 4 ? 9 : int16(2 * a[i]));
  EXPECT_LANES((((x & y) | ~x) ^ -y).wrapped(), int16(((a[i] & b[i]) | ~a[i]) ^ -b[i]));
  EXPECT_LANES(::abs(x).wrapped(), int16(std::abs(a[i])));
  EXPECT_LANES(max(x, y, false).wrapped(), uint16(a[i]) < uint16(b[i]) ? b[i] : a[i]);
  unsigned less = 0, at_least = 0;
  EXPECT_LANES(max_lt(x, y, less).wrapped(), std::max(a[i], b[i]));
  EXPECT_LANES(min_ge(x, y, at_least).wrapped(), std::min(a[i], b[i]));
  EXPECT_EQ(less, lt(x, y));
  EXPECT_EQ(at_least, ~less);
  EXPECT_EQ(bits_of(std::copysign(opaque(bfloat16(2)), bfloat16(-1))), bits_of(-2));
}

void signs_and_flags_as_arguments() {
  const Sample<int16, 32> a, b;
  const Sample<acc32, 32> sum;
#pragma nounroll
  for (int flags = 0; flags < 64; ++flags) {
    const bool a_signed = flags & 1, b_signed = flags & 2, zero = flags & 4, shift16 = flags & 8,
               sub_mul = flags & 16, sub_acc = flags & 32;
    const auto product = [&](int i) {
      return (a_signed ? a[i] : uint16(a[i])) * (b_signed ? b[i] : uint16(b[i]));
    };
    EXPECT_LANES(mul_elem_32(a.v, a_signed, b.v, b_signed).wrapped(), int32(product(i)));
    EXPECT_LANES(
        mac_elem_32_conf(a.v, a_signed, b.v, b_signed, sum.v, zero, shift16, sub_mul, sub_acc).wrapped(),
        int32((zero ? 0 : sum[i]) * (shift16 ? 65536 : 1) * (sub_acc ? -1 : 1) +
              product(i) * (sub_mul ? -1 : 1)));
  }
  const v32bfloat16 three = opaque(broadcast_bfloat16(-3));
  EXPECT_LANES(mac_elem_32(three, 1, three, 1, ups(three)).wrapped(), bits_of(6));
}

void address_generators() {
  int16 memory[256];
  int16 *flat = memory, *deep = memory, *by_fields = memory;
  dims_2d_t rows = dims_2d_from_steps(3, 4, 20);
  dims_3d_t planes = dims_3d_from_steps(3, 2, 2, 10, 50);
  addr_t taken = 0;
  for (int i = 0; i < 20; ++i) {
    EXPECT_EQ(flat - memory, i % 3 * 2 + i / 3 * 10);
    EXPECT_EQ(deep - memory, i % 3 * 2 + i / 3 % 2 * 10 + i / 6 * 50);
    EXPECT_EQ(by_fields - memory, i % 4);
    flat = add_2d_byte(flat, rows);
    deep = add_3d_ptr(deep, planes);
    by_fields = add_2d_ptr(by_fields, -3, 3, taken, 1);
  }
}

// Answers worked by hand, which would show a mistake that the scalar rules share with the vector code.
void known_answers() {
  aie::mmul<4, 8, 8, int8> rows;
  rows.mul(counting<int8, 32>(), aie::broadcast<int8, 64>(1));
  EXPECT_LANES(rows.to_accum(), 28 + 64 * (i / 8));

  alignas(64) int16 table[32] = {0, 0, 2, 100};
  std::copy_n(table, 4, table + (__AIE_ARCH__ == 21 ? 16 : 8));
  using Table = aie::lut<4, int16>;
  const aie::linear_approx<int16, Table> line(Table(8, table, table), 3);
  EXPECT_LANES(line.compute(aie::broadcast<int16, 16>(13)), 110);

#if __AIE_ARCH__ == 21
  uint8 block[72];
  auto values = aie::zeros<float, 64>();
  values[0] = 1;
  values[1] = -0.5f;
  aie::block_vector_output_buffer_stream<bfp16ebs8, 64>(reinterpret_cast<bfp16ebs8*>(block))
      .push(aie::accum<accfloat, 64>(values).to_vector<bfp16ebs8>());
  EXPECT_FIRST(aie::load_unaligned_v<16>(block), 127, 64, 256 - 32, 0);
#endif
}

}  // namespace

void run_tests() {
  known_answers();
  lane_moves_and_choices();
  signs_and_flags_as_arguments();
  address_generators();
  shuffles();
  spellings();
  conversions();
  in_every_mode(lanewise);
  in_every_mode(floating);
}
