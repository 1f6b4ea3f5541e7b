// Convolutions and pools over the last two axes of (batches, channels, height, width), as in
// torch.nn.functional.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "tensor/operators/tensor.h"

namespace tilewright::tensor {

struct SlidingWindow {
  using Pair = std::array<int64_t, 2>;  // down, and across

  Pair size;
  Pair stride;
  Pair dilation;
  Pair before;  // padding
  Pair after;
  bool rounds_up = false;  // a last window may pass the end
};

// The operands have one type. The window's size is the weights'.
Tensor conv2d(const Tensor& input, const Tensor& weight, const std::optional<Tensor>& bias,
              SlidingWindow window, int64_t groups);
Tensor max_pool2d(const Tensor& input, const SlidingWindow& window);
Tensor avg_pool2d(const Tensor& input, const SlidingWindow& window, bool counts_padding,
                  std::optional<double> divisor);

}  // namespace tilewright::tensor
