// NumPy's element-wise functions. In: operands that have been converted to the type that NumPy computes in.
#pragma once

#include <span>
#include <string_view>

#include "tensor/operators/tensor.h"

namespace tilewright::tensor {

// By the name of its ufunc; also "sigmoid", "silu", "gelu", "gelu_by_tanh", "real" and "imag". Throws
// GraphError for one that has no code for that type.
Tensor elementwise(std::string_view name, std::span<const Tensor> operands);
Tensor elementwise(std::string_view name, const Tensor& a, const Tensor& b);

Tensor where(const Tensor& condition, const Tensor& then, const Tensor& otherwise);

}  // namespace tilewright::tensor
