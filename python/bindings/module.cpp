#include "python/bindings/bindings.h"

PYBIND11_MODULE(_core, module) {
  using namespace tilewright::python;
  bind_support(module.def_submodule("support"));
  bind_kernels(module.def_submodule("kernels"));
  bind_layout(module.def_submodule("layout"));
  bind_bundle(module.def_submodule("bundle"));
  bind_isa(module.def_submodule("isa"));
  bind_runtime(module.def_submodule("runtime"));
  bind_machine(module.def_submodule("machine"));
  bind_graph(module.def_submodule("graph"));
  bind_tensor(module.def_submodule("tensor"));
  bind_rules(module.def_submodule("rules"));
  bind_codegen(module.def_submodule("codegen"));
}
