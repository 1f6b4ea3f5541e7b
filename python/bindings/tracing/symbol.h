// What a traced callgraph holds in place of a variable. In: Python's integer arithmetic. Out: more symbols,
// or a refusal of anything that would need the value.
#pragma once

#include <memory>

#include "python/bindings/bindings.h"
#include "support/patterns/formula.h"

namespace tilewright::python {

class ProxyTracer;
struct Proxy;

struct Symbol {
  Formula formula;
  std::shared_ptr<ProxyTracer> tracer;
};

// Null unless `object` is a symbol.
const Symbol* as_symbol(py::handle object);

// Applies the items of `index` that are known only at run time, and leaves in `index` what remains to apply.
Proxy at_run_time_indices(Proxy proxy, py::object& index);

// Whether `index` has such items.
bool has_run_time_index(py::handle index);

void bind_symbol(py::module_& module);

}  // namespace tilewright::python
