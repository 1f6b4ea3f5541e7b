#include "tensor/operators/convolution.h"

#include <algorithm>
#include <vector>

#include "support/arithmetic.h"
#include "support/format.h"
#include "tensor/ir/views.h"
#include "tensor/operators/contraction.h"
#include "tensor/operators/movement.h"

namespace tilewright::tensor {
namespace {

constexpr int64_t kLargestSetting = int64_t{1} << 24;

// How many windows lie along a side.
int64_t count_windows(const SlidingWindow& window, int side, int64_t length) {
  const auto is_within = [&](const SlidingWindow::Pair& pair, int64_t least) {
    return pair[side] >= least && pair[side] <= kLargestSetting;
  };
  if (!is_within(window.size, 1) || !is_within(window.stride, 1) || !is_within(window.dilation, 1) ||
      !is_within(window.before, 0) || !is_within(window.after, 0))
    refuse_shape("a window's size, stride and dilation are from 1, and its padding from 0, to 2^24");
  const int64_t reach = (window.size[side] - 1) * window.dilation[side] + 1;
  const int64_t slack = window.before[side] + length + window.after[side] - reach;
  if (slack < 0)
    refuse_shape(format("a window that spans {} does not fit a side of {} and its padding", reach, length));
  const int64_t count =
      (window.rounds_up ? divide_up(slack, window.stride[side]) : slack / window.stride[side]) + 1;
  // As in PyTorch, the window that rounding adds must start before the padding at the end.
  return window.rounds_up && (count - 1) * window.stride[side] >= window.before[side] + length ? count - 1
                                                                                               : count;
}

// (batches, rows, columns, channels, window's rows, window's columns). With the channels innermost, a window
// starts at a whole word wherever they fill one.
Tensor windows_of(const Tensor& input, const SlidingWindow& window, int32_t fill) {
  if (input.rank() != 4)
    refuse_shape(format("an array of {} is no batch of pictures with channels", shape_text(input.shape())));
  std::vector<PadWidth> widths(4);
  SlidingWindow::Pair spans{};
  for (const int side : {0, 1}) {
    const int64_t length = input.shape()[2 + side];
    spans[side] = (count_windows(window, side, length) - 1) * window.stride[side] +
                  (window.size[side] - 1) * window.dilation[side] + 1;
    widths[1 + side] = {window.before[side],
                        std::max<int64_t>(spans[side] - window.before[side] - length, 0)};
  }
  return transposed(input, {0, 2, 3, 1}).each([&](const Expr& plane) {
    Expr view = copied(padded(plane, widths, fill, input.plane_type()));
    for (const int side : {0, 1})
      view = windows(sliced(view, 1 + side, 0, spans[side]), 1 + side, window.size[side], window.stride[side],
                     window.dilation[side]);
    return view;
  });
}

const ReducedAxes& within_window() {
  static const ReducedAxes kAxes(6, std::array{4, 5}, false);
  return kAxes;
}

int32_t lowest_lane(const Tensor& input) {
  if (input.is_long() || input.is_complex()) refuse_type("max_pool2d", input);
  if (is_floating(input.type)) return kSignBit | kInfinityBits;
  return is_unsigned(input.type) ? 0 : INT32_MIN >> (32 - 8 * size_of(input.type));
}

}  // namespace

Tensor conv2d(const Tensor& input, const Tensor& weight, const std::optional<Tensor>& bias,
              SlidingWindow window, int64_t groups) {
  const Shape& filters = weight.shape();
  if (input.rank() != 4 || weight.rank() != 4 || groups < 1 || groups > kLargestSetting ||
      filters[0] % groups != 0 || filters[1] * groups != input.shape()[1] ||
      (bias && bias->shape() != Shape{filters[0]})) {
    refuse_shape(format("an input of {} does not match weights of {}{} in {}", shape_text(input.shape()),
                        shape_text(filters), bias ? " and a bias of " + shape_text(bias->shape()) : "",
                        counted(groups, "group")));
  }
  window.size = {filters[2], filters[3]};
  const Tensor patches = windows_of(input, window, 0);
  const int64_t batches = input.shape()[0], rows = patches.shape()[1], columns = patches.shape()[2],
                outputs = filters[0] / groups;
  // Batches, groups, outputs, rows and columns; and summed over, the window and the channels.
  Tensor left =
      transposed(reshaped(patches, {batches, rows, columns, groups, 1, filters[1], filters[2], filters[3]}),
                 {0, 3, 4, 1, 2, 6, 7, 5});
  Tensor right = transposed(reshaped(weight, {1, groups, outputs, 1, 1, filters[1], filters[2], filters[3]}),
                            {0, 1, 3, 4, 6, 7, 5, 2})
                     .each(copied);
  right = transposed(right, {0, 1, 7, 2, 3, 4, 5, 6});
  // Without its groups, the sum has the result's own shape, and so can be fused with what follows.
  for (Tensor* factor : {&left, &right}) {
    Shape shape = factor->shape();
    if (groups == 1 || outputs == 1) shape.erase(shape.begin() + (groups == 1 ? 1 : 2));
    *factor = reshaped(*factor, shape);
  }
  std::vector<bool> is_reduced(left.rank());
  std::fill_n(is_reduced.rbegin(), 3, true);
  const Tensor sums = reshaped(contracted(left, right, is_reduced), {batches, filters[0], rows, columns});
  return biased(sums, bias ? std::optional(reshaped(*bias, {filters[0], 1, 1})) : std::nullopt, input);
}

Tensor max_pool2d(const Tensor& input, const SlidingWindow& window) {
  return extreme(transposed(windows_of(input, window, lowest_lane(input)), {0, 3, 1, 2, 4, 5}),
                 within_window(), true);
}

Tensor avg_pool2d(const Tensor& input, const SlidingWindow& window, bool counts_padding,
                  std::optional<double> divisor) {
  if (!is_floating(input.type) || input.is_complex()) refuse_type("avg_pool2d", input);
  const Float sums =
      sum(transposed(windows_of(input, window, 0), {0, 3, 1, 2, 4, 5}).floats(), within_window());
  if (divisor) return Tensor::of(input.type, sums / *divisor);
  const auto covered = [&](int side, int64_t position) {
    const int64_t first = position * window.stride[side] - window.before[side];
    const int64_t end = std::min(first + window.size[side],
                                 input.shape()[2 + side] + (counts_padding ? window.after[side] : 0));
    return static_cast<float>(end - (counts_padding ? first : std::max<int64_t>(first, 0)));
  };
  const Shape places = {sums.expr->shape[2], sums.expr->shape[3]};
  std::vector<int32_t> counts(count_of(places));
  for (int64_t at = 0; at < std::ssize(counts); ++at)
    counts[at] = std::bit_cast<int32_t>(covered(0, at / places[1]) * covered(1, at % places[1]));
  const bool is_even = std::ranges::count(counts, counts[0]) == std::ssize(counts);
  return Tensor::of(input.type,
                    sums / Float(is_even ? literal_of(counts[0]) : reshaped(constant_of(counts), places)));
}

}  // namespace tilewright::tensor
