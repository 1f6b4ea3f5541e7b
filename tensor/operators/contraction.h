// Sums of products: what matrix products, convolutions and attention have in common.
//
// The multiplier takes bytes, int16 and bfloat16. A float32 goes through it as the three
// bfloat16s that it is the sum of. What would not fill it, and wider integers, are multiplied lane by lane.
#pragma once

#include <vector>

#include "tensor/operators/reductions.h"

namespace tilewright::tensor {

// `a` and `b` have one type and one rank, and are broadcast. A sum of floats is float32, unrounded.
Tensor contracted(const Tensor& a, const Tensor& b, const std::vector<bool>& is_reduced);

// As NumPy's matmul, but as above for floats.
Tensor matmul(const Tensor& a, const Tensor& b);

// Sums that either of those gave, plus any bias, as the type `like` has.
Tensor biased(const Tensor& sums, const std::optional<Tensor>& bias, const Tensor& like);

// The bfloat16s whose sum is `value`, the largest first.
std::vector<Expr> bfloat_parts(const Expr& value);

}  // namespace tilewright::tensor
