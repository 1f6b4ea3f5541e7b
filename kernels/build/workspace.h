// In: a source tree. Out: a scratch copy of it in which Clang runs, with the prelude and the AIE API already
// compiled. Clang's messages name files as the tree does.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "kernels/build/cache.h"
#include "kernels/build/toolchain.h"
#include "support/system/process.h"

namespace tilewright {

// Throws BundleError, and writes nothing, if a name in `tree` would lead outside `folder`.
void write_tree(const SourceTree& tree, const std::filesystem::path& folder);

class Workspace {
 public:
  Workspace(const SourceTree& tree, const HostCodeOptions& options);

  const Toolchain& toolchain() const { return *toolchain_; }
  // Where to put a result, apart from the sources.
  std::filesystem::path output(std::string_view name) const { return folder_.path() / name; }

  // Runs Clang on the main file, with these further flags.
  ProcessResult compile(const std::vector<std::string>& flags);
  ProcessResult preprocess();
  ProcessResult run(const std::vector<std::string>& command);

  // The commands so far, one a line.
  const std::string& history() const { return history_; }

 private:
  std::filesystem::path sources() const { return folder_.path() / "sources"; }
  std::filesystem::path precompiled_header();
  ProcessResult run_on_main(const std::vector<std::string>& prelude, const std::vector<std::string>& flags);

  std::shared_ptr<const Toolchain> toolchain_;
  HostCodeOptions options_;
  std::string main_;
  bool configures_api_ = false;
  ScratchFolder folder_;
  std::string history_;
};

}  // namespace tilewright
