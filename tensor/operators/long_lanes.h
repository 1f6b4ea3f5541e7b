// 64-bit integers, as pairs of lanes. NumPy gives them for sums, counts and positions.
#pragma once

#include "tensor/operators/tensor.h"

namespace tilewright::tensor {

struct Long {
  Long(Int low, Int high) : low(std::move(low)), high(std::move(high)) {}
  explicit Long(const Tensor& tensor) : Long(tensor.ints(0), tensor.ints(1)) {}

  Tensor as(ElementType type) const { return {type, {low.expr, high.expr}}; }

  Int low;
  Int high;
};

Long operator+(const Long& a, const Long& b);
Long operator-(const Long& a, const Long& b);
Long operator*(const Long& a, const Long& b);
// By 0 to 63 bits.
Long shifted_up(const Long& a, int bits);
Long shifted_down(const Long& a, int bits, bool is_signed);
Long where(const Int& condition, const Long& then, const Long& otherwise);
Int compare(const Long& a, const Long& b, int outcomes, bool is_signed);
// Without its sign, by 0 to 31 bits.
Int shifted_down_unsigned(const Int& a, int bits);

}  // namespace tilewright::tensor
