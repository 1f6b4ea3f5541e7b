// In: a kernel's build. Out: its footprint, its log, and the warnings about the code that its entry reaches.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/compiled_kernel.h"
#include "kernels/workspace.h"

namespace tilewright {

// Make one before Clang compiles the kernel in `workspace`, and finish it after the link.
class Inspection {
 public:
  Inspection(Workspace& workspace, const SourceTree& tree, const CompileOptions& options)
      : workspace_(workspace), tree_(tree), options_(options) {}

  // `flags`, and those that make Clang tell what finish() reads.
  std::vector<std::string> with_flags(std::vector<std::string> flags) const;
  // `printed` is what Clang printed with those flags. The result's files are in the workspace.
  CompiledKernel finish(const std::filesystem::path& linked, std::string_view printed);

 private:
  Workspace& workspace_;
  const SourceTree& tree_;
  CompileOptions options_;
};

}  // namespace tilewright
