// In: a kernel's optimised LLVM IR, as text. Out: two modules that link into one shared object. The fast one
// is the kernel as it was, but that it inlines the functions marked TILEWRIGHT_INLINE_LATE. The checked one
// has the same functions, ready for AddressSanitizer's pass to put a call before each access. They share
// every static, so a firing may run in either.
//
// The sanitizer's runtime plays no part: the program that runs the checked code supplies what it calls
// (runtime/worker). Those symbols are weak, so any program can load the object and run its fast code.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tilewright {

struct TwinModules {
  std::string fast;     // exports tilewright_entry
  std::string checked;  // exports tilewright_checked_entry, and a CodeTraits called tilewright_traits
  bool is_fast_optimised = true;  // false if it has calls that are to be inlined now
};

// `ir` must have kept the names of its values.
TwinModules twin_modules(std::string_view ir);

// What Clang needs, to compile the checked module.
std::vector<std::string> instrumentation_flags();

}  // namespace tilewright
