// What this machine has of an NPU and its tools, as Python sees it. A check throws what is missing.
#include <pybind11/stl.h>
#include <pybind11/stl/filesystem.h>

#include "device/installed_npu.h"
#include "python/bindings/bindings.h"
#include "runtime/xrt/discovery.h"
#include "runtime/xrt/module_build.h"
#include "support/text.h"

namespace tilewright::python {

void bind_machine(py::module_ module) {
  module.def("default_device", [] { return default_device().name; });
  module.def("installed_npu", [] {
    const std::optional<InstalledNpu> npu = installed_npu();
    return npu ? std::optional(npu->node) : std::nullopt;
  });
  module.def("check_locked_memory", &driver::check_locked_memory);
  module.def("xrt_module", [] {
    const LongWork work;
    driver::load_module(false);
    return driver::module_file();
  });
  module.def("open_npu", [] {
    const LongWork work;
    const driver::OpenNpu opened = driver::open_npu(false);
    return std::pair(as_utf8(opened.npu->name()), opened.device->name);
  });
}

}  // namespace tilewright::python
