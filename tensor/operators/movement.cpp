#include "tensor/operators/movement.h"

#include <algorithm>

#include "support/format.h"
#include "tensor/ir/views.h"

namespace tilewright::tensor {

using namespace twlib::tensor;

namespace {

constexpr int64_t kLargestTable = 1024;
constexpr int64_t kMostRepeats = 64;

// The longest run of an axis that the padded array has from `position` on, where 0 is the axis's own start.
Expr run_from(const Expr& expr, size_t axis, int64_t position, int64_t end, PadMode mode) {
  const int64_t size = expr->shape[axis];
  if (position == 0) return expr;
  if (mode == PadMode::Edge || size == 1) {
    Shape shape = expr->shape;
    shape[axis] = (position < 0 ? 0 : end) - position;
    return broadcast_to(sliced(expr, axis, position < 0 ? 0 : size - 1, 1), shape);
  }
  const int64_t period = mode == PadMode::Wrap ? size : mode == PadMode::Symmetric ? 2 * size : 2 * size - 2;
  const int64_t phase = (position % period + period) % period;
  if (phase < size) return sliced(expr, axis, phase, std::min(size - phase, end - position));
  return sliced(expr, axis, period - phase - (mode == PadMode::Symmetric ? 1 : 0),
                std::min(period - phase, end - position), -1);
}

Expr repeated_around(Expr expr, std::span<const PadWidth> widths, PadMode mode, ElementType type) {
  for (size_t axis = widths.size(); axis-- > 0;) {
    std::vector<Expr> runs;
    const int64_t end = expr->shape[axis] + widths[axis].after;
    for (int64_t position = -widths[axis].before; position < end; position += runs.back()->shape[axis])
      runs.push_back(run_from(expr, axis, position, end, mode));
    if (!runs.empty()) expr = concatenated(runs, axis, type);
  }
  return expr;
}

Shape taken_shape(const Tensor& table, int axis, const Shape& indices) {
  Shape shape = table.shape();
  shape.insert(shape.erase(shape.begin() + axis), indices.begin(), indices.end());
  return shape;
}

// From 0 to `size`.
Int checked(const Tensor& indices, int32_t size) {
  Int given = indices.ints();
  const bool is_signed = !is_unsigned(indices.type);
  if (!is_signed && size_of(indices.type) < 4 && size >= 1 << 8 * size_of(indices.type)) return given;
  const Int position = is_signed ? given + ((given >> 31) & size) : given;
  Int is_outside = compare(unsigned_order(position), unsigned_order(size), kEqual | kGreater);
  if (indices.is_long())
    is_outside = is_outside | (is_signed ? indices.ints(1) ^ (given >> 31) : indices.ints(1));
  return unless(is_outside, position);
}

}  // namespace

Tensor reshaped(const Tensor& tensor, const Shape& shape) {
  return tensor.each([&](const Expr& plane) { return reshaped(plane, shape); });
}

Tensor transposed(const Tensor& tensor, const std::vector<int>& axes) {
  return tensor.each([&](const Expr& plane) { return transposed(plane, axes); });
}

Tensor concatenated(std::span<const Tensor> parts, int axis) {
  Tensor whole = parts.front();
  for (const Tensor& part : parts) {
    Shape shape = part.shape();
    if (part.rank() == whole.rank()) shape[axis] = whole.shape()[axis];
    if (shape != whole.shape())
      refuse_shape(format("arrays of {} and {} cannot be joined along axis {}", shape_text(whole.shape()),
                          shape_text(part.shape()), axis));
  }
  for (size_t plane = 0; plane < whole.planes.size(); ++plane) {
    std::vector<Expr> planes;
    for (const Tensor& part : parts) planes.push_back(part.planes[plane]);
    whole.planes[plane] = concatenated(planes, axis, whole.plane_type());
  }
  return whole;
}

Tensor padded(const Tensor& tensor, std::span<const PadWidth> widths, PadMode mode, const Tensor& fill) {
  padded_type({tensor.shape(), tensor.dtype()}, widths, PadMode::Constant);  // which checks the widths
  for (size_t axis = 0; mode != PadMode::Constant && axis < widths.size(); ++axis) {
    const int64_t size = tensor.shape()[axis];
    if (std::max(widths[axis].before, widths[axis].after) >
        (mode == PadMode::Edge && size > 0 ? INT64_MAX : kMostRepeats * size))
      refuse_shape(format("an axis of {} can be repeated at most {} times on each side", size, kMostRepeats));
  }
  Tensor whole = tensor;
  for (int plane = 0; Expr & expr : whole.planes) {
    expr = mode == PadMode::Constant
               ? padded(expr, widths, fill.ints(plane++).known().value(), tensor.plane_type())
               : repeated_around(expr, widths, mode, tensor.plane_type());
  }
  return whole;
}

bool is_small_table(const Tensor& table) { return table.rank() == 1 && table.count() <= kLargestTable; }

Tensor taken(const Tensor& table, int axis, const Shape& shape, const std::vector<Formula>& indices) {
  return table.each([&](const Expr& plane) {
    return reshaped(gathered(plane, axis, indices), taken_shape(table, axis, shape));
  });
}

Tensor taken(const Tensor& table, int axis, const Tensor& indices) {
  const int64_t size = table.shape()[axis];
  if (is_floating(indices.type)) refuse_type("an index", indices);
  if (size > INT32_MAX || (size == 0 && indices.count() > 0))
    refuse_shape(format("nothing can be taken from an axis of size {}", size));
  const Int position = checked(indices, static_cast<int32_t>(size));
  if (is_small_table(table)) {
    const PadWidth filling{0, static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(size))) - size};
    return table.each([&](const Expr& plane) {
      return known_as(look_up(padded(plane, {&filling, 1}, 0, table.plane_type()), position).expr,
                      table.plane_type());
    });
  }
  // No DMA can follow what a core has computed. So the whole table passes by, and each index keeps its own
  // part.
  const auto spread = [&](const Expr& expr, int before, int after) {
    Shape shape(before, 1);
    shape.insert(shape.end(), expr->shape.begin(), expr->shape.end());
    shape.resize(shape.size() + after, 1);
    return Int(reshaped(expr, shape));
  };
  const int later = table.rank() - 1 - axis;
  Shape shape = table.shape();
  shape.insert(shape.begin() + axis, indices.rank(), 1);
  std::vector<bool> is_reduced(shape.size());
  is_reduced[axis + indices.rank()] = true;
  return table.each([&](const Expr& plane) {
    const Int rows(reshaped(plane, shape));
    const Int wanted = spread(position.expr, axis, 1 + later);
    const Int differs = Int(broadcast_to(wanted.expr, broadcast_shapes(wanted.expr->shape, shape))) ^
                        spread(positions(size), 0, later);
    return known_as(reduced(ExprKind::Reduce, {Opcode::Or}, {where(differs, 0, rows).expr}, is_reduced),
                    table.plane_type());
  });
}

}  // namespace tilewright::tensor
