// The layers of neural networks, with the layouts of torch.nn.functional. All operands of one call have one
// type. Floats are rounded to it once, at the end.
#pragma once

#include <optional>

#include "tensor/operators/tensor.h"

namespace tilewright::tensor {

Tensor linear(const Tensor& input, const Tensor& weight, const std::optional<Tensor>& bias);
Tensor softmax(const Tensor& input, int axis);
// Over the last `axes`. Without `centres`, it is the RMS norm.
Tensor normalised(const Tensor& input, int axes, bool centres, const std::optional<Tensor>& weight,
                  const std::optional<Tensor>& bias, double epsilon);
// A mask of bools says what may be attended to. Any other is added to the scores.
Tensor attention(const Tensor& query, const Tensor& key, const Tensor& value,
                 const std::optional<Tensor>& mask, bool is_causal, double scale);

}  // namespace tilewright::tensor
