// In: a bundle with its kernels' sources. Out: given a toolchain for the cores, the same bundle with a
// configuration that also loads a program into each core.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "bundle/bundle.h"
#include "codegen/native/core_toolchain.h"

namespace tilewright {

// Returns warnings. Throws KernelError if a kernel does not compile or link for the chip, and MappingError if
// a core's program, statics or stack do not fit.
std::vector<Diagnostic> add_machine_code(Bundle& bundle, const CoreToolchain& toolchain);

// Which of "stack size" and "program size" are not known to fit, given the warnings of the build.
std::vector<std::string> unchecked_sizes(const Bundle& bundle, std::span<const Diagnostic> warnings);

}  // namespace tilewright
