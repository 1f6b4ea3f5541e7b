// In: this machine and its environment. Out: its NPU, opened. Each step throws BundleError
// (backend-unavailable) with what stands in the way.
#pragma once

#include <memory>

#include "device/device.h"
#include "runtime/xrt/driver.h"

namespace tilewright::driver {

struct OpenNpu {
  std::unique_ptr<Npu> npu;
  const Device* device = nullptr;  // null for the no-op device
};

// Only XRT's no-op device works without hardware contexts.
const XrtModule& load_module(bool wants_no_op);

// Whether this process may lock as much memory as XRT does when it opens an NPU.
void check_locked_memory();

OpenNpu open_npu(bool wants_no_op);

}  // namespace tilewright::driver
