#include "python/bindings/tracing/proxy.h"

#include <pybind11/stl.h>

#include <array>
#include <numeric>

#include "python/bindings/arguments.h"
#include "python/bindings/tracing/proxy_tracer.h"
#include "python/bindings/tracing/symbol.h"
#include "support/format.h"

namespace tilewright::python {
namespace {

using Sizes = std::vector<int64_t>;

// Set once, when the module loads.
PyTypeObject* proxy_type = nullptr;

constexpr std::array kConversions = {"int", "float", "complex", "index", "round"};
const Sizes& shape_of(const Proxy& proxy) { return proxy.value.type().shape; }
py::tuple as_tuple(const Sizes& sizes) { return py::cast(sizes); }

[[noreturn]] void refuse_view(std::string message) {
  refuse({.id = "view-shape", .message = std::move(message)}, Builtin::Value);
}

// NumPy takes sizes and axes spread out, or in one sequence.
Sizes sizes_in(const py::tuple& arguments) {
  if (arguments.size() == 1 && arguments[0].is_none()) return {};
  const bool is_packed = arguments.size() == 1 && py::isinstance<py::iterable>(arguments[0]);
  Sizes sizes;
  for (const Index& item : parse_index(is_packed ? py::tuple(arguments[0]) : arguments)) {
    if (!std::holds_alternative<int64_t>(item)) refuse_view("sizes and axes must be integers");
    sizes.push_back(std::get<int64_t>(item));
  }
  return sizes;
}

size_t axis_of(const Proxy& proxy, int64_t axis) {
  const int64_t rank = std::ssize(shape_of(proxy));
  if (axis < -rank || axis >= rank)
    refuse_view(format("an array of {} has no axis {}", proxy.value.type().str(), axis));
  return axis < 0 ? axis + rank : axis;
}

Proxy at_fixed_indices(const Proxy& proxy, py::handle index) {
  const std::vector<Index> items = parse_index(index);
  return {at_user_line([&] { return proxy.value.index(items); }),
          proxy.tracer,
          proxy.dtype,
          proxy.data,
          proxy.base,
          extended(proxy.trail, items, PyTuple_Check(index.ptr())),
          proxy.writes_seen,
          proxy.computed};
}

Proxy indexed(const Proxy& proxy, py::handle index) {
  if (!has_run_time_index(index)) return at_fixed_indices(proxy, index);
  auto rest = py::reinterpret_borrow<py::object>(index);
  const Proxy moved = at_run_time_indices(proxy, rest);
  return at_fixed_indices(moved, rest);
}

bool has_array_index(py::handle index) {
  const auto is_array = [](py::handle item) {
    if (const Proxy* proxy = as_proxy(item)) return proxy->computed || !shape_of(*proxy).empty();
    return PyList_Check(item.ptr()) ||
           (!PyLong_Check(item.ptr()) && !PySlice_Check(item.ptr()) && py::isinstance<py::array>(item) &&
            py::reinterpret_borrow<py::array>(item).ndim() > 0);
  };
  if (!PyTuple_Check(index.ptr())) return is_array(index);
  const auto items = py::reinterpret_borrow<py::tuple>(index);
  return std::any_of(items.begin(), items.end(), is_array);
}

// What NumPy would copy is an array of its own, in a callgraph of operators.
Proxy as_own_array(const Proxy& view) {
  return view.tracer->computed(view.tracer->tensor(py::cast(view)), "copy");
}

Proxy broadcast(const Proxy& proxy, const py::object& shape, bool /*subok*/) {
  const Sizes sizes = sizes_in(py::make_tuple(shape));
  return proxy.viewed(at_user_line([&] { return proxy.value.broadcast_to(sizes); }));
}

Proxy transposed(const Proxy& proxy, const Sizes& axes) {
  return proxy.viewed(at_user_line([&] { return proxy.value.transpose(axes); }));
}

Proxy reshaped(const Proxy& proxy, const Sizes& shape, std::string_view order = "C") {
  if (order != "C" && order != "F")
    refuse_view(format("a traced array has orders 'C' and 'F', not '{}'", order));
  if (order == "F") return transposed(reshaped(transposed(proxy, {}), {shape.rbegin(), shape.rend()}), {});
  const Proxy view = proxy.viewed(at_user_line([&] { return proxy.value.reshape(shape); }));
  return !view.value.is_strided() && view.tracer->copies_by_operator(view) ? as_own_array(view) : view;
}

Proxy swapped(const Proxy& proxy, int64_t first, int64_t second) {
  Sizes axes(shape_of(proxy).size());
  std::iota(axes.begin(), axes.end(), 0);
  std::swap(axes[axis_of(proxy, first)], axes[axis_of(proxy, second)]);
  return transposed(proxy, axes);
}

Proxy squeezed(const Proxy& proxy, const py::object& axes) {
  constexpr int64_t kDropped = -1;
  Sizes shape = shape_of(proxy);
  for (const int64_t axis : sizes_in(py::make_tuple(axes))) {
    int64_t& size = shape[axis_of(proxy, axis)];
    if (size != 1)
      refuse_view(format("axis {} of {} cannot be squeezed out", axis, proxy.value.type().str()));
    size = kDropped;
  }
  std::erase(shape, axes.is_none() ? 1 : kDropped);
  return reshaped(proxy, shape);
}

Proxy reinterpreted(const Proxy& proxy, const py::object& given) {
  const py::dtype dtype = given.is_none() ? proxy.dtype : py::dtype::from_args(given);
  if (!dtype.attr("subdtype").is_none()) refuse_view("a view's dtype cannot have a shape; reshape the view");
  const ArrayType item = type_of(dtype, {});
  Proxy view = proxy.viewed(at_user_line([&] { return proxy.value.view(item.dtype, item.item_bytes); }));
  view.dtype = dtype;
  return view;
}

Proxy copied(const Proxy& proxy) {
  return proxy.tracer->copies_by_operator(proxy) ? as_own_array(proxy)
                                                 : proxy.snapshot().viewed(proxy.value.copy());
}

// Unlike reshape, NumPy's ravel copies whatever is not contiguous.
Proxy raveled(const Proxy& proxy, std::string_view order) {
  const Proxy flat = reshaped(proxy, {-1}, order);
  return flat.value.pattern().dimensions.empty() ? flat : copied(flat);
}

Proxy with_windows(const Proxy& proxy, const py::object& window_shape, const py::object& axis,
                   const py::kwargs& /*flags*/) {
  const Sizes sizes = sizes_in(py::make_tuple(window_shape));
  Sizes axes = sizes_in(py::make_tuple(axis));
  if (axis.is_none()) {
    axes.resize(shape_of(proxy).size());
    std::iota(axes.begin(), axes.end(), 0);
  }
  if (sizes.size() != axes.size()) {
    refuse_view(
        format("a window of shape {} cannot slide along the axes {}", shape_text(sizes), shape_text(axes)));
  }
  Value view = proxy.value;
  for (size_t i = 0; i < axes.size(); ++i)
    view = at_user_line([&] { return view.windows(axis_of(proxy, axes[i]), sizes[i]); });
  return proxy.viewed(std::move(view));
}

int64_t length_of(const Proxy& proxy) {
  if (!shape_of(proxy).empty()) return shape_of(proxy).front();
  refuse({.id = "view-index", .message = "a single element has no length"}, Builtin::Type);
}

// A method of NumPy's is refused only when it is called, so that hasattr() stays harmless.
py::object missing_attribute(const Proxy& /*proxy*/, const std::string& name) {
  const py::object member = py::getattr(numpy("ndarray"), name.c_str(), py::none());
  if (name.starts_with('_') || PyCallable_Check(member.ptr()) == 0) {
    throw py::attribute_error(format("a traced array has no attribute '{}'", name));
  }
  return py::cpp_function([name](const py::args&, const py::kwargs&) { refuse_numpy("." + name + "()"); });
}

void bind_views(py::class_<Proxy>& proxy) {
  proxy
      .def("__getitem__",
           [](const py::object& self, py::handle index) {
             return has_array_index(index) ? self.attr("_take_by")(index)
                                           : py::cast(indexed(*as_proxy(self), index));
           })
      .def("__setitem__", [](const Proxy& self, py::handle index,
                             py::handle value) { self.tracer->write(indexed(self, index), value); })
      .def("__len__", &length_of)
      .def("__iter__",
           [](const py::object& self) {
             const py::module_ builtins = py::module_::import("builtins");
             return builtins.attr("map")(self.attr("__getitem__"), builtins.attr("range")(py::len(self)));
           })
      .def(
          "reshape",
          [](const Proxy& self, const py::args& shape, std::string_view order) {
            return reshaped(self, sizes_in(shape), order);
          },
          py::arg("order") = "C")
      .def("transpose",
           [](const Proxy& self, const py::args& axes) { return transposed(self, sizes_in(axes)); })
      .def_property_readonly("T", [](const Proxy& self) { return transposed(self, {}); })
      .def_property_readonly("mT", [](const Proxy& self) { return swapped(self, -1, -2); })
      .def("swapaxes", &swapped)
      .def("_windows", &with_windows, py::arg("window_shape"), py::arg("axis") = py::none())
      .def("_broadcast_to", &broadcast, py::arg("shape"), py::arg("subok") = false)
      .def("squeeze", &squeezed, py::arg("axis") = py::none())
      .def("ravel", &raveled, py::arg("order") = "C")
      .def(
          "flatten", [](const Proxy& self, std::string_view order) { return copied(raveled(self, order)); },
          py::arg("order") = "C")
      .def("view", &reinterpreted, py::arg("dtype") = py::none())
      .def("copy", &copied);
}

void bind_attributes(py::class_<Proxy>& proxy) {
  const auto number = [&](const char* name, int64_t (*get)(const Proxy&)) {
    proxy.def_property_readonly(name, get);
  };
  number("ndim", [](const Proxy& self) -> int64_t { return std::ssize(shape_of(self)); });
  number("nbytes", [](const Proxy& self) { return self.value.type().bytes(); });
  number("itemsize", [](const Proxy& self) { return self.value.type().item_bytes; });
  number("size", [](const Proxy& self) { return self.value.type().bytes() / self.value.type().item_bytes; });
  number("offset", [](const Proxy& self) { return self.base + self.value.pattern().offset; });
  proxy.def_readonly("dtype", &Proxy::dtype)
      .def_property_readonly("shape", [](const Proxy& self) { return as_tuple(shape_of(self)); })
      .def_property_readonly("strides", [](const Proxy& self) { return as_tuple(self.value.strides()); })
      .def_property_readonly("slices", [](const Proxy& self) { return indices_of(self.trail); })
      // Riallto's way to the shape and the dtype. Any data here would be frozen into the application.
      .def_property_readonly("array", [](const py::object& self) { return self; })
      .def("_snapshot", &Proxy::snapshot)
      .def_property_readonly("_source", [](const Proxy& self) { return self.value.source(); })
      .def("_view_of", &Proxy::view_of)
      .def("__repr__", [](const Proxy& self) { return "<traced " + self.value.type().str() + ">"; })
      .def("__getattr__", &missing_attribute);
}

void bind_refusals(py::class_<Proxy>& proxy) {
  const auto forbid = [&](std::string_view operation, const char* use) {
    proxy.def(format("__{}__", operation).c_str(),
              [use](const py::args&, const py::kwargs&) { refuse_traced_data(use); });
  };
  forbid("contains", "a condition");
  for (const char* operation : kConversions) forbid(operation, "a Python number");
  forbid("bool", "a condition");

  proxy.def("__array_function__", &array_function).def("__array__", [](const py::args&, const py::kwargs&) {
    refuse({.id = "traced-data",
            .message = "a traced array cannot become a NumPy array, nor be assigned to one",
            .notes =
                {"an array that is not an argument of the callgraph is a constant, which nothing can write"},
            .hint = "pass the array to be written as an argument, or return the result; to index a constant, "
                    "write tw.nn.embedding(indices, table)"},
           Builtin::Type);
  });
  proxy.attr("__hash__") = py::module_::import("builtins").attr("object").attr("__hash__");
}

}  // namespace

Proxy Proxy::viewed(Value view) const {
  return {std::move(view), tracer, dtype, data, base, trail, writes_seen, computed};
}

Proxy Proxy::snapshot() const {
  Proxy kept = *this;
  if (value.origin() == Origin::Host && !writes_seen) kept.writes_seen = tracer->writes_to(value.source());
  return kept;
}

py::array Proxy::view_of(const py::array& buffer) const {
  if (computed) return numpy("zeros")(value.type().shape, dtype);
  ensure(buffer.nbytes() == data.nbytes() && (buffer.flags() & py::array::c_style) != 0,
         "a view is taken of a whole, contiguous buffer");
  if (value.type().bytes() == 0) return {dtype, value.type().shape};
  const AccessPattern pattern = value.pattern();
  Sizes sizes;
  Sizes strides;
  for (const Axis& dimension : pattern.dimensions) {
    sizes.push_back(dimension.size);
    strides.push_back(dimension.stride);
  }
  sizes.push_back(pattern.run);
  strides.push_back(1);
  const char* first = static_cast<const char*>(buffer.data()) + base + pattern.offset;
  py::object bytes = py::array(py::dtype::of<uint8_t>(), sizes, strides, first, buffer);
  // In a view of a copy, an item may span several runs.
  if (pattern.run % dtype.itemsize() != 0) bytes = bytes.attr("flatten")();
  return bytes.attr("view")(dtype).attr("reshape")(as_tuple(value.type().shape));
}

const Proxy* as_proxy(py::handle object) {
  return Py_TYPE(object.ptr()) == proxy_type ? object.cast<const Proxy*>() : nullptr;
}

void refuse_traced_data(std::string_view use) {
  refuse(
      {.id = "traced-data",
       .message = format("a traced array cannot be {}: its data exists only when the application runs", use),
       .hint = "compute and branch in a kernel; pass numbers that steer the callgraph as Python arguments"},
      Builtin::Type);
}

void bind_proxy(py::module_& module) {
  module.def("refuse_numpy", &refuse_numpy);
  py::class_<Proxy> proxy(module, "Proxy", py::is_final(),
                          "Stands for an array while a callgraph is traced.");
  proxy_type = reinterpret_cast<PyTypeObject*>(proxy.ptr());
  bind_views(proxy);
  bind_attributes(proxy);
  bind_refusals(proxy);
}

}  // namespace tilewright::python
