// In: C++ for a core. Out: objects and programs from Peano, AMD's Clang for the cores, through the cache.
#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "codegen/native/core_toolchain.h"
#include "device/device.h"
#include "support/error.h"
#include "support/source_tree.h"

namespace tilewright::native {

class Peano {
 public:
  // Nothing, unless both are installed. Where only a part is, a warning says which is missing.
  static std::optional<Peano> find(const CoreToolchain& toolchain, const Device& device,
                                   std::vector<Diagnostic>& warnings);

  // These give the bytes of an ELF file, and throw KernelError. `name` is for that message.
  std::string compile(const SourceTree& kernel, std::string_view name) const;
  std::string link(const std::string& main, const std::string& script, std::span<const std::string> objects,
                   std::string_view name) const;

 private:
  Peano(const std::filesystem::path& clang, const std::filesystem::path& api, const Device& device);

  std::string run(const SourceTree& files, const std::vector<std::string>& arguments,
                  std::string_view failure) const;

  std::vector<std::string> command_;
  std::string installation_;  // changes when either is replaced
};

}  // namespace tilewright::native
