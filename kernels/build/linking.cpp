#include "kernels/build/linking.h"

#include <string>
#include <vector>

#include "kernels/build/messages.h"

namespace tilewright {

namespace fs = std::filesystem;

// Most kernels need nothing beyond the C library. For those the linker is run directly, which takes a small
// part of the time that Clang needs to start and to link the C++ library in. Any other goes through Clang.
fs::path link_shared_object(Workspace& workspace, const SourceTree& tree, const HostCodeOptions& options,
                            std::span<const fs::path> objects) {
  fs::path linked = workspace.output("kernel.so");
  const Toolchain& toolchain = workspace.toolchain();
  if (!options.checks) {
    const fs::path linker = toolchain.program("ld");
    const fs::path c_library = toolchain.library("libc.so.6");
    std::vector<std::string> command = {linker, "-shared", "--gc-sections", "--eh-frame-hdr", "-z",
                                        "defs", "-o",      linked};
    command.insert(command.end(), objects.begin(), objects.end());
    command.insert(command.end(), {"--as-needed", c_library});
    if (!linker.empty() && !c_library.empty() && workspace.run(command).succeeded()) return linked;
  }
  std::vector<std::string> command = toolchain.command(options);
  command.insert(command.end(), {"-shared", "-Wl,--gc-sections", "-Wl,--as-needed", "-o", linked});
  command.insert(command.end(), objects.begin(), objects.end());
  // With checks, a kernel calls into the program that loads it.
  if (!options.checks) command.emplace_back("-Wl,-z,defs");
  const ProcessResult result = workspace.run(command);
  if (!result.succeeded()) throw compile_error(result, tree);
  return linked;
}

}  // namespace tilewright
