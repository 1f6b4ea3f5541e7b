// Arithmetic on expressions, as the lanes of a core do it. A condition is an Int of 0 or 1.
#pragma once

#include <bit>
#include <cstdint>
#include <optional>

#include "tensor/ir/expression.h"

namespace tilewright::tensor {

struct Int {
  Int(int32_t value) : expr(literal_of(value)) {}
  explicit Int(Expr expr) : expr(std::move(expr)) {}

  std::optional<int32_t> known() const;

  Expr expr;
};

struct Float {
  Float(double value) : expr(literal_of(std::bit_cast<int32_t>(static_cast<float>(value)))) {}
  explicit Float(Expr expr) : expr(std::move(expr)) {}
  explicit Float(const Int& bits) : expr(bits.expr) {}

  Int bits() const { return Int(expr); }

  Expr expr;
};

// The bits of a float.
inline constexpr int32_t kSignBit = INT32_MIN;
inline constexpr int32_t kInfinityBits = 0x7F800000;
inline constexpr int32_t kNanBits = 0x7FC00000;
inline constexpr int32_t kLeastNormalBits = 0x800000;
inline constexpr int kMantissaBits = 23;

// These wrap around.
Int operator+(const Int& a, const Int& b);
Int operator-(const Int& a, const Int& b);
Int operator*(const Int& a, const Int& b);
Int operator&(const Int& a, const Int& b);
Int operator|(const Int& a, const Int& b);
Int operator^(const Int& a, const Int& b);
Int operator<<(const Int& a, int bits);
Int operator>>(const Int& a, int bits);
// Up, then down with its sign, and then only the bits of `mask`.
Int shifted(const Int& a, int up, int down, int32_t mask = -1);
// The 64-bit product, shifted down.
Int product_above(const Int& a, const Int& b, int bits);
Int maximum(const Int& a, const Int& b);
Int minimum(const Int& a, const Int& b);
// `outcomes` are twlib::tensor::Outcome bits.
Int compare(const Int& a, const Int& b, int outcomes);
Int compare(const Float& a, const Float& b, int outcomes);
Int is_less(const Int& a, const Int& b);
Int is_less(const Float& a, const Float& b);
Int is_equal(const Int& a, const Int& b);
// In the order of the unsigned numbers with these bits.
Int unsigned_order(const Int& a);
// Any lane that is not 0 counts as true.
Int where(const Int& condition, const Int& then, const Int& otherwise);
Float where(const Int& condition, const Float& then, const Float& otherwise);
// `table` has one axis, whose size is a power of two.
Int look_up(const Expr& table, const Int& positions);
// `value`. Where `is_wrong`, a simulated core stops.
Int unless(const Int& is_wrong, const Int& value);

// Correctly rounded. `+` and `-` are far quicker, and may be off by the last place of the larger operand.
Float exact_sum(const Float& a, const Float& b);
Float operator+(const Float& a, const Float& b);
Float operator-(const Float& a, const Float& b);
Float operator-(const Float& a);
Float operator*(const Float& a, const Float& b);
Float operator/(const Float& a, const Float& b);
Int magnitude_bits(const Float& a);
Float abs(const Float& a);
Float copysign(const Float& magnitude, const Float& sign);
Int is_nan(const Float& a);
// A NaN wins.
Float maximum(const Float& a, const Float& b);
Float minimum(const Float& a, const Float& b);
// `a` 2^-places.
Float to_float(const Int& a, int places = 0);
Int nearest_integer(const Float& a);
Float rounded_to_bfloat(const Float& a);

}  // namespace tilewright::tensor
