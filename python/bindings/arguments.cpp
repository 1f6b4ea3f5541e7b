#include "python/bindings/arguments.h"

#include <cstring>
#include <optional>

#include "python/bindings/tracing/proxy.h"
#include "python/bindings/tracing/proxy_tracer.h"
#include "python/bindings/tracing/symbol.h"
#include "support/format.h"

namespace tilewright::python {
namespace {

// NumPy's own limit. It also ends the descent into a list that holds itself.
constexpr size_t kMaxListDepth = 32;

bool is_list(py::handle object) { return PyList_Check(object.ptr()) || PyTuple_Check(object.ptr()); }

bool is_numpy_scalar(py::handle object) {
  PYBIND11_CONSTINIT static py::gil_safe_call_once_and_store<py::object> generic;
  return py::isinstance(object,
                        generic.call_once_and_store_result([] { return numpy("generic"); }).get_stored());
}

Number integer_of(py::handle integer) {
  int overflow = 0;
  const int64_t value = PyLong_AsLongLongAndOverflow(integer.ptr(), &overflow);
  if (overflow == 0) return value;
  const uint64_t large = PyLong_AsUnsignedLongLong(integer.ptr());
  if (PyErr_Occurred() == nullptr) return large;
  PyErr_Clear();
  // Past every integer type. Just below the range of int64_t, the nearest double would be inside it.
  double real = PyLong_AsDouble(integer.ptr());
  if (PyErr_Occurred() != nullptr) {
    PyErr_Clear();
    refuse({.id = "scalar-range", .message = "this integer is too large for any C type"}, Builtin::Value);
  }
  if (real == -0x1p63) real = -0x1.0000000000001p63;
  return real;
}

std::optional<Number> number_of(py::handle object) {
  if (PyLong_Check(object.ptr())) return integer_of(object);
  if (PyFloat_Check(object.ptr())) return PyFloat_AS_DOUBLE(object.ptr());
  const bool is_element = py::isinstance<py::array>(object)
                              ? py::reinterpret_borrow<py::array>(object).ndim() == 0
                              : is_numpy_scalar(object);
  if (!is_element) return std::nullopt;
  const py::object item = object.attr("item")();
  return PyLong_Check(item.ptr()) || PyFloat_Check(item.ptr()) ? number_of(item) : std::nullopt;
}

// False unless `object` is numbers in nested lists of equal lengths.
bool flatten(py::handle object, size_t depth, PythonArgument& list) {
  if (!is_list(object)) {
    const std::optional<Number> number = number_of(object);
    if (number) list.numbers.push_back(*number);
    return number && depth == list.shape.size();
  }
  const auto size = static_cast<int64_t>(py::len(object));
  if (list.numbers.empty() && depth < kMaxListDepth) list.shape.push_back(size);
  if (size == 0 || depth >= list.shape.size() || list.shape[depth] != size) return false;
  for (const py::handle item : object) {
    if (!flatten(item, depth + 1, list)) return false;
  }
  return true;
}

py::array array_of_list(const Parameter& parameter, const PythonArgument& list, std::string_view owner) {
  const std::string what = format("an element of '{}' of '{}'", parameter.name, owner);
  if (!parameter.element) {
    refuse({.id = "argument-type",
            .message = format("{} is not a plain number, so a list cannot give it", what),
            .hint = "pass a NumPy array with the right dtype"},
           Builtin::Type);
  }
  py::array array(dtype_named(std::string(numpy_name(*parameter.element))), list.shape);
  auto* next = static_cast<char*>(array.mutable_data());
  for (const Number& number : list.numbers) {
    const uint64_t bits = encode_scalar(*parameter.element, number, what);
    std::memcpy(next, &bits, array.itemsize());
    next += array.itemsize();
  }
  return array;
}

}  // namespace

PythonArgument classify(py::handle object) {
  PythonArgument given{.object = object};
  if (const Proxy* proxy = as_proxy(object)) {
    given.proxy = proxy;
    given.kind = proxy->value.type().shape.empty() ? ArgumentKind::TracedElement : ArgumentKind::Buffer;
  } else if (const Symbol* symbol = as_symbol(object)) {
    given.symbol = symbol;
    given.kind = ArgumentKind::Scalar;
    given.number = symbol->tracer->tracer().graph().run_time.bounds_of(symbol->formula).most;
  } else if (const std::optional<Number> number = number_of(object)) {
    const bool is_plain =
        PyLong_Check(object.ptr()) || (PyFloat_Check(object.ptr()) && !is_numpy_scalar(object));
    given.kind = is_plain ? ArgumentKind::Scalar : ArgumentKind::Element;
    if (!is_plain && py::isinstance<py::array>(object)) given.kind = ArgumentKind::ZeroRankArray;
    given.number = *number;
  } else if (py::isinstance<py::array>(object)) {
    const auto array = py::reinterpret_borrow<py::array>(object);
    given.kind = ArgumentKind::Buffer;
    given.shape.assign(array.shape(), array.shape() + array.ndim());
  } else if (is_list(object) && flatten(object, 0, given)) {
    given.kind = ArgumentKind::Buffer;
  }
  return given;
}

std::vector<PythonArgument> classify(const py::tuple& args, const py::dict& kwargs) {
  std::vector<PythonArgument> arguments;
  arguments.reserve(args.size() + kwargs.size());
  for (const py::handle object : args) arguments.push_back(classify(object));
  for (const auto& [keyword, object] : kwargs) arguments.emplace_back(classify(object)).keyword = keyword;
  return arguments;
}

std::vector<int> bind_arguments(const Callee& callee, std::span<const PythonArgument> arguments) {
  std::vector<CallArgument> kinds;
  for (const PythonArgument& given : arguments) {
    kinds.push_back(
        {given.kind, given.keyword ? given.keyword.cast<std::string>() : "", type_name(given.object)});
  }
  return at_user_line([&] { return bind_call(callee, kinds); });
}

py::array array_for(const Parameter& parameter, const PythonArgument& argument, std::string_view owner) {
  if (is_list(argument.object)) return array_of_list(parameter, argument, owner);
  return numpy("asarray")(argument.object, py::arg("order") = "C");
}

py::object to_python(const Number& number) {
  return std::visit([](auto value) { return py::cast(value); }, number);
}

ArrayType type_of(const py::array& array) {
  return type_of(array.dtype(), {array.shape(), array.shape() + array.ndim()});
}

ArrayType type_of(const py::dtype& dtype, std::vector<int64_t> shape) {
  if (dtype.attr("hasobject").cast<bool>() || !dtype.attr("isnative").cast<bool>() || dtype.itemsize() == 0) {
    refuse({.id = "array-dtype",
            .message = format("a kernel cannot read an array of dtype {}", std::string(py::str(dtype))),
            .hint = "convert it with astype() to numbers in this machine's byte order"},
           Builtin::Type);
  }
  return {std::move(shape), dtype.attr("name").cast<std::string>(), dtype.itemsize()};
}

py::dtype dtype_named(const std::string& name) {
  if (name == "bfloat16") py::module_::import("ml_dtypes");  // which registers that name with NumPy
  return py::dtype(name);
}

py::object numpy(const char* name) { return py::module_::import("numpy").attr(name); }

std::string type_name(py::handle object) { return Py_TYPE(object.ptr())->tp_name; }

bool is_internal(PyCodeObject* code) {
  if (PyUnicode_CompareWithASCIIString(code->co_name, "callgraph") == 0) return false;
  const py::object folders = py::module_::import("tilewright.errors").attr("_OUR_FOLDERS");
  return py::handle(code->co_filename).attr("startswith")(folders).cast<bool>();
}

SourceLocation location_of(PyFrameObject* frame) {
  if (frame == nullptr) return {};
  const py::object file = py::handle(reinterpret_cast<PyObject*>(frame)).attr("f_code").attr("co_filename");
  const int line = PyFrame_GetLineNumber(frame);
  const py::object text = py::module_::import("linecache").attr("getline")(file, line).attr("strip")();
  const auto utf8 = [](const py::object& string) {
    return string.attr("encode")("utf-8", "replace").cast<std::string>();
  };
  return {utf8(file), line, utf8(text)};
}

SourceLocation user_line() { return location_of(user_frame(is_internal)); }

void refuse(Diagnostic diagnostic, Builtin builtin) {
  diagnostic.where = user_line();
  throw GraphError(std::move(diagnostic), builtin);
}

}  // namespace tilewright::python
