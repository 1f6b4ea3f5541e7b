#include "tensor/ir/expression.h"

#include <algorithm>
#include <atomic>
#include <numeric>

#include "support/arithmetic.h"
#include "support/format.h"

namespace tilewright::tensor {

int64_t count_of(const Shape& shape) {
  return std::reduce(shape.begin(), shape.end(), int64_t{1}, std::multiplies());
}

Shape contiguous_strides(const Shape& shape) {
  Shape strides(shape.size());
  std::exclusive_scan(shape.rbegin(), shape.rend(), strides.rbegin(), int64_t{1}, std::multiplies());
  return strides;
}

Shape broadcast_shapes(const Shape& first, const Shape& second) {
  Shape shape = first.size() >= second.size() ? first : second;
  const Shape& other = first.size() >= second.size() ? second : first;
  for (size_t i = 0; i < other.size(); ++i) {
    int64_t& size = shape[shape.size() - other.size() + i];
    if (size == 1) size = other[i];
    if (size != other[i] && other[i] != 1) {
      throw GraphError({.id = "operand-shape",
                        .message = format("the shapes {} and {} cannot be broadcast together",
                                          shape_text(first), shape_text(second))});
    }
  }
  return shape;
}

Expr make(ExprNode node) {
  // Far beyond what a graph has steps for, and far below an overflow.
  constexpr double kMaxElements = 0x1p44;
  for (const Shape& shape : {node.shape, node.extent}) {
    if (std::reduce(shape.begin(), shape.end(), 1.0,
                    [](double a, double b) { return a * std::max(b, 1.0); }) > kMaxElements)
      throw GraphError({.id = "trace-limit",
                        .message = format("an operator cannot work on a shape of {}", shape_text(shape))});
  }
  if (!node.inputs.empty() && node.count() == 0) return literal_of(0, node.shape);
  static std::atomic<int64_t> serials;
  node.serial = ++serials;
  for (const Expr& input : node.inputs) node.depth = std::max(node.depth, input->depth + 1);
  return std::make_shared<ExprNode>(std::move(node));
}

Expr literal_of(int32_t bits, Shape shape) {
  return make({.shape = std::move(shape), .lanes = {.value = bits}});
}

Expr constant_of(ElementType type, Shape shape, std::string bytes) {
  bytes.resize(round_up(std::ssize(bytes), kWordBytes));
  return make(
      {.kind = ExprKind::Constant, .shape = std::move(shape), .type = type, .bytes = std::move(bytes)});
}

Expr constant_of(std::span<const int32_t> lanes) {
  return constant_of(ElementType::Int32, {std::ssize(lanes)},
                     {reinterpret_cast<const char*>(lanes.data()), lanes.size_bytes()});
}

Expr positions(int64_t count) {
  std::vector<int32_t> lanes(count);
  std::iota(lanes.begin(), lanes.end(), 0);
  return constant_of(lanes);
}

Expr mapped(const LaneOperation& operation, std::vector<Expr> inputs) {
  ExprNode node{.kind = ExprKind::Map, .inputs = std::move(inputs), .lanes = operation};
  for (const Expr& input : node.lane_inputs()) node.shape = broadcast_shapes(node.shape, input->shape);
  return make(std::move(node));
}

Expr known_as(Expr expr, ElementType type) {
  const bool is_computed = expr->kind == ExprKind::Literal || expr->kind >= ExprKind::Map;
  if (is_computed && size_of(type) < size_of(expr->type)) expr->type = type;
  return expr;
}

Expr reduced(ExprKind kind, const LaneOperation& operation, std::vector<Expr> inputs,
             const std::vector<bool>& is_reduced, bool keeps_axes) {
  ExprNode node{.kind = kind, .inputs = std::move(inputs), .lanes = operation};
  for (const Expr& input : node.inputs) node.extent = broadcast_shapes(node.extent, input->shape);
  for (size_t axis = 0; axis < node.extent.size(); ++axis) {
    node.axes.push_back(is_reduced.at(axis) ? kReduced : static_cast<int>(node.shape.size()));
    if (!is_reduced[axis] || keeps_axes) node.shape.push_back(is_reduced[axis] ? 1 : node.extent[axis]);
  }
  return count_of(node.extent) == 0 ? literal_of(0, node.shape) : make(std::move(node));
}

}  // namespace tilewright::tensor
