// NumPy's element-wise functions. In: operands that have been converted to the type that NumPy computes in.
#pragma once

#include <span>
#include <string_view>

#include "tensor/operators/tensor.h"

namespace tilewright::tensor {

// By the name of its ufunc; also "erf", "sigmoid", "silu", "gelu", "gelu_by_tanh", "real" and "imag". Throws
// GraphError for one that has no code for that type.
Tensor elementwise(std::string_view name, std::span<const Tensor> operands);
Tensor elementwise(std::string_view name, const Tensor& a, const Tensor& b);

// The float `value` over the float `scale`, rounded to the nearest even integer, plus `zero`, and saturated
// to the type of that.
Tensor quantised(const Tensor& value, const Tensor& scale, const Tensor& zero);
Tensor where(const Tensor& condition, const Tensor& then, const Tensor& otherwise);

}  // namespace tilewright::tensor
