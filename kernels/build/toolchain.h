// In: the environment (TILEWRIGHT_CXX, TILEWRIGHT_MARCH and PATH). Out: the Clang that compiles kernels, and
// the flags that it takes. Starts no program once the cache knows this compiler.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/build/cache.h"
#include "kernels/compiler.h"

namespace tilewright {

inline constexpr int kOldestClang = 17;

class Toolchain {
 public:
  // Throws KernelError, with the command that installs one, if there is no Clang that will do.
  static std::shared_ptr<const Toolchain> current();

  Toolchain(std::filesystem::path clang, std::string version, std::string march);

  const std::filesystem::path& clang() const { return clang_; }
  const std::string& version() const { return version_; }  // "19.1.7"

  // Clang, and the flags that every run for these options shares.
  std::vector<std::string> command(const HostCodeOptions& options) const;
  // A key that covers that command, the instrumentation, the compiler, the CPU and our headers.
  CacheKey key(std::string_view kind, const HostCodeOptions& options) const;

  // Where Clang finds one of its tools or libraries; empty if it has none.
  std::filesystem::path program(std::string_view name) const;
  std::filesystem::path library(std::string_view name) const;

 private:
  std::vector<std::string> flags(const HostCodeOptions& options) const;

  std::filesystem::path clang_;
  std::string version_;
  std::string march_;
  std::string fingerprint_;
};

}  // namespace tilewright
