#include "tensor/operators/functions.h"

#include <array>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <numbers>
#include <optional>
#include <vector>

#include "tensor/operators/polynomial.h"

namespace tilewright::tensor {

using namespace twlib::tensor;

namespace {

constexpr double kPi = std::numbers::pi;
constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr int32_t kOneBits = 0x3F800000;

Int is_zero(const Float& x) { return is_less(magnitude_bits(x), kLeastNormalBits); }
Int is_finite(const Float& x) { return is_less(magnitude_bits(x), kInfinityBits); }
Int is_smaller(const Float& x, double bound) { return is_less(magnitude_bits(x), Float(bound).bits()); }

// f(x) / x, whose polynomial keeps the precision of a small x.
auto over_x(double (*function)(double)) {
  return [=](double x) { return std::abs(x) < 1e-100 ? 1 : function(x) / x; };
}

// 32 bits of 1 / 2 pi, from that which is worth 2^-(first + 1).
int32_t turn_bits(int first) {
  constexpr std::array<uint32_t, 6> kWords = {0x28BE60DB, 0x9391054A, 0x7F09D5F4,
                                              0x7D4D3770, 0x36D8A566, 0x4F10E410};
  uint32_t bits = 0;
  for (int place = first; place < first + 32; ++place)
    bits = bits << 1 | (place < 0 ? 0 : kWords.at(place / 32) >> (31 - place % 32) & 1);
  return static_cast<int32_t>(bits);
}

// The angle |x| in 2^-32 of a turn. As in Payne and Hanek's reduction, the exponent picks the bits of 1 / 2
// pi that matter, so no angle is too large.
Int turns_of(const Float& x) {
  std::vector<int32_t> upper, lower;
  for (int exponent = -150; exponent < 256 - 150; ++exponent) {
    upper.push_back(turn_bits(exponent));
    lower.push_back(turn_bits(exponent + 31) & INT32_MAX);
  }
  const Int exponent = shifted(x.bits(), 0, kMantissaBits, 0xFF);
  const Int mantissa = (x.bits() & (kLeastNormalBits - 1)) | kLeastNormalBits;
  return mantissa * look_up(constant_of(upper), exponent) +
         product_above(mantissa, look_up(constant_of(lower), exponent), 31);
}

// In radians from -pi/2 to pi/2, with the same sine.
Float folded_angle(const Int& turns) {
  return to_float(where((turns ^ (turns << 1)) >> 31, Int(INT32_MIN) - turns, turns), 31) * kPi;
}

// C's fmod, and whether its sign is not the divisor's.
std::pair<Float, Int> modulus(const Float& x, const Float& y) {
  const Int size(mapped({Opcode::Scalar, kFloatModulus}, {magnitude_bits(x).expr, magnitude_bits(y).expr}));
  const Int is_undefined = is_zero(y) | is_nan(y) | (is_finite(x) ^ 1);
  return {Float(where(is_undefined, kNanBits, size | (x.bits() & kSignBit))),
          where(size, (x.bits() ^ y.bits()) >> 31, 0)};
}

Float small_sin(const Float& angle) { return angle * approximated(angle, over_x(std::sin), -1.571, 1.571); }

}  // namespace

Float exp(const Float& x) { return Float(mapped({Opcode::Exp}, {x.expr})); }

Float log(const Float& x) {
  const Int exponent = (x.bits() - Float(std::numbers::sqrt2 / 2).bits()) >> kMantissaBits;
  const Float excess = exact_sum(Float(x.bits() - (exponent << kMantissaBits)), -1);
  const Float usual = to_float(exponent) * std::numbers::ln2 +
                      excess * approximated(excess, over_x(std::log1p), -0.293, 0.415);
  return where(is_zero(x), -kInfinity,
               where(x.bits() >> 31, Float(Int(kNanBits)), where(is_finite(x), usual, x)));
}

Float sqrt(const Float& x) {
  const Int half = (x.bits() - kOneBits) >> (kMantissaBits + 1);
  const Float root = approximated(
      Float(x.bits() - (half << (kMantissaBits + 1))), [](double value) { return std::sqrt(value); }, 1, 4);
  const Float usual(root.bits() + (half << kMantissaBits));
  return where(is_zero(x), Float(x.bits() & kSignBit),
               where(x.bits() >> 31, Float(Int(kNanBits)), where(is_finite(x), usual, x)));
}

Float hypot(const Float& x, const Float& y) {
  // A power of two brings the larger near 1, so that no square overflows.
  const Int larger =
      minimum(maximum(maximum(magnitude_bits(x), magnitude_bits(y)) & kInfinityBits, kLeastNormalBits),
              2 * kOneBits - kLeastNormalBits);
  const Float scale(Int(2 * kOneBits) - larger);
  const Float a = x * scale, b = y * scale;
  return where(is_equal(magnitude_bits(x), kInfinityBits) | is_equal(magnitude_bits(y), kInfinityBits),
               kInfinity, sqrt(a * a + b * b) * Float(larger));
}

Float power(const Float& x, const Float& y) {
  if (const std::optional<int32_t> bits = y.bits().known(); bits && y.expr->shape.empty()) {
    const auto exponent = std::bit_cast<float>(*bits);
    if (exponent == 0.5) return sqrt(x);
    if (exponent == -1) return 1 / x;
    if (exponent == 1) return x;
    if (exponent == 2) return x * x;
    if (exponent == 3) return x * x * x;
  }
  const Int is_whole = compare(rint(y), y, kEqual);
  const Int is_odd = where(is_whole & is_smaller(y, 0x1p24), nearest_integer(y) << 31, 0);
  const Int is_unit = is_equal(magnitude_bits(x), kOneBits);
  const Float size =
      where(is_zero(y) | is_equal(x.bits(), kOneBits) | (is_unit & is_whole), 1, exp(y * log(abs(x))));
  return where(is_less(x, 0) & is_finite(x) & (is_whole ^ 1), Float(Int(kNanBits)),
               Float(size.bits() | (x.bits() & is_odd)));
}

Float floor_divide(const Float& x, const Float& y) {
  const auto [rest, is_opposed] = modulus(x, y);
  const Float quotient = exact_sum(exact_sum(x, -rest) / y, where(is_opposed, Float(-1.0), Float(0.0)));
  const Float whole = floor(quotient);
  const Float nearest = where(is_less(0.5, exact_sum(quotient, -whole)), exact_sum(whole, 1), whole);
  return where(is_zero(y), x / y, where(is_zero(quotient), Float((x.bits() ^ y.bits()) & kSignBit), nearest));
}

Float remainder(const Float& x, const Float& y) {
  const auto [rest, is_opposed] = modulus(x, y);
  return copysign(where(is_opposed, exact_sum(rest, y), rest), y);
}

Float sin(const Float& x) {
  const Float angle =
      where(is_smaller(x, 1.5), x, Float(folded_angle(turns_of(x)).bits() ^ (x.bits() & kSignBit)));
  return where(is_finite(x), small_sin(angle), Float(Int(kNanBits)));
}

Float cos(const Float& x) {
  return where(is_finite(x), small_sin(folded_angle(turns_of(x) + (1 << 30))), Float(Int(kNanBits)));
}

Float tanh(const Float& x) {
  const Float size = abs(x);
  const Float near_zero = size * approximated(size, over_x(std::tanh), 0, 1);
  return copysign(where(is_smaller(x, 1), near_zero, 1 - 2 / (exp(size + size) + 1)), x);
}

Float sigmoid(const Float& x) { return 1 / (exp(-x) + 1); }
Float silu(const Float& x) { return x / (exp(-x) + 1); }

Float erf(const Float& x) {
  constexpr double kFlat = 4;  // from here on it rounds to 1
  const Float size = abs(x);
  const Float near_zero =
      size * approximated(
                 size,
                 [](double value) {
                   return value < 1e-100 ? 2 * std::numbers::inv_sqrtpi : std::erf(value) / value;
                 },
                 0, 1);
  const Float tail =
      exp(approximated(size, [](double value) { return std::log(std::erfc(value)); }, 1, kFlat));
  return where(is_nan(x), x,
               copysign(where(is_smaller(x, 1), near_zero, where(is_smaller(x, kFlat), 1 - tail, 1)), x));
}

// x Phi(x) = max(x, 0) - |x| Phi(-|x|), and the logarithm of that tail is nearly a parabola.
Float gelu(const Float& x) {
  constexpr double kTailEnd = 6;
  const Int is_near = is_smaller(x, kTailEnd);
  const Float size = abs(x);
  const Float tail = exp(approximated(
      size, [](double value) { return std::log(std::erfc(value / std::numbers::sqrt2) / 2); }, 0, kTailEnd));
  return maximum(x, 0) - where(is_near, size * tail, 0);
}

Float gelu_by_tanh(const Float& x) {
  const double gain = -2 * std::sqrt(2 / kPi);
  return x / (exp(x * (x * x * (gain * 0.044715) + gain)) + 1);
}

Float rint(const Float& x) {
  constexpr double kWhole = 0x1p23;  // from here on there are no fractions
  return where(is_smaller(x, kWhole), copysign(abs(x) + kWhole - kWhole, x), x);
}

Float floor(const Float& x) {
  const Float nearest = rint(x);
  return where(is_less(x, nearest), nearest - 1, nearest);
}

Float ceil(const Float& x) { return -floor(-x); }
Float trunc(const Float& x) { return copysign(floor(abs(x)), x); }

}  // namespace tilewright::tensor
