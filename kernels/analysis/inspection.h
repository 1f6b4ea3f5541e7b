// In: a kernel's build. Out: its footprint, its log, and the warnings about the code that its entry reaches.
#pragma once

#include <filesystem>
#include <string_view>

#include "kernels/build/workspace.h"
#include "kernels/compiled_kernel.h"

namespace tilewright {

// Finish it after the link, with the IR at `kernel.ll` and `optimised.ll` in `workspace`.
class Inspection {
 public:
  Inspection(Workspace& workspace, const SourceTree& tree, const HostCodeOptions& options)
      : workspace_(workspace), tree_(tree), options_(options) {}

  // `printed` is what Clang printed. The result's files are in the workspace.
  CompiledKernel finish(const std::filesystem::path& linked, std::string_view printed);

 private:
  Workspace& workspace_;
  const SourceTree& tree_;
  HostCodeOptions options_;
};

}  // namespace tilewright
