// In: a generated design and a toolchain for the cores. Out: the design with its machine code, mapped again
// if Peano's stacks or statics were larger than the host's build foretold; or as it was, with the reason.
#pragma once

#include <functional>
#include <vector>

#include "codegen/design.h"
#include "codegen/native/core_toolchain.h"

namespace tilewright {

// Maps and generates the same graph, with these needs.
using Remap = std::function<GeneratedDesign(MemoryNeeds)>;

// `needs` are those that it was mapped with. Returns warnings. It throws what went wrong only if the
// toolchain `is_required`.
std::vector<Diagnostic> link(GeneratedDesign& design, MemoryNeeds needs, const CoreToolchain& toolchain,
                             const Remap& remap);

}  // namespace tilewright
