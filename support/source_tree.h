// A kernel's C++ with everything of the user's that it includes: what the toolchain packs, a bundle stores
// and the runtime compiles. It names no folder of the machine that made it.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace tilewright {

// The version of the way in which the runtime calls a kernel. In version 1 the main file defines
//   extern "C" void tilewright_entry(void* const* arguments);
// with one argument for each parameter, in order: a buffer's address, or the address of a scalar's bytes.
inline constexpr int kCallingConvention = 1;

struct SourceTree {
  std::string main;                          // the key of the file to compile
  std::map<std::string, std::string> files;  // relative path -> bytes, in any encoding

  // The files that are compiled apart from `main`, and linked with it.
  std::vector<std::string> other_units() const {
    std::vector<std::string> units;
    while (files.contains(unit_name(units.size()))) units.push_back(unit_name(units.size()));
    return units;
  }
  static std::string unit_name(size_t number) { return "tilewright_unit" + std::to_string(number) + ".cpp"; }

  bool operator==(const SourceTree&) const = default;
};

}  // namespace tilewright
