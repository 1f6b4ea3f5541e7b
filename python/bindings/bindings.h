// What the binding files share. Each fills one submodule of `tilewright._core`.
#pragma once

#include <pybind11/pybind11.h>

#include <span>

#include "support/system/interruption.h"

namespace tilewright::python {

namespace py = pybind11;

// Releases the GIL while it lives, and lets Ctrl-C stop the work. Usable as a py::call_guard.
class LongWork {
 public:
  LongWork();

 private:
  py::gil_scoped_release release_;
  InterruptionScope interruption_;
};

inline py::bytes bytes_of(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

void bind_support(py::module_ module);
void bind_kernels(py::module_ module);
void bind_layout(py::module_ module);
void bind_bundle(py::module_ module);
void bind_isa(py::module_ module);
void bind_runtime(py::module_ module);
void bind_machine(py::module_ module);
void bind_graph(py::module_ module);
void bind_tensor(py::module_ module);
void bind_rules(py::module_ module);
void bind_codegen(py::module_ module);

}  // namespace tilewright::python
