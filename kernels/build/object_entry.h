// In: a source tree and the options to compile it with. Out: that build's files in the cache.
#pragma once

#include <filesystem>
#include <optional>

#include "kernels/compiler.h"

namespace tilewright {

class ObjectEntry {
 public:
  ObjectEntry(const SourceTree& tree, const HostCodeOptions& options);

  const std::filesystem::path& folder() const { return folder_; }

  // Nothing if the entry is absent or damaged.
  std::optional<CompiledKernel> find() const;
  // Moves the files of `kernel` into the folder, which an EntryLock has made.
  CompiledKernel store(CompiledKernel kernel) const;

 private:
  std::filesystem::path object() const { return folder_ / "kernel.so"; }
  std::filesystem::path log() const { return folder_ / "build.log"; }
  std::filesystem::path record() const { return folder_ / "record"; }

  std::filesystem::path folder_;
};

}  // namespace tilewright
