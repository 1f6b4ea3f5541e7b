// In: the Python objects that a callgraph passes around, and Python's stack. Out: what they are to graph/.
#pragma once

#include <pybind11/numpy.h>

#include <span>
#include <vector>

#include "graph/rules/call_binding.h"
#include "python/bindings/bindings.h"
#include "support/error.h"

namespace tilewright::python {

struct Proxy;
struct Symbol;

// One argument of a kernel call.
struct PythonArgument {
  py::handle object;
  py::handle keyword;  // null if given by position
  ArgumentKind kind = ArgumentKind::Unusable;
  const Proxy* proxy = nullptr;
  const Symbol* symbol = nullptr;  // a Scalar, whose `number` is then the most that it can be
  Number number;                   // of a Scalar or an Element
  std::vector<Number> numbers;     // of a list, flattened
  std::vector<int64_t> shape;      // of a list or an array
};

// The positional arguments, then those with keywords. The result borrows from both.
std::vector<PythonArgument> classify(const py::tuple& args, const py::dict& kwargs);
PythonArgument classify(py::handle object);
std::vector<int> bind_arguments(const Callee& callee, std::span<const PythonArgument> arguments);

// The C-contiguous array that a pointer parameter of kernel `owner` gets for an argument that is not traced.
py::array array_for(const Parameter& parameter, const PythonArgument& argument, std::string_view owner);
py::object to_python(const Number& number);

// Refuses what a kernel would misread: Python objects, and numbers in a foreign byte order.
ArrayType type_of(const py::array& array);
ArrayType type_of(const py::dtype& dtype, std::vector<int64_t> shape);
py::dtype dtype_named(const std::string& name);
py::object numpy(const char* name);
std::string type_name(py::handle object);

// Whether the code is Tilewright's own, and not a callgraph.
bool is_internal(PyCodeObject* code);
SourceLocation location_of(PyFrameObject* frame);

// The innermost frame whose code `skip` does not accept, or null.
template <typename Skip>
PyFrameObject* user_frame(Skip skip) {
  PyFrameObject* frame = PyEval_GetFrame();
  while (frame != nullptr) {
    const auto code = py::reinterpret_steal<py::object>(reinterpret_cast<PyObject*>(PyFrame_GetCode(frame)));
    if (!skip(reinterpret_cast<PyCodeObject*>(code.ptr()))) break;
    frame = PyFrame_GetBack(frame);
    Py_XDECREF(frame);  // it is still running, so the interpreter keeps it alive
  }
  return frame;
}

SourceLocation user_line();

// Throws GraphError at the user's line.
[[noreturn]] void refuse(Diagnostic diagnostic, Builtin builtin);

// Runs `action`, and gives the user's line to any GraphError or KernelError that has none.
template <typename Action>
auto at_user_line(Action action) {
  try {
    return action();
  } catch (const GraphError& error) {
    if (!error.diagnostic().where.file.empty()) throw;
    refuse(error.diagnostic(), error.builtin());
  } catch (const KernelError& error) {
    Diagnostic located = error.diagnostic();
    if (located.where.file.empty()) located.where = user_line();
    throw KernelError(std::move(located), error.builtin());
  }
}

}  // namespace tilewright::python
