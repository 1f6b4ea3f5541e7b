// In: expressions. Out: others with the same elements in other places. Arguments have been checked.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "tensor/ir/expression.h"

namespace tilewright::tensor {

// Any expression, as a view of another.
struct Strided {
  explicit Strided(const Expr& expr);
  Strided(Expr source, int64_t offset, Shape shape, Shape strides)
      : source(std::move(source)), offset(offset), shape(std::move(shape)), strides(std::move(strides)) {}

  Expr expr() const;

  Expr source;
  int64_t offset = 0;
  Shape shape;
  Shape strides;
};

// The strides that give the same elements another shape, if any do.
std::optional<Shape> strides_as(const Shape& shape, const Shape& strides, const Shape& wanted);
// The lowest offset of an element, and one past the highest.
std::pair<int64_t, int64_t> span_of(const Shape& shape, const Shape& strides);

Expr reshaped(const Expr& expr, const Shape& shape);
Expr transposed(const Expr& expr, std::span<const int> axes);
Expr with_axis(const Expr& expr, size_t position);
Expr broadcast_to(const Expr& expr, const Shape& shape);
Expr sliced(const Expr& expr, size_t axis, int64_t first, int64_t count, int64_t step = 1);
// `axis` then counts the windows, and a new last axis goes through each.
Expr windows(const Expr& expr, size_t axis, int64_t size, int64_t step = 1, int64_t dilation = 1);
// In memory of its own, in row-major order.
Expr copied(const Expr& expr);
Expr concatenated(std::vector<Expr> parts, size_t axis, ElementType type);
Expr padded(const Expr& expr, std::span<const PadWidth> widths, int32_t fill, ElementType type);
// Along `axis`, the elements at `indices`, which are within it.
Expr gathered(const Expr& expr, size_t axis, std::vector<Formula> indices);

}  // namespace tilewright::tensor
