// What a traced callgraph holds in place of an array. In: NumPy's basic indexing and view methods. Out: more
// proxies, or a refusal of anything that would need the data.
#pragma once

#include <pybind11/numpy.h>

#include <memory>
#include <optional>

#include "graph/value.h"
#include "python/bindings/bindings.h"
#include "python/bindings/tracing/index_trail.h"

namespace tilewright::tensor {
struct ComputedArray;
}

namespace tilewright::python {

class ProxyTracer;

struct Proxy {
  Value value;
  std::shared_ptr<ProxyTracer> tracer;
  py::dtype dtype;
  py::array data;    // C-contiguous, of the whole buffer: what models get to see
  int64_t base = 0;  // where the value's own buffer starts in `data`: not 0 for a piece of a split
  IndexTrail trail;
  // Set where NumPy would hold a copy of a host buffer: how often that buffer had been written by then.
  std::optional<int64_t> writes_seen;
  // Of an operator's result. `value` is then a view of a placeholder, and models see zeros.
  std::shared_ptr<tensor::ComputedArray> computed;

  Proxy viewed(Value view) const;
  Proxy snapshot() const;
  // This view of `buffer`, a C-contiguous array as large as `data`.
  py::array view_of(const py::array& buffer) const;
};

// Null unless `object` is a proxy.
const Proxy* as_proxy(py::handle object);

// `use` is what the data was wanted as: "a condition".
[[noreturn]] void refuse_traced_data(std::string_view use);

// `what` needs the data: "numpy.sort".
[[noreturn]] void refuse_numpy(std::string_view what);

// NumPy's `__array_function__` of a proxy.
py::object array_function(const py::object& self, const py::object& function, const py::object& types,
                          const py::tuple& args, const py::dict& kwargs);

void bind_proxy(py::module_& module);

}  // namespace tilewright::python
