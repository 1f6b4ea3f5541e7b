// In: what Clang prints for -ast-dump=json. Out: the functions and probes of
// kernels/signature/declarations.h, and a short form of them for the cache.
#pragma once

#include <string>
#include <string_view>

#include "kernels/signature/declarations.h"

namespace tilewright {

// Leaves out whatever is declared outside `tree`.
Declarations read_syntax_tree(std::string_view json, const SourceTree& tree);

std::string serialize(const Declarations& declarations);
Declarations deserialize_declarations(std::string_view bytes);

}  // namespace tilewright
