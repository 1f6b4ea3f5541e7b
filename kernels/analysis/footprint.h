// In: a kernel's unoptimised IR and its linked object. Out: what it needs of a tile. The sizes come from the
// IR, so they depend on neither the host's processor nor its optimiser.
#pragma once

#include <string_view>

#include "kernels/analysis/reached_code.h"
#include "kernels/compiled_kernel.h"

namespace tilewright {

// `object` is the bytes of an ELF file that our own link made.
Footprint measure(const llvm_ir::Module& module, const ReachedCode& reached, std::string_view optimised_ir,
                  std::string_view object, const SourceTree& tree);

}  // namespace tilewright
