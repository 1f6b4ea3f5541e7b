// NumPy's reductions. Floats are summed in float32, and integers exactly.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "tensor/operators/tensor.h"

namespace tilewright::tensor {

struct ReducedAxes {
  // `axes` are within the rank, and distinct.
  ReducedAxes(int rank, std::span<const int> axes, bool are_kept);

  int64_t count_in(const Shape& shape) const;

  std::vector<bool> is_reduced;
  bool are_kept;
};

Float sum(const Float& terms, const ReducedAxes& axes);
Float mean(const Float& terms, const ReducedAxes& axes);

// `type` is that of the result.
Tensor sum(const Tensor& terms, const ReducedAxes& axes, ElementType type);
Tensor mean(const Tensor& terms, const ReducedAxes& axes);
Tensor variance(const Tensor& terms, const ReducedAxes& axes, double ddof);
Tensor extreme(const Tensor& values, const ReducedAxes& axes, bool is_largest);
// The first, in row-major order among the reduced axes. A NaN counts as extreme.
Tensor position_of_extreme(const Tensor& values, const ReducedAxes& axes, bool is_largest);
// A simulated core stops at a value that has no bin.
Tensor bincount(const Tensor& values, int64_t bins);

}  // namespace tilewright::tensor
