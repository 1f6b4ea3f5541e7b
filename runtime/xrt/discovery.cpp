#include "runtime/xrt/discovery.h"

#include <dlfcn.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>

#include "device/installed_npu.h"
#include "runtime/xrt/module_build.h"
#include "support/error.h"
#include "support/format.h"
#include "support/system/environment.h"
#include "support/text.h"

namespace tilewright::driver {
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

[[noreturn]] void refuse(std::string message, std::string hint) {
  throw BundleError({.id = "backend-unavailable", .message = std::move(message), .hint = std::move(hint)});
}

OpenNpu open_first_device(const XrtModule& module) {
  try {
    return {module.open_first_device()};
  } catch (const std::exception& error) {
    // XRT's own word for too low a limit is that there is no device.
    if (installed_npu()) check_locked_memory();
    refuse(format("XRT finds no NPU: {}", error.what()), "see what `xrt-smi examine` and `sudo dmesg` say");
  }
}

}  // namespace

const XrtModule& load_module(bool wants_no_op) {
  const std::string mode = environment("XCL_EMULATION_MODE");
  if (wants_no_op && mode != "noop") refuse("XCL_EMULATION_MODE is not 'noop'", "set it");
  if (!wants_no_op && !mode.empty())
    refuse(format("XCL_EMULATION_MODE is '{}', so XRT would not use an NPU", mode), "unset it");

  // Never closed: buffers and XRT's threads outlive any runner.
  void* library = dlopen(module_file().c_str(), RTLD_NOW | RTLD_LOCAL);
  void* symbol = library == nullptr ? nullptr : dlsym(library, kModuleSymbol);
  if (symbol == nullptr) {
    refuse(format("XRT does not load: {}", as_utf8(dlerror())),
           "unset TILEWRIGHT_XRT_MODULE if it is set, and source XRT's setup.sh");
  }
  const XrtModule& module = *reinterpret_cast<decltype(&tilewright_xrt_module_3)>(symbol)();
  if (!wants_no_op && !module.has_hardware_contexts) {
    refuse("this XRT has no hardware contexts, so it is too old to drive an NPU",
           "install the XRT of https://github.com/amd/xdna-driver, and source its setup.sh");
  }
  return module;
}

void check_locked_memory() {
  constexpr rlim_t kHeapBytes = 64 << 20;  // which the NPU's plugin maps with MAP_LOCKED
  rlimit limit{};
  if (getrlimit(RLIMIT_MEMLOCK, &limit) != 0 || limit.rlim_cur >= kHeapBytes || geteuid() == 0) return;
  refuse(format("XRT must lock 64 MiB of memory to open the NPU, and the limit is {} KiB",
                grouped(static_cast<int64_t>(limit.rlim_cur >> 10))),
         "add '* - memlock unlimited' to /etc/security/limits.conf, and log in again");
}

OpenNpu open_npu(bool wants_no_op) {
  OpenNpu opened = open_first_device(load_module(wants_no_op));
  if (wants_no_op) return opened;
  const std::string name = opened.npu->name();
  opened.device = device_called(name);
  if (opened.device == nullptr)
    refuse(format("XRT's first device is '{}', which is no NPU that Tilewright knows", name), "");
  return opened;
}

}  // namespace tilewright::driver
