// How many products an AIE2 core adds in a cycle, from its published rates. Estimates for npu2 use them too.
#pragma once

#include <optional>

#include "support/element_type.h"

namespace tilewright {

// In a matrix product, for the element types that the stock kernels multiply.
constexpr std::optional<int> matrix_macs_per_cycle(ElementType element) {
  switch (element) {
    case ElementType::Int8:
      return 256;
    case ElementType::Int16:
      return 64;
    case ElementType::BFloat16:
      return 128;
    default:
      return std::nullopt;
  }
}

// Lane by lane. A float product is nine of bfloat16, after its factors have been split.
constexpr std::optional<int> lane_macs_per_cycle(ElementType element) {
  switch (element) {
    case ElementType::Int8:
    case ElementType::UInt8:
    case ElementType::Int16:
    case ElementType::UInt16:
      return 32;
    case ElementType::BFloat16:
      return 16;
    case ElementType::Float32:
      return 1;
    default:
      return std::nullopt;
  }
}

// Of a vector register.
inline constexpr int kCoreVectorBytes = 64;

}  // namespace tilewright
