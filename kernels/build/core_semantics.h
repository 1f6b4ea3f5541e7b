// In: a kernel's sources. Out: host code that behaves as a core does in the ways that no header can express.
// Clang runs twice, and its IR is rewritten in between, before any of it is optimised:
//
// - Arrays and structs start on a multiple of 64 bytes. A vector access is then misaligned exactly when its
//   offset is, wherever the host would have put the variable.
// - A pointer to a vector loses its low bits when it is dereferenced.
// - Each rounding to bfloat16 reads the core's mode, so the optimiser cannot move it past a change of mode.
//
// The functions that the new IR calls are in include/tilewright/core_semantics.h.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "kernels/build/workspace.h"

namespace tilewright {

// Like Workspace::compile, for `flags` that ask for an object or a listing. Clang's own IR is left in the
// output "kernel.ll".
ProcessResult compile_as_core(Workspace& workspace, const HostCodeOptions& options,
                              const std::vector<std::string>& flags);

// `ir` is LLVM's text form, from Clang's front end.
std::string with_core_semantics(std::string_view ir);

}  // namespace tilewright
