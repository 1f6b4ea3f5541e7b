// NumPy's convolve and fft.rfft, as sums of products.
#pragma once

#include <cstdint>
#include <string_view>

#include "tensor/operators/tensor.h"

namespace tilewright::tensor {

// `mode` is "full", "same" or "valid". The operands have one type.
Tensor convolve(const Tensor& a, const Tensor& b, std::string_view mode);

// Along the last axis, cut or padded to `size`, and times `scale`.
Tensor rfft(const Tensor& signal, int64_t size, double scale);

}  // namespace tilewright::tensor
