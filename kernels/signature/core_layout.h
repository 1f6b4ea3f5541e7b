// In: packed sources and their entry. Out: the first of its buffers whose bytes would mean something else on
// a core than on this machine. On a core, long, size_t and pointers have 4 bytes, long double has 8, and no
// number is aligned to more than 4 (llvm-aie, clang/lib/Basic/Targets/AIE.h).
#pragma once

#include <optional>
#include <string>

#include "kernels/signature/declarations.h"
#include "kernels/source/main_file.h"

namespace tilewright {

struct LayoutDifference {
  size_t parameter = 0;
  std::string fault;  // a clause: "'Row::count' is a long or size_t, which has 8 bytes ..."
  std::string hint;
};

// Nothing, too, if the declarations do not compile, which the build reports.
std::optional<LayoutDifference> find_layout_difference(const DeclarationReader& reader,
                                                       const EntryName& entry);

}  // namespace tilewright
