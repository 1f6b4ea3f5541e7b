#include "tensor/operators/polynomial.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <numbers>
#include <utility>
#include <vector>

namespace tilewright::tensor {
namespace {

constexpr int kTerms = twlib::tensor::kPolynomialTerms;

// In powers of t, from -1 to 1.
std::vector<double> interpolate(const std::function<double(double)>& function) {
  std::vector<double> sum(kTerms), chebyshev(kTerms + 1), before(kTerms + 1);
  chebyshev[0] = 1;
  for (int degree = 0; degree < kTerms; ++degree) {
    double weight = 0;
    for (int point = 0; point < kTerms; ++point) {
      const double angle = std::numbers::pi * (point + 0.5) / kTerms;
      weight += function(std::cos(angle)) * std::cos(degree * angle) * (degree == 0 ? 1 : 2) / kTerms;
    }
    for (int power = 0; power < kTerms; ++power) sum[power] += weight * chebyshev[power];
    for (int power = kTerms; power >= 0; --power)
      before[power] = (power > 0 ? chebyshev[power - 1] * (degree == 0 ? 1 : 2) : 0) - before[power];
    std::swap(before, chebyshev);
  }
  return sum;
}

int32_t fixed(double value, int places) {
  return static_cast<int32_t>(std::llround(std::ldexp(value, places)));
}

// The most binary places with which `value` stays below 2^bits.
int places_for(double value, int bits) { return bits - 1 - std::ilogb(value); }

}  // namespace

Float approximated(const Float& x, const std::function<double(double)>& function, double least, double most) {
  twlib::tensor::PolynomialTable table{};
  table.shift = std::min(places_for(std::max(std::abs(least), std::abs(most)), 30), 30);
  table.centre = fixed((least + most) / 2, table.shift);
  table.gain = fixed(2 / (most - least), 54 - table.shift);
  const double centre = std::ldexp(table.centre, -table.shift),
               reach = std::ldexp(1.0 / table.gain, 54 - table.shift);
  const std::vector<double> powers = interpolate([&](double t) { return function(centre + reach * t); });
  double largest = 0;
  for (const double power : powers) largest += std::abs(power);
  table.scale = std::min(places_for(largest, 31), 30);
  for (int power = 0; power < kTerms; ++power) table.terms[power] = fixed(powers[power], table.scale);
  return Float(mapped({.opcode = Opcode::Polynomial, .table = table}, {x.expr}));
}

}  // namespace tilewright::tensor
