#include "python/bindings/tracing/symbol.h"

#include <algorithm>
#include <optional>
#include <string_view>
#include <utility>

#include "python/bindings/arguments.h"
#include "python/bindings/tracing/proxy.h"
#include "python/bindings/tracing/proxy_tracer.h"
#include "support/format.h"

namespace tilewright::python {
namespace {

// Set once, when the module loads.
PyTypeObject* symbol_type = nullptr;

[[noreturn]] void refuse_use(std::string_view use) {
  refuse({.id = "variable-use",
          .message =
              format("a variable cannot be {}: its value is known only when the application is called", use),
          .hint = "loop with tw.range(n), index with x[n] or x[n : n + 4], or pass it to a kernel"},
         Builtin::Type);
}

int64_t constant_of(py::handle number, std::string_view use) {
  if (as_proxy(number) != nullptr || as_symbol(number) != nullptr || PyIndex_Check(number.ptr()) == 0)
    refuse_use(use);
  const Py_ssize_t value = PyNumber_AsSsize_t(number.ptr(), nullptr);
  if (PyErr_Occurred() != nullptr) throw py::error_already_set();
  return value;
}

Formula formula_of(ProxyTracer& tracer, py::handle number) {
  if (const Symbol* symbol = as_symbol(number)) return tracer.own(*symbol);
  return {constant_of(number, "combined with anything but integers and variables")};
}

bool is_run_time(py::handle item) {
  if (!PySlice_Check(item.ptr())) return as_symbol(item) != nullptr || as_proxy(item) != nullptr;
  const auto* slice = reinterpret_cast<const PySliceObject*>(item.ptr());
  return as_symbol(slice->start) != nullptr || as_symbol(slice->stop) != nullptr;
}

// The view that one such item selects along `axis`, and the ordinary item that completes it.
std::pair<Value, py::object> select(const Proxy& proxy, size_t axis, py::handle item) {
  ProxyTracer& owner = *proxy.tracer;
  Tracer& tracer = owner.tracer();
  if (const Proxy* element = as_proxy(item))
    return {tracer.at(proxy.value, axis, tracer.element(element->value)), py::int_(0)};
  if (!PySlice_Check(item.ptr())) return {tracer.at(proxy.value, axis, formula_of(owner, item)), py::int_(0)};
  const auto* slice = reinterpret_cast<const PySliceObject*>(item.ptr());
  if (slice->start == Py_None || slice->stop == Py_None) refuse_use("the length of a slice");
  const Formula first = formula_of(owner, slice->start);
  const Formula count = formula_of(owner, slice->stop) - first;
  if (!count.is_constant()) refuse_use("the length of a slice");
  if (slice->step != Py_None && constant_of(slice->step, "the step of a slice") < 0)
    refuse_use("an end of a slice that goes backwards");
  return {tracer.at(proxy.value, axis, first, count.constant),
          py::slice(py::none(), py::none(), py::reinterpret_borrow<py::object>(slice->step))};
}

}  // namespace

const Symbol* as_symbol(py::handle object) {
  return Py_TYPE(object.ptr()) == symbol_type ? object.cast<const Symbol*>() : nullptr;
}

bool has_run_time_index(py::handle index) {
  if (!PyTuple_Check(index.ptr())) return is_run_time(index);
  for (const py::handle item : py::reinterpret_borrow<py::tuple>(index)) {
    if (is_run_time(item)) return true;
  }
  return false;
}

Proxy at_run_time_indices(Proxy proxy, py::object& index) {
  const py::list items(PyTuple_Check(index.ptr()) ? index : py::make_tuple(index));
  const int64_t rank = std::ssize(proxy.value.type().shape);
  int64_t indexed = 0;
  for (const py::handle item : items) indexed += item.is_none() || item.ptr() == Py_Ellipsis ? 0 : 1;
  if (indexed > rank) {
    refuse({.id = "view-index",
            .message = format("too many indices: {} for an array of {}", indexed, proxy.value.type().str())},
           Builtin::Index);
  }
  int64_t axis = 0;
  for (size_t i = 0; i < items.size() && axis < rank; ++i) {
    const py::object item = items[i];
    if (is_run_time(item)) {
      auto [view, rest] = at_user_line([&] { return select(proxy, axis, item); });
      proxy.value = std::move(view);
      items[i] = rest;
    }
    if (!item.is_none()) axis += item.ptr() == Py_Ellipsis ? rank - indexed : 1;
  }
  index = py::tuple(items);
  return proxy;
}

void bind_symbol(py::module_& module) {
  py::class_<Symbol> symbol(module, "Symbol", py::is_final(),
                            "Stands for a variable while a callgraph is traced.");
  symbol_type = reinterpret_cast<PyTypeObject*>(symbol.ptr());
  const auto define = [&](std::initializer_list<const char*> names,
                          Formula (*operation)(const Formula&, py::handle, ProxyTracer&)) {
    for (const char* name : names) {
      symbol.def(name, [operation](const Symbol& self, py::handle other) {
        Formula result = at_user_line([&] { return operation(self.formula, other, *self.tracer); });
        return result.is_constant() ? py::cast(result.constant)
                                    : py::cast(Symbol{std::move(result), self.tracer});
      });
    }
  };
  define({"__add__", "__radd__"}, [](const Formula& self, py::handle other, ProxyTracer& tracer) {
    return self + formula_of(tracer, other);
  });
  define({"__sub__"}, [](const Formula& self, py::handle other, ProxyTracer& tracer) {
    return self - formula_of(tracer, other);
  });
  define({"__rsub__"}, [](const Formula& self, py::handle other, ProxyTracer& tracer) {
    return formula_of(tracer, other) - self;
  });
  define({"__mul__", "__rmul__"}, [](const Formula& self, py::handle other, ProxyTracer& /*tracer*/) {
    return self * constant_of(other, "multiplied by anything but an integer");
  });
  define({"__floordiv__"}, [](const Formula& self, py::handle other, ProxyTracer& tracer) {
    return tracer.tracer().run_time().quotient(self,
                                               constant_of(other, "divided by anything but an integer"));
  });
  define({"__mod__"}, [](const Formula& self, py::handle other, ProxyTracer& tracer) {
    return tracer.tracer().run_time().remainder(self,
                                                constant_of(other, "divided by anything but an integer"));
  });
  symbol.def("__neg__", [](const py::object& self) { return self * py::int_(-1); })
      .def("__repr__", [](const Symbol& /*self*/) { return "<traced variable>"; });

  const auto forbid = [&](std::initializer_list<const char*> operations, const char* use) {
    for (const char* operation : operations)
      symbol.def(format("__{}__", operation).c_str(),
                 [use](const py::args&, const py::kwargs&) { refuse_use(use); });
  };
  forbid({"index", "int", "float", "complex", "round", "array"}, "a Python number");
  forbid({"bool", "lt", "le", "gt", "ge", "eq", "ne"}, "a condition");
  forbid({"hash"}, "a key");
  forbid({"truediv", "rtruediv", "rfloordiv", "rmod", "pow", "rpow", "abs", "lshift", "rshift", "and", "or",
          "xor"},
         "an operand of anything but +, -, *, // and %");
  symbol.attr("__array_ufunc__") = py::none();  // so that NumPy's integers leave their arithmetic to it
}

}  // namespace tilewright::python
