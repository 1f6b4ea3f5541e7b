// The operators, as Python sees them.
#include <pybind11/stl.h>
#include <string>
#include <vector>

#include "python/bindings/arguments.h"
#include "python/bindings/bindings.h"
#include "tensor/operators/contraction.h"
#include "tensor/operators/convolution.h"
#include "tensor/operators/elementwise.h"
#include "tensor/operators/layers.h"
#include "tensor/operators/movement.h"
#include "tensor/operators/signal.h"

namespace tilewright::python {
namespace {

using tensor::Tensor;
using Axes = std::vector<int>;
using Tensors = std::vector<Tensor>;

// Its errors get the user's line.
template <typename Result, typename... Arguments>
void define(py::module_& module, const char* name, Result (*function)(Arguments...)) {
  module.def(name, [function](Arguments... arguments) {
    return at_user_line([&] { return function(arguments...); });
  });
}

}  // namespace

void bind_tensor(py::module_ module) {
  using tensor::ReducedAxes;
  using Pair = tensor::SlidingWindow::Pair;
  py::class_<Tensor>(module, "Tensor", py::is_final()).def_property_readonly("dtype", &Tensor::dtype);
  py::class_<ReducedAxes>(module, "ReducedAxes").def(py::init([](int rank, const Axes& axes, bool are_kept) {
    return ReducedAxes(rank, axes, are_kept);
  }));
  py::class_<tensor::SlidingWindow>(module, "SlidingWindow")
      .def(py::init<Pair, Pair, Pair, Pair, Pair, bool>());

  define(
      module, "converted",
      +[](const Tensor& value, const std::string& dtype) { return tensor::converted(value, dtype); });
  define(
      module, "elementwise",
      +[](const std::string& name, const Tensors& operands) { return tensor::elementwise(name, operands); });
  define(
      module, "where", +[](const Tensor& condition, const Tensor& then, const Tensor& otherwise) {
        return tensor::where(condition, then, otherwise);
      });
  define(
      module, "sum", +[](const Tensor& terms, const ReducedAxes& axes, const std::string& dtype) {
        return tensor::sum(terms, axes, tensor::planes_of(dtype).first);
      });
  define(
      module, "mean",
      +[](const Tensor& terms, const ReducedAxes& axes) { return tensor::mean(terms, axes); });
  define(
      module, "concatenated",
      +[](const Tensors& parts, int axis) { return tensor::concatenated(parts, axis); });
  define(module, "quantised", tensor::quantised);
  define(module, "variance", tensor::variance);
  define(module, "extreme", tensor::extreme);
  define(module, "position_of_extreme", tensor::position_of_extreme);
  define(module, "bincount", tensor::bincount);
  define(module, "matmul", tensor::matmul);
  define(module, "convolve", tensor::convolve);
  define(module, "rfft", tensor::rfft);
  define(module, "linear", tensor::linear);
  define(module, "softmax", tensor::softmax);
  define(module, "normalised", tensor::normalised);
  define(module, "attention", tensor::attention);
  define(module, "conv2d", tensor::conv2d);
  define(module, "max_pool2d", tensor::max_pool2d);
  define(module, "avg_pool2d", tensor::avg_pool2d);
}

}  // namespace tilewright::python
