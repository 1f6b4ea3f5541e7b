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

// Whether it defines a macro that configures aie.hpp, which must then not be included ahead of it.
bool configures_api(const SourceTree& tree);

// Flags by which Clang, or Peano, links another translation unit's bitcode into the one that it compiles.
std::vector<std::string> link_unit_flags(const std::string& bitcode);

class Workspace {
 public:
  Workspace(const SourceTree& tree, const HostCodeOptions& options);

  const Toolchain& toolchain() const { return *toolchain_; }
  // Where to put a result, apart from the sources.
  std::filesystem::path output(std::string_view name) const { return folder_.path() / name; }

  // Runs Clang on the main file, with these further flags.
  ProcessResult compile(const std::vector<std::string>& flags);
  // All the translation units, as one module of unoptimised IR.
  ProcessResult compile_to_ir(std::vector<std::string> flags, const std::filesystem::path& ir);
  ProcessResult preprocess();
  ProcessResult run(const std::vector<std::string>& command);

  // The commands so far, one a line.
  const std::string& history() const { return history_; }

 private:
  std::filesystem::path sources() const { return folder_.path() / "sources"; }
  std::filesystem::path precompiled_header();
  ProcessResult compile_file(const std::string& file, const std::vector<std::string>& flags);
  ProcessResult run_on(const std::string& file, const std::vector<std::string>& prelude,
                       const std::vector<std::string>& flags);

  std::shared_ptr<const Toolchain> toolchain_;
  HostCodeOptions options_;
  std::string main_;
  std::vector<std::string> units_;
  bool configures_api_ = false;
  ScratchFolder folder_;
  std::string history_;
};

}  // namespace tilewright
