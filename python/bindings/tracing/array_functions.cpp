#include <algorithm>
#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "graph/rules/padding.h"
#include "python/bindings/arguments.h"
#include "python/bindings/tracing/proxy.h"
#include "python/bindings/tracing/proxy_tracer.h"
#include "support/format.h"
#include "tensor/operators/movement.h"

namespace tilewright::python {
namespace {

// The NumPy functions that only name a method or an attribute that proxies have.
constexpr std::array kViewFunctions = {"reshape", "transpose", "ravel", "squeeze", "swapaxes", "copy"};
constexpr std::array kAttributeFunctions = {"shape", "ndim", "size"};
// Those that take only the shape and the dtype of their first argument.
constexpr std::array kLikeFunctions = {"empty_like", "zeros_like", "ones_like", "full_like"};
// Those that NumPy writes in terms of indexing and such methods, so that its own code works on a proxy.
constexpr std::array kDerivedFunctions = {"moveaxis",    "rollaxis", "flip",   "split",
                                          "array_split", "hsplit",   "vsplit", "dsplit"};

// In the order of PadMode.
constexpr std::array<std::string_view, 5> kPadModes = {"constant", "edge", "reflect", "symmetric", "wrap"};

[[noreturn]] void refuse_padding(std::string message, std::string hint) {
  refuse({.id = "pad-width", .message = std::move(message), .hint = std::move(hint)}, Builtin::Value);
}

std::vector<PadWidth> widths_in(const py::object& given, size_t rank) {
  std::vector<PadWidth> widths;
  try {
    const py::array_t<int64_t> pairs = numpy("broadcast_to")(given, py::make_tuple(rank, 2))
                                           .attr("astype")("int64", py::arg("casting") = "same_kind");
    for (py::ssize_t axis = 0; axis < pairs.shape(0); ++axis)
      widths.push_back({pairs.at(axis, 0), pairs.at(axis, 1)});
  } catch (const py::error_already_set& error) {
    if (!error.matches(PyExc_ValueError) && !error.matches(PyExc_TypeError)) throw;
    refuse_padding(format("{} cannot be padded by {}", counted(static_cast<int64_t>(rank), "dimension"),
                          std::string(py::repr(given))),
                   "pass an integer, a pair (before, after), or a pair for each axis");
  }
  return widths;
}

Proxy padded(const Proxy& proxy, const py::object& pad_width, const py::object& mode,
             const py::kwargs& options) {
  const auto known = std::ranges::find(kPadModes, std::string(py::str(mode)));
  if (known == kPadModes.end()) refuse_numpy(format("numpy.pad with mode={}", std::string(py::repr(mode))));
  const auto pad_mode = static_cast<PadMode>(known - kPadModes.begin());
  const py::array fill = numpy("zeros")(py::tuple(), proxy.dtype);
  for (const auto& [name, value] : options) {
    if (pad_mode != PadMode::Constant || name.cast<std::string>() != "constant_values" ||
        numpy("size")(value).cast<int64_t>() != 1) {
      refuse_padding(format("a traced array cannot be padded with {}={}", name.cast<std::string>(),
                            std::string(py::repr(value))),
                     "the only option is constant_values, as one number");
    }
    fill[py::ellipsis()] = numpy("reshape")(value, py::tuple());
  }
  const std::vector<PadWidth> widths = widths_in(pad_width, proxy.value.type().shape.size());
  if (proxy.tracer->copies_by_operator(proxy)) {
    return proxy.tracer->computed(at_user_line([&] {
                                    return tensor::padded(proxy.tracer->tensor(py::cast(proxy)), widths,
                                                          pad_mode, proxy.tracer->tensor(fill));
                                  }),
                                  "pad");
  }
  Value result = proxy.tracer->pad(proxy, widths, pad_mode, fill);
  const py::object data = numpy("pad")(proxy.view_of(proxy.data), pad_width, mode, **options);
  return {std::move(result), proxy.tracer, proxy.dtype, numpy("asarray")(data, py::arg("order") = "C")};
}

}  // namespace

[[noreturn]] void refuse_numpy(std::string_view what) {
  refuse({.id = "traced-data",
          .message = format(
              "{} needs the data of a traced array, which exists only when the application runs", what),
          .hint = "docs/operators.md lists what runs on the array; do the rest in a kernel, or before or "
                  "after the call"},
         Builtin::Type);
}

py::object array_function(const py::object& self, const py::object& function, const py::object& /*types*/,
                          const py::tuple& args, const py::dict& kwargs) {
  const auto name = function.attr("__name__").cast<std::string>();
  if (!args.empty() && self.is(args[0])) {
    const py::object others = args[py::slice(1, std::ssize(args), 1)];
    if (std::ranges::count(kViewFunctions, name) > 0) return self.attr(name.c_str())(*others, **kwargs);
    if (name == "pad")
      return py::cpp_function(&padded, py::arg("array"), py::arg("pad_width"), py::arg("mode") = "constant")(
          *args, **kwargs);
    if (name == "broadcast_to") return self.attr("_broadcast_to")(*others, **kwargs);
    if (name == "sliding_window_view") return self.attr("_windows")(*others, **kwargs);
    if (std::ranges::count(kDerivedFunctions, name) > 0) return function.attr("__wrapped__")(*args, **kwargs);
    if (std::ranges::count(kLikeFunctions, name) > 0) {
      return function(numpy("empty")(self.attr("shape"), self.attr("dtype")), *others, **kwargs);
    }
    if (std::ranges::count(kAttributeFunctions, name) > 0 && args.size() + kwargs.size() == 1) {
      return self.attr(name.c_str());
    }
  }
  return self.attr("_apply")(function, args, kwargs);
}

}  // namespace tilewright::python
