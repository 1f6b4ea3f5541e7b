// In: a smooth function on an interval. Out: the polynomial that meets it at Chebyshev's points, in the fixed
// point that a core evaluates. It is right to some 2^-26 of the function's largest value.
#pragma once

#include <functional>

#include "tensor/operators/lanes.h"

namespace tilewright::tensor {

// Lanes outside the interval give anything.
Float approximated(const Float& x, const std::function<double(double)>& function, double least, double most);

}  // namespace tilewright::tensor
