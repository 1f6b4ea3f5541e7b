#include "tensor/operators/lanes.h"

namespace tilewright::tensor {

using namespace twlib::tensor;

namespace {

template <typename Lanes>
Lanes binary(Opcode opcode, const Lanes& a, const Lanes& b, int mode = 0) {
  return Lanes(mapped({opcode, static_cast<uint8_t>(mode)}, {a.expr, b.expr}));
}

// Literals are folded here, as the signs and magnitudes of numbers are taken so.
Int bitwise(Opcode opcode, const Int& a, const Int& b, auto function) {
  if (!a.known() || !b.known()) return binary(opcode, a, b);
  return Int(literal_of(function(*a.known(), *b.known()), broadcast_shapes(a.expr->shape, b.expr->shape)));
}

}  // namespace

std::optional<int32_t> Int::known() const {
  return expr->kind == ExprKind::Literal ? std::optional(expr->lanes.value) : std::nullopt;
}

Int operator+(const Int& a, const Int& b) { return binary(Opcode::Add, a, b); }
Int operator-(const Int& a, const Int& b) { return binary(Opcode::Subtract, a, b); }
Int operator*(const Int& a, const Int& b) { return binary(Opcode::Multiply, a, b); }
Int operator&(const Int& a, const Int& b) { return bitwise(Opcode::And, a, b, std::bit_and()); }
Int operator|(const Int& a, const Int& b) { return bitwise(Opcode::Or, a, b, std::bit_or()); }
Int operator^(const Int& a, const Int& b) { return bitwise(Opcode::Xor, a, b, std::bit_xor()); }
Int operator<<(const Int& a, int bits) { return shifted(a, bits, 0); }
Int operator>>(const Int& a, int bits) { return shifted(a, 0, bits); }

Int shifted(const Int& a, int up, int down, int32_t mask) {
  if (a.known()) return Int(literal_of(*a.known() << up >> down & mask, a.expr->shape));
  return Int(mapped({Opcode::Shift, static_cast<uint8_t>(down), mask, static_cast<uint16_t>(up)}, {a.expr}));
}

Int product_above(const Int& a, const Int& b, int bits) { return binary(Opcode::Multiply, a, b, bits); }
Int maximum(const Int& a, const Int& b) { return binary(Opcode::Maximum, a, b); }
Int minimum(const Int& a, const Int& b) { return binary(Opcode::Minimum, a, b); }

Int compare(const Int& a, const Int& b, int outcomes) {
  return Int(known_as(binary(Opcode::Compare, a, b, outcomes).expr, ElementType::Bool));
}

Int compare(const Float& a, const Float& b, int outcomes) {
  return Int(known_as(binary(Opcode::FloatCompare, a, b, outcomes).expr, ElementType::Bool));
}

Int is_less(const Int& a, const Int& b) { return compare(a, b, kLess); }
Int is_less(const Float& a, const Float& b) { return compare(a, b, kLess); }
Int is_equal(const Int& a, const Int& b) { return compare(a, b, kEqual); }
Int unsigned_order(const Int& a) { return a ^ kSignBit; }

Int where(const Int& condition, const Int& then, const Int& otherwise) {
  return Int(mapped({Opcode::Select}, {condition.expr, then.expr, otherwise.expr}));
}

Float where(const Int& condition, const Float& then, const Float& otherwise) {
  return Float(where(condition, then.bits(), otherwise.bits()));
}

Int look_up(const Expr& table, const Int& positions) {
  if (table->kind == ExprKind::Literal) return Int(literal_of(table->lanes.value, positions.expr->shape));
  return Int(mapped({Opcode::Lookup}, {positions.expr, table}));
}

Int unless(const Int& is_wrong, const Int& value) { return binary(Opcode::Trap, value, is_wrong); }

Float exact_sum(const Float& a, const Float& b) { return binary(Opcode::ExactFloatAdd, a, b); }
Float operator+(const Float& a, const Float& b) { return binary(Opcode::FloatAdd, a, b); }
Float operator-(const Float& a, const Float& b) { return a + -b; }
Float operator-(const Float& a) { return Float(a.bits() ^ kSignBit); }
Float operator*(const Float& a, const Float& b) {
  const auto is_short = [](const Float& x) {
    return x.expr->type == ElementType::BFloat16 || (x.bits().known().value_or(1) & 0xFFFF) == 0;
  };
  return binary(is_short(a) && is_short(b) ? Opcode::BfloatMultiply : Opcode::FloatMultiply, a, b);
}

Float operator/(const Float& a, const Float& b) { return binary(Opcode::FloatDivide, a, b); }
Int magnitude_bits(const Float& a) { return a.bits() & ~kSignBit; }
Float abs(const Float& a) { return Float(magnitude_bits(a)); }
Float copysign(const Float& magnitude, const Float& sign) {
  return Float(magnitude_bits(magnitude) | (sign.bits() & kSignBit));
}
Int is_nan(const Float& a) { return compare(magnitude_bits(a), kInfinityBits, kGreater); }
Float maximum(const Float& a, const Float& b) { return where(compare(a, b, kGreater | kFirstIsNan), a, b); }
Float minimum(const Float& a, const Float& b) { return where(compare(a, b, kLess | kFirstIsNan), a, b); }

Float to_float(const Int& a, int places) {
  return Float(mapped({Opcode::ToFloat, static_cast<uint8_t>(places)}, {a.expr}));
}
Int nearest_integer(const Float& a) { return Int(mapped({Opcode::ToInteger}, {a.expr})); }

Float rounded_to_bfloat(const Float& a) {
  if (a.expr->type == ElementType::BFloat16) return a;
  return Float(known_as(mapped({Opcode::RoundToBfloat}, {a.expr}), ElementType::BFloat16));
}

}  // namespace tilewright::tensor
