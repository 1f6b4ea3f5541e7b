// In: the name of an environment variable. Out: its value, or "" if it is not set.
#pragma once

#include <cstdlib>
#include <string>

namespace tilewright {

inline std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace tilewright
