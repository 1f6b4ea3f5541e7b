#include "runtime/xrt/module_build.h"

#include <set>

#include "kernels/build/cache.h"
#include "kernels/build/messages.h"
#include "kernels/build/toolchain.h"
#include "support/format.h"
#include "support/installation.h"
#include "support/log.h"
#include "support/system/environment.h"
#include "support/system/process.h"
#include "support/text.h"

namespace tilewright::driver {
namespace fs = std::filesystem;
namespace {

constexpr std::string_view kKernelHeader = "xrt/xrt_kernel.h";

struct XrtInstallation {
  fs::path root;
  fs::path headers;
};

XrtInstallation find_xrt() {
  const std::string named = environment("XILINX_XRT");
  for (const fs::path& root :
       named.empty() ? std::vector<fs::path>{"/opt/xilinx/xrt", "/usr"} : std::vector{fs::absolute(named)}) {
    // Debian 12 keeps the headers one folder deeper than AMD does.
    for (const fs::path& headers : {root / "include", root / "include/xrt"}) {
      if (std::error_code absent; exists(headers / kKernelHeader, absent)) return {root, headers};
    }
  }
  throw BundleError({.id = "backend-unavailable",
                     .message = named.empty() ? "XRT, with its headers, is not installed"
                                              : "XILINX_XRT names a folder without XRT's headers",
                     .hint = "follow https://github.com/amd/xdna-driver, which builds XRT too"});
}

std::vector<std::string> build_command(const XrtInstallation& xrt) {
  const fs::path sources = resource_directory() / "xrt";
  std::vector<std::string> command = {Toolchain::current()->clang(),
                                      "-std=c++20",
                                      "-O2",
                                      "-w",
                                      "-shared",
                                      "-fPIC",
                                      "-fvisibility=hidden",
                                      "-I",
                                      sources,
                                      "-I",
                                      xrt.headers,
                                      sources / "runtime/xrt/module/module.cpp"};
  for (const fs::path& libraries : {xrt.root / "lib", xrt.root / "lib64", xrt.root / "lib/x86_64-linux-gnu"})
    command.insert(command.end(), {"-L", libraries, "-Xlinker", "-rpath", "-Xlinker", libraries});
  command.insert(command.end(), {"-lxrt_coreutil", "-luuid"});
  return command;
}

}  // namespace

fs::path module_file() {
  if (fs::path named = environment("TILEWRIGHT_XRT_MODULE"); !named.empty()) return named;
  const XrtInstallation xrt = find_xrt();
  std::vector<std::string> command = build_command(xrt);
  CacheKey key("xrt");
  key.add(join(command, "\n")).add(Toolchain::current()->version());
  for (const fs::path& folder : {resource_directory() / "xrt", xrt.headers / "xrt"}) {
    for (const fs::path& file : std::set<fs::path>(fs::recursive_directory_iterator(folder), {})) {
      if (is_regular_file(file)) key.add(file_digest(file));
    }
  }
  const fs::path entry = key.path();
  fs::path module = entry / "tilewright-xrt.so";
  mark_used(entry);
  const EntryLock lock(entry);
  // A damaged library could crash the loader.
  if (read_sealed(entry / "digest") == file_digest(module)) return module;

  log(LogLevel::Info, "building the XRT module");
  const ScratchFolder scratch;
  command.insert(command.end(), {"-o", scratch.path() / "module"});
  if (const ProcessResult result = run_process(command); !result.succeeded()) {
    throw BundleError(
        {.id = "backend-unavailable",
         .message = format("the XRT module does not build against the XRT in {}", as_utf8(xrt.root.string())),
         .notes = message_lines(result.errors),
         .hint = "install XRT's development files, and uuid-dev"});
  }
  write_sealed(entry / "digest", file_digest(scratch.path() / "module"));
  fs::rename(scratch.path() / "module", module);
  count_stored(entry);
  return module;
}

}  // namespace tilewright::driver
