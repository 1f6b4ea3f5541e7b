#include "tensor/operators/elementwise.h"

#include <array>
#include <map>
#include <numbers>
#include <optional>
#include <vector>

#include "support/format.h"
#include "tensor/ir/views.h"
#include "tensor/operators/functions.h"
#include "tensor/operators/long_lanes.h"

namespace tilewright::tensor {

using namespace twlib::tensor;

namespace {

using Maybe = std::optional<Tensor>;

constexpr int kEitherIsNan = kFirstIsNan | kSecondIsNan;

// That a product with its reciprocal can stand for.
constexpr int32_t kLargestDivisor = 1 << 28;

template <typename Entry>
using Named = std::map<std::string_view, Entry>;

Tensor truth(const Int& condition) { return {ElementType::Bool, condition}; }

Int compared(const Tensor& a, const Tensor& b, int outcomes) {
  if (a.is_complex()) refuse_type("a comparison", a);
  if (is_floating(a.type)) return compare(a.floats(), b.floats(), outcomes);
  if (a.is_long()) return compare(Long(a), Long(b), outcomes, !is_unsigned(a.type));
  if (a.type == ElementType::UInt32)
    return compare(unsigned_order(a.ints()), unsigned_order(b.ints()), outcomes);
  return compare(a.ints(), b.ints(), outcomes);
}

Tensor filled(const Tensor& like, int32_t lane) {
  return like.each([&](const Expr&) { return literal_of(lane); });
}

Maybe of_floats(std::string_view name, const Tensor& first, const Tensor& second) {
  static const Named<Float (*)(const Float&)> kUnary = {
      {"absolute", abs},
      {"fabs", abs},
      {"exp", exp},
      {"log", log},
      {"sqrt", sqrt},
      {"sin", sin},
      {"cos", cos},
      {"tanh", tanh},
      {"sigmoid", sigmoid},
      {"erf", erf},
      {"silu", silu},
      {"gelu", gelu},
      {"gelu_by_tanh", gelu_by_tanh},
      {"rint", rint},
      {"floor", floor},
      {"ceil", ceil},
      {"trunc", trunc},
      {"negative", [](const Float& x) { return -x; }},
      {"reciprocal", [](const Float& x) { return 1 / x; }},
      {"log2", [](const Float& x) { return log(x) / std::numbers::ln2; }},
      {"log10", [](const Float& x) { return log(x) / std::numbers::ln10; }},
      {"sign",
       [](const Float& x) { return where(compare(x, 0, kLess | kGreater), copysign(1, x), abs(x)); }}};
  static const Named<Float (*)(const Float&, const Float&)> kBinary = {{"multiply", operator* },
                                                                        {"divide", operator/ },
                                                                         {"maximum", maximum},
                                                                         {"minimum", minimum},
                                                                         {"power", power},
                                                                         {"floor_divide", floor_divide},
                                                                         {"remainder", remainder},
                                                                         {"hypot", hypot},
                                                                         {"copysign", copysign}};
  const Float a = first.floats();
  if (kUnary.contains(name)) return Tensor::of(first.type, kUnary.at(name)(a));
  if (kBinary.contains(name)) return Tensor::of(first.type, kBinary.at(name)(a, second.floats()));
  if (name == "add" || name == "subtract") {
    // A bfloat16 has so few bits that the quick sum rounds to the same.
    const Float b = name == "add" ? second.floats() : -second.floats();
    return Tensor::of(first.type, first.type == ElementType::BFloat16 ? a + b : exact_sum(a, b));
  }
  if (name == "isnan") return truth(is_nan(a));
  if (name == "isinf" || name == "isfinite")
    return truth(compare(magnitude_bits(a), kInfinityBits, name == "isinf" ? kEqual : kLess));
  return std::nullopt;
}

Maybe of_complex(std::string_view name, const Tensor& first, const Tensor& second) {
  const Float a = first.floats(0), b = first.floats(1), c = second.floats(0), d = second.floats(1);
  if (name == "real" || name == "imag") return Tensor::of(first.type, name == "real" ? a : b);
  if (name == "absolute") return Tensor::of(first.type, hypot(a, b));
  if (name == "conjugate") return Tensor::complex(a, -b);
  if (name == "negative") return Tensor::complex(-a, -b);
  if (name == "add") return Tensor::complex(a + c, b + d);
  if (name == "subtract") return Tensor::complex(a - c, b - d);
  if (name == "multiply") return Tensor::complex(a * c - b * d, a * d + b * c);
  return std::nullopt;
}

// Rounded down. A product with the reciprocal is at most one short.
Int quotient_by(const Int& dividend, int32_t divisor) {
  const int places = 30 + static_cast<int>(std::bit_width(static_cast<uint32_t>(divisor - 1)));
  const Int sign = dividend >> 31;
  const Int size = dividend ^ sign;
  const Int estimate = product_above(size, static_cast<int32_t>((int64_t{1} << places) / divisor), places);
  return (estimate + compare(size - estimate * divisor, divisor, kEqual | kGreater)) ^ sign;
}

// By long division, in digits so short that a remainder and the next fit a lane.
Long quotient_by(const Long& dividend, int32_t divisor, bool is_signed) {
  if (divisor == 1) return dividend;
  const int width = 31 - static_cast<int>(std::bit_width(static_cast<uint32_t>(divisor - 1)));
  const Int sign = is_signed ? dividend.high >> 31 : 0;
  const Long size(dividend.low ^ sign, dividend.high ^ sign);
  Long quotient(sign, sign);
  Int rest = 0;
  for (int first = 63 / width * width; first >= 0; first -= width) {
    const Int part = (rest << width) | (shifted_down(size, first, false).low & ((1 << width) - 1));
    const Int digit = quotient_by(part, divisor);
    const Long placed = shifted_up({digit, 0}, first);
    rest = part - digit * divisor;
    quotient = {quotient.low ^ placed.low, quotient.high ^ placed.high};
  }
  return quotient;
}

Maybe of_integers(std::string_view name, const Tensor& first, const Tensor& second) {
  static const Named<Int (*)(const Int&, const Int&)> kBinary = {
      {"add", operator+ }, {"subtract", operator- }, {"multiply", operator* } };
  static const Named<int> kScalar = {{"floor_divide", kFloorDivide},
                                     {"remainder", kRemainder},
                                     {"left_shift", kShiftLeft},
                                     {"right_shift", kShiftRight},
                                     {"power", kPower}};

  const ElementType type = first.type;
  const bool is_word = type == ElementType::UInt32;
  const Int a = first.ints();
  Int b = second.ints();
  if (kBinary.contains(name)) return Tensor::wrapped(type, kBinary.at(name)(a, b));
  if (!is_word && (name == "maximum" || name == "minimum"))
    return Tensor(type, name == "maximum" ? maximum(a, b) : minimum(a, b));
  if (!kScalar.contains(name)) return std::nullopt;

  const int mode = kScalar.at(name);
  const int32_t known = second.rank() == 0 ? b.known().value_or(-1) : -1;
  if (mode == kShiftLeft && known >= 0 && known < 32) return Tensor::wrapped(type, a << known);
  if (mode == kShiftRight && known >= 0 && known < 32)
    return Tensor(type, is_word ? shifted_down_unsigned(a, known) : a >> known);
  if (mode == kPower && known == 2) return Tensor::wrapped(type, a * a);
  if ((mode == kFloorDivide || mode == kRemainder) && !is_word && known > 1 && known < kLargestDivisor)
    return Tensor(type, mode == kFloorDivide ? quotient_by(a, known) : a - quotient_by(a, known) * known);
  if (mode == kPower && !is_unsigned(type) && known < 0) b = unless(b >> 31, b);
  return Tensor::wrapped(type,
                         Int(mapped({Opcode::Scalar, static_cast<uint8_t>(mode | (is_word ? kUnsigned : 0))},
                                    {a.expr, b.expr})));
}

Maybe of_longs(std::string_view name, const Tensor& first, const Tensor& second) {
  const Long a(first), b(second);
  if (name == "add") return (a + b).as(first.type);
  if (name == "subtract") return (a - b).as(first.type);
  if (name == "multiply") return (a * b).as(first.type);
  const int32_t known = second.rank() == 0 && b.high.known() == 0 ? b.low.known().value_or(-1) : -1;
  if (name == "power" && known == 2) return (a * a).as(first.type);
  if ((name == "floor_divide" || name == "remainder") && known > 0 && known < kLargestDivisor) {
    const Long quotient = quotient_by(a, known, !is_unsigned(first.type));
    return (name == "remainder" ? Long(a.low - quotient.low * known, 0) : quotient).as(first.type);
  }
  if (known < 0 || known >= 64) return std::nullopt;
  if (name == "left_shift") return shifted_up(a, known).as(first.type);
  if (name == "right_shift") return shifted_down(a, known, !is_unsigned(first.type)).as(first.type);
  return std::nullopt;
}

// What is the same for integers of any width.
Maybe of_any_integers(std::string_view name, const Tensor& a, const Tensor& b) {
  static const Named<Int (*)(const Int&, const Int&)> kBitwise = {
      {"bitwise_and", operator& }, {"bitwise_or", operator| }, {"bitwise_xor", operator^ } };
  if (kBitwise.contains(name)) {
    std::vector<Expr> planes(a.planes.size());
    for (int plane = 0; plane < std::ssize(planes); ++plane)
      planes[plane] = kBitwise.at(name)(a.ints(plane), b.ints(plane)).expr;
    return Tensor(a.type, planes);
  }
  const auto is_negative = [&] { return truth(compared(a, filled(a, 0), kLess)); };
  if (name == "invert")
    return elementwise("bitwise_xor", a,
                       a.is_long()                   ? filled(a, -1)
                       : a.type == ElementType::Bool ? filled(a, 1)
                                                     : Tensor::wrapped(a.type, -1));
  if (name == "negative") return elementwise("subtract", filled(a, 0), a);
  if (name == "absolute")
    return is_unsigned(a.type) ? a : where(is_negative(), elementwise("subtract", filled(a, 0), a), a);
  if (name == "sign")
    return where(is_negative(), filled(a, -1), converted(converted(a, ElementType::Bool), a.type));
  if (name == "maximum" || name == "minimum")
    return where(truth(compared(a, b, name == "maximum" ? kGreater : kLess)), a, b);
  if (name == "floor" || name == "ceil" || name == "trunc") return a;
  if (name == "isnan" || name == "isinf" || name == "isfinite")
    return truth(Int(literal_of(name == "isfinite" ? 1 : 0, a.shape())));
  return std::nullopt;
}

}  // namespace

Tensor elementwise(std::string_view name, std::span<const Tensor> operands) {
  static const Named<int> kComparisons = {
      {"less", kLess},       {"less_equal", kLess | kEqual},
      {"greater", kGreater}, {"greater_equal", kGreater | kEqual},
      {"equal", kEqual},     {"not_equal", kLess | kGreater | kEitherIsNan}};
  static const Named<std::string_view> kLogical = {{"logical_and", "bitwise_and"},
                                                   {"logical_or", "bitwise_or"},
                                                   {"logical_xor", "bitwise_xor"},
                                                   {"logical_not", "invert"}};
  const Tensor &a = operands.front(), &b = operands.back();
  ensure(a.dtype() == b.dtype(), "the operands of a function have one type");
  if (kComparisons.contains(name)) return truth(compared(a, b, kComparisons.at(name)));
  if (kLogical.contains(name))
    return elementwise(kLogical.at(name), converted(a, ElementType::Bool), converted(b, ElementType::Bool));
  if (name == "square") return elementwise("multiply", a, a);
  if (name == "positive" || (name == "conjugate" && !a.is_complex())) return a;
  Maybe result = a.is_complex()        ? of_complex(name, a, b)
                 : is_floating(a.type) ? of_floats(name, a, b)
                 : a.is_long()         ? of_longs(name, a, b)
                                       : of_integers(name, a, b);
  if (!result && !is_floating(a.type)) result = of_any_integers(name, a, b);
  if (!result) refuse_type(format("numpy.{}", name), a);
  return *result;
}

Tensor elementwise(std::string_view name, const Tensor& a, const Tensor& b) {
  return elementwise(name, std::array{a, b});
}

Tensor quantised(const Tensor& value, const Tensor& scale, const Tensor& zero) {
  constexpr double kWhole = 0x1p23;  // a sum with it has the nearest integer in its last bits
  if (is_floating(zero.type) || size_of(zero.type) > 2) refuse_type("a quantisation", zero);
  const Float ratio = value.floats() / scale.floats();
  const Float size(minimum(magnitude_bits(ratio), Float(kWhole / 2).bits()));
  const Int sign = ratio.bits() >> 31;
  const Int steps = (((size + kWhole).bits() & (kLeastNormalBits - 1)) ^ sign) - sign;
  const int32_t count = 1 << 8 * size_of(zero.type), least = is_unsigned(zero.type) ? 0 : -count / 2;
  return {zero.type, minimum(maximum(steps + zero.ints(), least), least + count - 1)};
}

Tensor where(const Tensor& condition, const Tensor& then, const Tensor& otherwise) {
  const Int holds = converted(condition, ElementType::Bool).ints();
  std::vector<Expr> planes(then.planes.size());
  for (int plane = 0; plane < std::ssize(planes); ++plane)
    planes[plane] = where(holds, then.ints(plane), otherwise.ints(plane)).expr;
  return {then.type, planes};
}

}  // namespace tilewright::tensor
