#include "tensor/operators/layers.h"

#include <algorithm>
#include <string_view>
#include <vector>

#include "support/format.h"
#include "tensor/ir/views.h"
#include "tensor/operators/contraction.h"
#include "tensor/operators/functions.h"
#include "tensor/operators/movement.h"

namespace tilewright::tensor {
namespace {

void require_floats(std::string_view layer, const Tensor& input) {
  if (!is_floating(input.type) || input.is_complex()) refuse_type(layer, input);
}

}  // namespace

Tensor linear(const Tensor& input, const Tensor& weight, const std::optional<Tensor>& bias) {
  if (weight.rank() > 2)
    refuse_shape(format("a linear layer's weights cannot be {}", shape_text(weight.shape())));
  const Tensor product = matmul(input, weight.rank() == 2 ? transposed(weight, {1, 0}) : weight);
  return biased(product, bias, input);
}

Tensor softmax(const Tensor& input, int axis) {
  require_floats("softmax", input);
  if (input.count() == 0) return input;
  const ReducedAxes along(input.rank(), {&axis, 1}, true);
  const Float weights = exp(input.floats() - extreme(input, along, true).floats());
  return Tensor::of(input.type, weights * (1 / sum(weights, along)));
}

Tensor normalised(const Tensor& input, int axes, bool centres, const std::optional<Tensor>& weight,
                  const std::optional<Tensor>& bias, double epsilon) {
  require_floats("a norm", input);
  ReducedAxes along(input.rank(), {}, true);
  std::fill_n(along.is_reduced.rbegin(), axes, true);
  const Float centre = centres ? mean(input.floats(), along) : 0;
  // Anew for each pass, which is quicker than storing it.
  const auto deviation = [&] { return centres ? input.floats() - centre : input.floats(); };
  const Float first = deviation();
  Float result = deviation() * (1 / sqrt(mean(first * first, along) + epsilon));
  if (weight) result = result * weight->floats();
  return Tensor::of(input.type, bias ? result + bias->floats() : result);
}

Tensor attention(const Tensor& query, const Tensor& key, const Tensor& value,
                 const std::optional<Tensor>& mask, bool is_causal, double scale) {
  require_floats("attention", query);
  const auto side = [](const Tensor& tensor, int from_end) {
    return tensor.shape()[tensor.rank() - from_end];
  };
  if (std::min({query.rank(), key.rank(), value.rank()}) < 2 || side(query, 1) != side(key, 1) ||
      side(key, 2) != side(value, 2)) {
    refuse_shape(format("queries of {}, keys of {} and values of {} do not match", shape_text(query.shape()),
                        shape_text(key.shape()), shape_text(value.shape())));
  }
  // The axes are the batches, queries, keys, the values' width, and for the scores their depth.
  const int batches = std::max({query.rank(), key.rank(), value.rank()}) - 2;
  const auto aligned = [&](const Tensor& tensor, const Shape& own) {
    Shape shape(batches + 2 - tensor.rank(), 1);
    shape.insert(shape.end(), tensor.shape().begin(), tensor.shape().end() - 2);
    shape.insert(shape.end(), own.begin(), own.end());
    return reshaped(tensor, shape);
  };
  const int64_t queries = side(query, 2), keys = side(key, 2), depth = side(key, 1);
  std::vector<bool> is_reduced(batches + 4);
  is_reduced.back() = true;
  Float scores =
      contracted(aligned(query, {queries, 1, 1, depth}), aligned(key, {1, keys, 1, depth}), is_reduced)
          .floats() *
      scale;

  const Float hidden(Int(kSignBit | kInfinityBits));
  if (mask) {
    const Expr lanes = with_axis(mask->planes[0], mask->rank());
    if (broadcast_shapes(scores.expr->shape, lanes->shape).size() > scores.expr->shape.size())
      refuse_shape(format("a mask of {} has more axes than the scores", shape_text(mask->shape())));
    scores = mask->type == ElementType::Bool ? where(Int(lanes), scores, hidden) : scores + Float(lanes);
  }
  if (is_causal)
    scores = where(is_less(Int(reshaped(positions(queries), {queries, 1, 1})),
                           Int(reshaped(positions(keys), {keys, 1}))),
                   hidden, scores);

  std::vector<Expr> inputs = {scores.expr};
  for (const Expr& part : bfloat_parts(value.planes[0]))
    inputs.push_back(aligned({value.type, Int(part)}, {1, keys, side(value, 1)}).planes[0]);
  is_reduced.assign(batches + 3, false);
  is_reduced[batches + 1] = true;
  return Tensor::of(query.type, Float(reduced(ExprKind::Attention, {}, inputs, is_reduced)));
}

}  // namespace tilewright::tensor
