#include "support/installation.h"

#include <dlfcn.h>

namespace tilewright {

// Defined by cmake/location.cmake.
const char* linked_resource_directory();

std::string_view version() { return TILEWRIGHT_VERSION; }

std::filesystem::path resource_directory() {
  // The Python package carries its resources beside the extension; a C++ program is linked to them.
  static const std::filesystem::path directory = []() -> std::filesystem::path {
    Dl_info module{};
    if (dladdr(reinterpret_cast<const void*>(&version), &module) != 0) {
      const auto beside = std::filesystem::absolute(module.dli_fname).parent_path() / "resources";
      if (exists(beside / "include/aie_api")) return beside;
    }
    return linked_resource_directory();
  }();
  return directory;
}

}  // namespace tilewright
