// In: a value, and NumPy's arguments to `pad`. Out: the views of it that make up the padded array, and where
// each goes. Errors carry no line.
//
//   np.pad(x, (1, 2), "edge")   ->   x[0] to [0:1];  x to [1:-2];  x[-1], twice, to [-2:]
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "graph/value.h"

namespace tilewright {

enum class PadMode { Constant, Edge, Reflect, Symmetric, Wrap };

struct PadWidth {
  int64_t before = 0;
  int64_t after = 0;
};

ArrayType padded_type(ArrayType type, std::span<const PadWidth> widths, PadMode mode);

struct PaddingPiece {
  Value source;
  AccessPattern place;
};

// `whole` is any contiguous value of the padded type. What no piece covers is zero.
std::vector<PaddingPiece> padding_pieces(const Value& value, const Value& whole,
                                         std::span<const PadWidth> widths, PadMode mode,
                                         const std::optional<Value>& fill);

}  // namespace tilewright
