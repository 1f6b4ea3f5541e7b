#include "tensor/operators/signal.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <numbers>
#include <vector>

#include "support/arithmetic.h"
#include "support/format.h"
#include "tensor/ir/views.h"
#include "tensor/operators/contraction.h"
#include "tensor/operators/elementwise.h"
#include "tensor/operators/movement.h"

namespace tilewright::tensor {
namespace {

// A longer transform is made of two shorter ones, where its size has factors.
constexpr int64_t kShortTransform = 1024;
constexpr int64_t kLongestTransform = 4096;

// scale e^(-2 pi i row column / period)
Tensor roots_of_unity(int64_t rows, int64_t columns, int64_t period, double scale = 1) {
  const auto plane = [&](int quarters) {
    std::vector<float> roots(period);
    for (int64_t k = 0; k < period; ++k) {
      const double root = std::cos(
          std::numbers::pi * (2 * static_cast<double>(k) / static_cast<double>(period) + quarters / 2.0));
      roots[k] = std::abs(root) < 1e-15 ? 0 : static_cast<float>(scale * root);
    }
    std::vector<int32_t> lanes(rows * columns);
    for (int64_t at = 0; at < rows * columns; ++at)
      lanes[at] = std::bit_cast<int32_t>(roots[at / columns * (at % columns) % period]);
    return Float(reshaped(constant_of(lanes), {rows, columns}));
  };
  return Tensor::complex(plane(0), plane(1));
}

Tensor real_times_complex(const Tensor& real, const Tensor& complex) {
  return Tensor::complex(matmul(real, {real.type, complex.ints(0)}).floats(),
                         matmul(real, {real.type, complex.ints(1)}).floats());
}

}  // namespace

Tensor convolve(const Tensor& a, const Tensor& b, std::string_view mode) {
  if (a.rank() != 1 || b.rank() != 1 || a.count() == 0 || b.count() == 0)
    refuse_shape("numpy.convolve takes arrays of one axis that are not empty");
  if (b.count() > a.count()) return convolve(b, a, mode);
  const int64_t taps = b.count();
  const PadWidth margin = mode == "full"   ? PadWidth{taps - 1, taps - 1}
                          : mode == "same" ? PadWidth{taps / 2, (taps - 1) / 2}
                                           : PadWidth{};
  return contracted(
      a.each([&](const Expr& plane) {
        return windows(padded(plane, {&margin, 1}, 0, a.plane_type()), 0, taps);
      }),
      b.each([&](const Expr& plane) { return with_axis(copied(sliced(plane, 0, taps - 1, taps, -1)), 0); }),
      {false, true});
}

Tensor rfft(const Tensor& signal, int64_t size, double scale) {
  const size_t last = signal.rank() - 1;
  const int64_t bins = size / 2 + 1;
  int64_t inner =
      size <= kShortTransform ? 1 : std::min(static_cast<int64_t>(std::sqrt(size)), kLongestTransform);
  while (size % inner != 0) --inner;
  const int64_t outer = size / inner;
  if (outer > kLongestTransform) {
    throw GraphError({.id = "operator-size",
                      .message = format("a transform of {} points is no product of two sizes of up to {}",
                                        grouped(size), grouped(kLongestTransform)),
                      .hint = "pass an n that is, such as a power of two"});
  }
  Tensor fitted = signal.each(
      [&](const Expr& plane) { return sliced(plane, last, 0, std::min(size, plane->shape[last])); });
  if (inner == 1) return real_times_complex(fitted, roots_of_unity(fitted.shape()[last], bins, size, scale));

  // Cooley and Tukey: point inner j + k goes to bin p + outer q.
  std::vector<PadWidth> widths(signal.rank());
  widths[last].after = size - fitted.shape()[last];
  fitted = fitted.each([&](const Expr& plane) { return padded(plane, widths, 0, signal.type); });
  const int64_t batches = fitted.count() / size;
  const Tensor columns = transposed(reshaped(fitted, {batches, outer, inner}), {0, 2, 1});
  const Tensor turned =
      elementwise("multiply", real_times_complex(columns, roots_of_unity(outer, outer, outer, scale)),
                  roots_of_unity(inner, outer, size));
  const int64_t rows = divide_up(bins, outer);
  Shape shape = signal.shape();
  shape[last] = rows * outer;
  return reshaped(matmul(roots_of_unity(rows, inner, inner), turned), shape).each([&](const Expr& plane) {
    return sliced(plane, last, 0, bins);
  });
}

}  // namespace tilewright::tensor
