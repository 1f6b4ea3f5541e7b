// In: what Linux lists under /sys, or under TILEWRIGHT_SYSFS. Out: this machine's NPU, without loading XRT.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "device/device.h"

namespace tilewright {

struct InstalledNpu {
  std::filesystem::path folder;    // of its PCI device
  std::string node;                // "/dev/accel/accel0"
  const Device* device = nullptr;  // null for a generation that Tilewright does not know

  // How long the driver has kept it suspended since the machine started.
  int64_t suspended_milliseconds() const;
};

// The first accelerator that the amdxdna driver serves.
std::optional<InstalledNpu> installed_npu();

// The installed NPU, or else npu1.
const Device& default_device();

}  // namespace tilewright
