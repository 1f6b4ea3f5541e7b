// In: C++ for a core. Out: objects and programs from Peano, AMD's Clang for the cores, through the cache.
#pragma once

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
  // Throws KernelError if the compiler or the headers are missing.
  Peano(const CoreToolchain& toolchain, const Device& device);

  // These give the bytes of an ELF file, and throw KernelError. `name` is for that message.
  std::string compile(const SourceTree& kernel, std::string_view name) const;
  std::string link(const std::string& main, const std::string& script, std::span<const std::string> objects,
                   std::string_view name) const;

 private:
  std::string run(const SourceTree& files, std::vector<std::string> arguments,
                  std::string_view failure) const;

  std::vector<std::string> command_;
  std::string installation_;  // changes when either is replaced
};

}  // namespace tilewright::native
