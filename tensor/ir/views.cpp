#include "tensor/ir/views.h"

#include <set>
#include <string>

namespace tilewright::tensor {
namespace {

bool is_contiguous(const Shape& shape, const Shape& strides) {
  const Shape plain = contiguous_strides(shape);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] > 1 && strides[axis] != plain[axis]) return false;
  }
  return true;
}

Expr folded(const Strided& view) {
  const int cell = size_of(view.source->type);
  AccessPattern pattern{.offset = view.offset * cell, .run = cell};
  for (size_t axis = 0; axis < view.shape.size(); ++axis)
    pattern.dimensions.push_back({view.shape[axis], view.strides[axis] * cell});
  pattern = pattern.simplified();
  std::string bytes;
  bytes.reserve(pattern.bytes());
  pattern.for_each_run([&](int64_t at) { bytes += view.source->bytes.view().substr(at, pattern.run); });
  return constant_of(view.source->type, view.shape, std::move(bytes));
}

}  // namespace

Strided::Strided(const Expr& expr) : source(expr), shape(expr->shape), strides(contiguous_strides(shape)) {
  if (expr->kind != ExprKind::View) return;
  source = expr->inputs[0];
  offset = expr->offset;
  strides = expr->strides;
}

Expr Strided::expr() const {
  if (source->kind == ExprKind::Literal)
    return known_as(literal_of(source->lanes.value, shape), source->type);
  if (offset == 0 && shape == source->shape && is_contiguous(shape, strides)) return source;
  if (source->kind == ExprKind::View && is_contiguous(source->shape, source->strides))
    return Strided(source->inputs[0], source->offset + offset, shape, strides).expr();
  return make({.kind = ExprKind::View,
               .shape = shape,
               .type = source->type,
               .inputs = {source},
               .offset = offset,
               .strides = strides});
}

std::optional<Shape> strides_as(const Shape& shape, const Shape& strides, const Shape& wanted) {
  std::vector<Axis> unused;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) continue;
    if (unused.empty() || unused.back().stride != strides[axis] * shape[axis]) unused.emplace_back();
    unused.back() = {unused.back().size * shape[axis], strides[axis]};
  }
  Shape result(wanted.size());
  for (size_t axis = wanted.size(); axis-- > 0;) {
    if (wanted[axis] == 1) continue;
    Axis& last = unused.back();
    if (last.size % wanted[axis] != 0) return std::nullopt;
    result[axis] = last.stride;
    last = {last.size / wanted[axis], last.stride * wanted[axis]};
    if (last.size == 1) unused.pop_back();
  }
  return result;
}

std::pair<int64_t, int64_t> span_of(const Shape& shape, const Shape& strides) {
  std::pair<int64_t, int64_t> span(0, 1);
  for (size_t axis = 0; axis < shape.size(); ++axis)
    (strides[axis] < 0 ? span.first : span.second) += (shape[axis] - 1) * strides[axis];
  return span;
}

Expr reshaped(const Expr& expr, const Shape& shape) {
  if (expr->count() == 0) return literal_of(0, shape);
  if (shape == expr->shape) return expr;
  const Strided view(expr);
  if (const std::optional<Shape> strides = strides_as(view.shape, view.strides, shape))
    return Strided(view.source, view.offset, shape, *strides).expr();
  return Strided(copied(expr), 0, shape, contiguous_strides(shape)).expr();
}

Expr transposed(const Expr& expr, std::span<const int> axes) {
  const Strided before(expr);
  Strided view = before;
  for (size_t axis = 0; axis < axes.size(); ++axis) {
    view.shape[axis] = before.shape[axes[axis]];
    view.strides[axis] = before.strides[axes[axis]];
  }
  return view.expr();
}

Expr with_axis(const Expr& expr, size_t position) {
  Shape shape = expr->shape;
  shape.insert(shape.begin() + position, 1);
  return reshaped(expr, shape);
}

Expr broadcast_to(const Expr& expr, const Shape& shape) {
  if (shape == expr->shape) return expr;
  Strided view(expr);
  for (size_t axis = 0; axis < view.shape.size(); ++axis) view.strides[axis] *= view.shape[axis] == 1 ? 0 : 1;
  view.strides.insert(view.strides.begin(), shape.size() - view.shape.size(), 0);
  view.shape = shape;
  return view.expr();
}

Expr sliced(const Expr& expr, size_t axis, int64_t first, int64_t count, int64_t step) {
  if (count == expr->shape[axis] && step == 1) return expr;
  Strided view(expr);
  view.offset += first * view.strides[axis];
  view.shape[axis] = count;
  view.strides[axis] *= step;
  return view.expr();
}

Expr windows(const Expr& expr, size_t axis, int64_t size, int64_t step, int64_t dilation) {
  Strided view(expr);
  view.shape[axis] = (view.shape[axis] - (size - 1) * dilation - 1) / step + 1;
  view.shape.push_back(size);
  view.strides.push_back(view.strides[axis] * dilation);
  view.strides[axis] *= step;
  return view.expr();
}

Expr copied(const Expr& expr) {
  const Strided view(expr);
  if (is_contiguous(view.shape, view.strides)) return expr;
  if (view.source->kind == ExprKind::Constant) return folded(view);
  return make({.kind = ExprKind::Assemble,
               .shape = expr->shape,
               .type = expr->type,
               .inputs = {expr},
               .origins = {Shape(expr->shape.size())}});
}

Expr concatenated(std::vector<Expr> parts, size_t axis, ElementType type) {
  ExprNode node{.kind = ExprKind::Assemble, .shape = parts.at(0)->shape, .type = type};
  node.shape[axis] = 0;
  for (Expr& part : parts) {
    Shape origin(node.shape.size());
    origin[axis] = std::exchange(node.shape[axis], node.shape[axis] + part->shape[axis]);
    if (part->count() == 0) continue;
    node.origins.push_back(std::move(origin));
    node.inputs.push_back(std::move(part));
  }
  if (node.inputs.empty()) return literal_of(0, node.shape);
  // Parts that have only been widened stay narrow. Any type holds a zero.
  std::set<ElementType> types;
  for (const Expr& part : node.inputs) {
    if (part->kind != ExprKind::Literal || part->lanes.value != 0) types.insert(part->type);
  }
  if (types.size() == 1 && size_of(*types.begin()) < size_of(type)) node.type = *types.begin();
  return node.inputs.size() == 1 ? node.inputs[0] : make(std::move(node));
}

Expr padded(const Expr& expr, std::span<const PadWidth> widths, int32_t fill, ElementType type) {
  Expr whole = expr;
  for (size_t axis = widths.size(); axis-- > 0;) {
    const auto border = [&](int64_t width) {
      Shape shape = whole->shape;
      shape[axis] = width;
      return literal_of(fill, shape);
    };
    whole = concatenated({border(widths[axis].before), whole, border(widths[axis].after)}, axis, type);
  }
  return whole;
}

Expr gathered(const Expr& expr, size_t axis, std::vector<Formula> indices) {
  Strided view(expr);
  for (Formula& index : indices) index = index * view.strides[axis];
  view.shape[axis] = std::ssize(indices);
  view.strides[axis] = 0;
  if (view.source->kind == ExprKind::Literal) return view.expr();
  return make({.kind = ExprKind::Gather,
               .shape = view.shape,
               .type = expr->type,
               .inputs = {view.source},
               .offset = view.offset,
               .strides = view.strides,
               .offsets = std::move(indices),
               .axes = {static_cast<int>(axis)}});
}

}  // namespace tilewright::tensor
