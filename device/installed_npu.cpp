#include "device/installed_npu.h"

#include <fstream>
#include <set>

#include "support/system/environment.h"

namespace tilewright {
namespace fs = std::filesystem;
namespace {

// Strix, Strix Halo, Krackan and Gorgon Point share one PCI id.
const Device* device_with_id(const fs::path& id_file) {
  std::string id;
  std::ifstream(id_file) >> id;
  if (id == "0x1502") return &Device::named("npu1");
  return id == "0x17f0" ? &Device::named("npu2") : nullptr;
}

}  // namespace

int64_t InstalledNpu::suspended_milliseconds() const {
  int64_t milliseconds = 0;
  std::ifstream(folder / "power/runtime_suspended_time") >> milliseconds;
  return milliseconds;
}

std::optional<InstalledNpu> installed_npu() {
  const std::string root = environment("TILEWRIGHT_SYSFS");
  std::error_code absent;
  const std::set<fs::path> accelerators(
      fs::directory_iterator(fs::path(root.empty() ? "/sys" : root) / "class/accel", absent), {});
  for (const fs::path& accelerator : accelerators) {
    const fs::path folder = accelerator / "device";
    if (fs::read_symlink(folder / "driver", absent).filename() != "amdxdna") continue;
    return InstalledNpu{folder, "/dev/accel" / accelerator.filename(), device_with_id(folder / "device")};
  }
  return std::nullopt;
}

const Device& default_device() {
  const std::optional<InstalledNpu> npu = installed_npu();
  return npu && npu->device != nullptr ? *npu->device : Device::named("npu1");
}

}  // namespace tilewright
