// The functions of float32 lanes. docs/operators.md gives their bounds of error.
#pragma once

#include "tensor/operators/lanes.h"

namespace tilewright::tensor {

Float exp(const Float& x);
Float log(const Float& x);
Float sqrt(const Float& x);
Float hypot(const Float& x, const Float& y);
// As NumPy's, which round down.
Float floor_divide(const Float& x, const Float& y);
Float remainder(const Float& x, const Float& y);
Float power(const Float& x, const Float& y);
Float sin(const Float& x);
Float cos(const Float& x);
Float tanh(const Float& x);
Float sigmoid(const Float& x);
Float silu(const Float& x);
Float erf(const Float& x);
Float gelu(const Float& x);

Float gelu_by_tanh(const Float& x);
Float rint(const Float& x);
Float floor(const Float& x);
Float ceil(const Float& x);
Float trunc(const Float& x);

}  // namespace tilewright::tensor
