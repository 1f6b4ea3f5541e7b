// In: C++ text. Out: each #include and __has_include in it, on either side of every #if.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace tilewright {

struct Include {
  size_t directive = 0;  // the offset of the '#'
  size_t begin = 0;      // the offsets of the operand
  size_t end = 0;
  bool uses_macro = false;
  std::string operand;  // with its quotes or brackets; empty until a macro is expanded
  int target = -1;      // the file that it names, once the caller has found that

  std::string name() const { return operand.substr(1, operand.size() - 2); }
  bool is_quoted() const { return operand.starts_with('"'); }
};

std::vector<Include> find_includes(std::string_view text);

// Whether it is "name" or <name>.
bool is_file_name(std::string_view operand);

}  // namespace tilewright
