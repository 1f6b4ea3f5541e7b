// In: a kernel's source and its entry. Out: the C++ that we write around it. Bundles store this text, so it
// includes none of our own headers but those that a kernel itself may.
#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>

#include "graph/kernel_type.h"
#include "kernels/signature/declarations.h"

namespace tilewright {

inline constexpr std::string_view kMainFile = "tilewright_main.cpp";

// What a notebook cell may take for granted.
inline constexpr std::string_view kBoilerplate = R"(#define NOCPP
#define REL_WRITE 0
#define REL_READ 1

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include <aie_api/aie.hpp>

)";

// The main file as far as its #include of `text_file`. Throws KernelError for a define that is not one line.
std::string main_file_opening(const KernelSource& source, std::string_view text_file);

// The same for one of the other sources, which is a translation unit of its own.
std::string unit_file(const KernelSource& source, std::string_view text_file);

// How C++ at the end of the main file names one function.
struct EntryName {
  std::string declarations;  // that the expressions need
  std::string function;
  std::string address;  // which, unlike `function`, picks one of several overloads
};

EntryName name_of(std::string_view qualified_name);
// Every template parameter has an argument or a default.
EntryName name_of(const FunctionDeclaration& entry,
                  const std::map<std::string, std::string>& template_arguments);

// A long or a size_t: its argument has 32 bits, as on a core, and the host's parameter has 64.
struct WidenedScalar {
  size_t parameter = 0;
  bool is_signed = false;
};

// The definition of tilewright_entry.
std::string entry_wrapper(const EntryName& entry, size_t parameters, std::span<const WidenedScalar> widened);

// Typedefs that make Clang print a function's type in full; see Declarations.
std::string type_probe(const EntryName& entry);
std::string pattern_probe(const FunctionDeclaration& entry);

}  // namespace tilewright
