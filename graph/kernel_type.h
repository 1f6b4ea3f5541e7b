// A kernel as the graph knows it: plain data, which kernels/ reads from the user's C++.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "support/element_type.h"

namespace tilewright {

struct Parameter {
  std::string name;
  std::string c_type;                  // as written: "uint8_t *"
  bool is_buffer = false;              // a pointer or an array
  std::optional<ElementType> element;  // always of a scalar; of a buffer if it holds plain numbers
  int64_t extent = 0;                  // the elements that an array parameter declares; 0 for a pointer

  bool operator==(const Parameter&) const = default;
};

// All that is needed to compile a kernel.
struct KernelSource {
  std::string text;
  std::filesystem::path path;  // of the file that `text` came from, if any
  std::string entry;           // empty for the last function in the text
  bool boilerplate = false;    // supply the usual includes and C linkage, as a notebook cell expects
  std::map<std::string, std::string> defines;
  std::vector<std::filesystem::path> include_directories;
  std::map<std::string, std::string> template_arguments;  // by parameter name, as C++
  std::vector<std::filesystem::path> other_sources;  // compiled apart, with the same options, and linked in

  bool operator==(const KernelSource&) const = default;
};

// A kernel that is ready to call: `source.entry` is known, and so is every template argument.
struct KernelType {
  KernelSource source;
  std::vector<Parameter> parameters;

  bool operator==(const KernelType&) const = default;
};

}  // namespace tilewright
