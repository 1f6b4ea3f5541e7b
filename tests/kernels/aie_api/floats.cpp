// Narrowing, the fused sum, emulated float products, comparisons, reductions and elementary functions.
#include "rules.h"

namespace {

using aie::rounding_mode;
constexpr bool kAie2p = __AIE_ARCH__ == 21;

template <class... Bits>
auto accumulator_of(Bits... bits) {
  return aie::vector_cast<accfloat>(opaque(aie::vector<uint32, 16>(bits...)));
}

void known_answers() {
  const auto x = accumulator_of(0x3F808000, 0xBF808000, 0x3F818000, 0x7F7FFFFF, 0x7F800001);
  const auto narrow_by = [&](rounding_mode mode) OUT_OF_LINE {
    aie::set_rounding(mode);
    return x.to_vector<bfloat16>().cast_to<uint16>();
  };
  EXPECT_FIRST(narrow_by(rounding_mode::positive_inf), 0x3F81, 0xBF80, 0x3F82, 0x7F80, 0x7F81);
  EXPECT_FIRST(narrow_by(rounding_mode::symmetric_floor), 0x3F80, 0xBF80, 0x3F81, 0x7F7F, 0x7F81);
  EXPECT_FIRST(narrow_by(rounding_mode::conv_even), 0x3F80, 0xBF80, 0x3F82, 0x7F80, 0x7F81);
  const auto inverse = [](float value)
                           OUT_OF_LINE { return bits_of(aie::inv(static_cast<bfloat16>(value))) >> 16; };
  EXPECT_EQ(inverse(1), 0x3F80);
  EXPECT_EQ(inverse(3), 0x3EAA);
  EXPECT_FIRST(narrow_by(rounding_mode::floor), 0x3F80, 0xBF81, 0x3F81, 0x7F7F, 0x7F81);
  EXPECT_EQ(inverse(1), 0x3F7F);
  EXPECT_EQ(inverse(3), 0x3EAA);

  EXPECT_FIRST(aie::add(accumulator_of(0x3F800000, 0x3F800001, 0x80000000, 0x80520000),
                        accumulator_of(0xB3800000, 0x33800000, 0x80000000, 0x807E0000)),
               0x3F800000, 0x3F800001, 0, 0x80D00000);
  EXPECT_FIRST(aie::add(opaque(aie::vector<bfloat16, 8>(256, -256)), aie::vector<bfloat16, 8>(1.5, -1.5)),
               bits_of(256), bits_of(-258));
}

void scalar_bfloat(Floats floats) {
  const Sample<float, 4> x(floats);
  const Sample<bfloat16, 8> y(Floats::kOrdinary);
  const bfloat16 a = y.v[0], b = y.v[1], c = y.v[2];
  EXPECT_EQ(bits_of(opaque(static_cast<bfloat16>(x.v[0]))), narrowed(x[0]));
  const Value product = narrowed(bits_of(float_of(y[0]) * float_of(y[1])));
  EXPECT_EQ(bits_of(opaque(a * b + c)), narrowed(bits_of(float_of(product) + float_of(y[2]))));
  EXPECT_EQ(bits_of(a > 0 ? a : 0.0f), bits_of(std::max(0.0f, float_of(y[0]))));
  EXPECT_EQ(bits_of(std::fabs(a)), y[0] & 0x7FFFFFFF);
  static_assert(std::is_same_v<decltype(a * 2), bfloat16> && std::is_same_v<decltype(a * 2.0f), float>);
}

template <unsigned N>
void bfloat_arithmetic(Floats floats) {
  const Sample<bfloat16, N> a(floats), b(floats);
  const Sample<accfloat, N> c(floats);
  EXPECT_LANES(c.v.template to_vector<bfloat16>(), narrowed(c[i]));
  EXPECT_LANES(aie::sub(a.v, b.v), narrowed(FusedSum().plus(a[i]).plus(negated(b[i]))));
  EXPECT_LANES(aie::add(c.v, a.v), FusedSum().plus(c[i]).plus(a[i]));
  EXPECT_LANES(aie::sub(c.v, 0.3f), FusedSum().plus(c[i]).plus(bits_of(-0.3f)));
  EXPECT_LANES(aie::mul(a.v, b.v), FusedSum().plus(a[i], b[i]));
  EXPECT_LANES(aie::negmul(a.v, b.v[2]), FusedSum().plus(negated(a[i]), b[2]));
  EXPECT_LANES(aie::msc(c.v, a.v, b.v), FusedSum().plus(c[i]).plus(negated(a[i]), b[i]));
}

// One unusual lane sends a whole vector down the slow path, so the limits of the fast one need uniform
// vectors.
void sums_at_every_exponent() {
  for (int exponent = -150; exponent < 125; ++exponent) {
    Sample<float, 8> a(Floats::kOrdinary), b(Floats::kOrdinary);
    const auto x = aie::vector<float, 8>::from_raw(a.v.raw() * ldexpf(1, exponent));
    const auto y = aie::vector<float, 8>::from_raw(b.v.raw() * ldexpf(1, exponent));
    const Lanes xs(x), ys(y);
    EXPECT_LANES(aie::add(x, y), FusedSum().plus(xs[i]).plus(ys[i]));
    EXPECT_LANES(aie::mul(x, b.v), emulated_mac(0, xs[i], b[i]));
  }
}

// Factors whose parts are ties, or round up to the next power of two, and their neighbours.
void float_products_at_each_tie() {
  for (const auto mode : {aie::rounding_mode::conv_even, aie::rounding_mode::floor}) {
    aie::set_rounding(mode);
    for (uint32 first = 0x3F7F; first < 0x4001; ++first) {
      for (const uint32 rest :
           {0x0000, 0x0180, 0x0280, 0x7F80, 0x7FC0, 0x8000, 0x8040, 0xC000, 0xFF00, 0xFFF8}) {
        aie::vector<float, 16> x;
        for (uint32 i = 0; i < 16; ++i) x[i] = float_of((i % 2) << 31 | ((first << 16) + rest + i / 2 - 3));
        const Sample<float, 16> y(Floats::kOrdinary);
        const Lanes xs(x);
        EXPECT_LANES(aie::mul(x, y.v), emulated_mac(0, xs[i], y[i]));
      }
    }
  }
}

void float_products(Floats floats) {
  const Sample<float, 16> a(floats), b(floats);
  const Sample<accfloat, 16> c(floats);
  EXPECT_LANES(aie::mac(c.v, a.v, b.v), emulated_mac(c[i], a[i], b[i]));
  EXPECT_LANES(aie::msc(c.v, a.v, b.v[0]), emulated_mac(c[i], a[i], b[0], 9, true));
  EXPECT_LANES(mul_elem_16_accuracy_fast(a.v, b.v).wrapped(), emulated_mac(0, a[i], b[i], 6));
}

template <class T>
void comparisons(Floats floats) {
  const Sample<T, 8> a(floats), b(floats);
  const auto flushed = [](Value x) { return (x & 0x7F800000) == 0 ? 0 : x; };
  EXPECT_LANES(aie::max(a.v, b.v), float_less(a[i], b[i]) ? b[i] : a[i]);
  EXPECT_LANES(aie::min(a.v, b.v), float_at_least(a[i], b[i]) ? b[i] : a[i]);
  EXPECT_LANES(aie::select(0, 1, aie::lt(a.v, b.v)), float_less(flushed(a[i]), b[i]));
  EXPECT_LANES(aie::select(0, 1, aie::le(a.v, b.v)), float_at_least(flushed(b[i]), a[i]));
  EXPECT_LANES(aie::select(0, 1, aie::neq(a.v, b.v)), float_of(a[i]) != float_of(b[i]));
  EXPECT_LANES(aie::neg(aie::abs(a.v)), a[i] | 0x80000000);
}

// Adds `count` lanes that lie `step` apart, from left to right.
OUT_OF_LINE Value chain(const Lanes& x, int first, int step, int count) {
  return count == 1 ? x[first]
                    : FusedSum().plus(chain(x, first, step, count - 1)).plus(x[first + step * (count - 1)]);
}

OUT_OF_LINE Value reduced(const Lanes& x, bool is_bfloat) {
  Value sums[32] = {};
  int count = std::min(x.count, 32);
  if (kAie2p) {
    for (int i = 0; i < count; ++i) {
      sums[i] = chain(x, i, count, x.count / count);
    }
  } else if (is_bfloat) {
    count /= 8;
    for (int first = 0; first < x.count; first += 8) {
      FusedSum sum = FusedSum().plus(sums[first / 8 % 4]);
      for (int i = 0; i < 8; ++i) {
        sum.plus(x[first + i], bits_of(1));
      }
      sums[first / 8 % 4] = sum;
    }
  } else if (x.count >= 64) {
    count = 16;
    for (int i = 0; i < count; ++i) {
      sums[i] =
          FusedSum().plus(chain(x, i, 16, x.count / 32)).plus(chain(x, x.count / 2 + i, 16, x.count / 32));
    }
  } else {
    std::copy_n(x.values, count, sums);
  }
  for (count /= 2; count > 0; count /= 2) {
    for (int i = 0; i < count; ++i) {
      sums[i] = FusedSum().plus(sums[i]).plus(sums[i + count]);
    }
  }
  return is_bfloat ? narrowed(sums[0]) : sums[0];
}

template <class T, unsigned N>
void reduction(Floats floats) {
  const Sample<T, N> x(floats);
  EXPECT_LANES((aie::broadcast<T, 8>(aie::reduce_add(x.v))), reduced(x.lanes, sizeof(T) == 2));
}

void conversions(Floats floats) {
  const int shift = random_bits() % 64 - 32;
  const Sample<int32, 8> n;
  EXPECT_LANES(
      aie::to_float(n.v, shift),
      FusedSum().plus(bits_of(ldexpf(n[i] >> 16, 16 - shift))).plus(bits_of(ldexpf(n[i] & 0xFFFF, -shift))));
  const Sample<int16, 8> h;
  EXPECT_LANES(aie::to_float<bfloat16>(h.v, 3), narrowed(bits_of(h[i] / 8.0f)));

  EXPECT_EQ(bits_of(aie::to_float(h.v[0], 1)), bits_of(h[0] / 2.0f));
  EXPECT_EQ(aie::to_fixed(opaque(2.75f), 2), 11);

  const auto fixed = [&](Value x, double (*round)(double), double limit) OUT_OF_LINE -> Value {
    return is_nan(x) ? limit - 1 : std::clamp(round(ldexp(double{float_of(x)}, shift)), -limit, limit - 1);
  };
  const Sample<bfloat16, 8> b(floats);
  const Sample<float, 8> f(floats);
  EXPECT_LANES(aie::to_fixed(b.v, shift), fixed(b[i], floor, 0x1p31));
  EXPECT_LANES(aie::to_fixed<int16>(b.v, shift), int16(fixed(b[i], floor, 0x1p31)));
  EXPECT_LANES(aie::to_fixed(f.v, shift), fixed(f[i], rint, 0x1p31));
  EXPECT_LANES(aie::to_fixed<int16>(f.v, shift), fixed(f[i], rint, 0x1p15));
}

OUT_OF_LINE Value rounded_product(Value a, Value b, Value sum = 0) {
  return narrowed(FusedSum().plus(sum).plus(a, b));
}

void approximations(Floats floats) {
  const Sample<bfloat16, 8> x(floats);
  const auto inverse = [](Value v) OUT_OF_LINE {
    const Value y = uint32(0x7EB50000 - v);
    const Value t = narrowed(FusedSum().plus(FusedSum().plus(negated(v), y)).plus(bits_of(1.436142f)));
    const Value z = rounded_product(negated(rounded_product(t, y)), bits_of(1.9375f));
    return rounded_product(negated(z), rounded_product(z, v, bits_of(2)));
  };
  const auto inverse_root = [](Value v) OUT_OF_LINE {
    const Value h = rounded_product(v, bits_of(0.703125f));
    const Value y = narrowed(uint32(0x5F1FFFF9 - (int32(v) >> 1)));
    return rounded_product(
        y, rounded_product(negated(h), rounded_product(y, y), bits_of(0.703952253f * 2.38924456f)));
  };
  EXPECT_LANES(aie::inv(x.v), inverse(x[i]));
  EXPECT_LANES(aie::invsqrt(x.v), inverse_root(x[i]));
}

#pragma clang diagnostic ignored "-Wuser-defined-warnings"
void approximations_are_close() {
  const auto x = opaque(aie::broadcast<float, 16>(6.25f));
  EXPECT_EQ(fabsf(aie::div(2.0f, x).to_vector()[0] - 0.32f) < 1e-5f, true);
  EXPECT_EQ(fabsf(aie::invsqrt(x)[0] - 0.4f) < 1e-3f, true);
  EXPECT_EQ(bits_of(aie::invsqrt(opaque(6.25f))), bits_of(0.4f));
  EXPECT_EQ(bits_of(invsqrt(opaque(0.25f)) + inv(opaque(4.0f)) + aie::div(1.0f, opaque(2.0f))),
            bits_of(2.75f));
  EXPECT_FIRST(aie::sqrt(x), bits_of(2.5f));
#if __AIE_ARCH__ == 21
  EXPECT_FIRST(aie::exp2<bfloat16>(x), bits_of(80));
  EXPECT_FIRST(aie::tanh<bfloat16>(x), bits_of(1));
#endif
}

}  // namespace

void run_tests() {
  known_answers();
  sums_at_every_exponent();
  float_products_at_each_tie();
  approximations_are_close();
  for (const auto test : {scalar_bfloat, bfloat_arithmetic<16>, float_products, comparisons<bfloat16>,
                          comparisons<float>, reduction<bfloat16, 16>, reduction<bfloat16, 64>,
                          reduction<float, 128>, conversions, approximations}) {
    in_every_mode(test, 16);
  }
}
