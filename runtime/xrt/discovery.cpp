#include "runtime/xrt/discovery.h"

#include <dlfcn.h>

#include <array>

#include "support/format.h"
#include "support/installation.h"
#include "support/system/environment.h"

namespace tilewright::driver {
namespace fs = std::filesystem;
namespace {

// Older drivers number the chips. Newer ones name them, and may add a word: "NPU Krackan 2".
const Device* device_called(std::string_view name) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 8> kNames = {
      {{"RyzenAI-npu1", "npu1"},
       {"NPU Phoenix", "npu1"},
       {"RyzenAI-npu4", "npu2"},
       {"RyzenAI-npu5", "npu2"},
       {"RyzenAI-npu6", "npu2"},
       {"NPU Strix", "npu2"},
       {"NPU Krackan", "npu2"},
       {"NPU Gorgon Point", "npu2"}}};
  for (const auto& [known, device] : kNames) {
    // RyzenAI-npu10 and npu11 are of a later generation than npu1.
    if (name == known || (name.starts_with(known) && name[known.size()] == ' '))
      return &Device::named(device);
  }
  return nullptr;
}

}  // namespace

Discovery discover(bool wants_no_op) {
  const std::string mode = environment("XCL_EMULATION_MODE");
  if (wants_no_op && mode != "noop") return {.obstacle = "XCL_EMULATION_MODE is not 'noop'"};
  if (!wants_no_op && !mode.empty())
    return {.obstacle = format("XCL_EMULATION_MODE is '{}', so XRT would not use an NPU", mode)};

  fs::path path = environment("TILEWRIGHT_XRT_MODULE");
  if (path.empty()) {
    path = resource_directory() / "tilewright-xrt.so";
    if (!exists(path)) return {.obstacle = "Tilewright was built where XRT's headers were not installed"};
  }
  // Never closed: buffers and XRT's threads outlive any runner.
  void* module = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* open = module == nullptr ? nullptr : dlsym(module, kOpenSymbol);
  if (open == nullptr) return {.obstacle = format("XRT does not load: {}", dlerror())};

  try {
    std::unique_ptr<Npu> npu;
    reinterpret_cast<decltype(&tilewright_open_npu_1)>(open)(npu);
    if (wants_no_op) return {.npu = std::move(npu)};
    const std::string name = npu->name();
    if (const Device* device = device_called(name)) return {std::move(npu), device};
    return {.obstacle = format("XRT's first device is '{}', which is no NPU that Tilewright knows", name)};
  } catch (const std::exception& error) {
    return {.obstacle = format("XRT finds no NPU: {}", error.what())};
  }
}

bool system_has_npu() {
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator("/sys/class/accel", absent)) {
    if (fs::read_symlink(entry.path() / "device/driver", absent).filename() == "amdxdna") return true;
  }
  return false;
}

}  // namespace tilewright::driver
