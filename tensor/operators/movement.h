// Operators that only move elements. Axes are within the rank, and parts have one type.
#pragma once

#include <span>
#include <vector>

#include "tensor/operators/tensor.h"

namespace tilewright::tensor {

Tensor reshaped(const Tensor& tensor, const Shape& shape);
Tensor transposed(const Tensor& tensor, const std::vector<int>& axes);
Tensor concatenated(std::span<const Tensor> parts, int axis);
// `fill` is one number, known now.
Tensor padded(const Tensor& tensor, std::span<const PadWidth> widths, PadMode mode, const Tensor& fill);

// Whether a core can hold the table, and so look its elements up faster than a DMA can fetch each.
bool is_small_table(const Tensor& table);
// With indices that are known when a call begins, and are within the axis.
Tensor taken(const Tensor& table, int axis, const Shape& shape, const std::vector<Formula>& indices);
// With any. A simulated core stops at one that is outside the axis.
Tensor taken(const Tensor& table, int axis, const Tensor& indices);

}  // namespace tilewright::tensor
