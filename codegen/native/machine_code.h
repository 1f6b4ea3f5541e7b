// In: a bundle with its kernels' sources. Out: the same bundle, with a configuration that also loads a
// program into each core.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "bundle/bundle.h"
#include "codegen/native/core_toolchain.h"

namespace tilewright {

// What Peano measured of a core whose stack, statics or program do not fit.
struct CoreExcess {
  std::vector<int> sources;  // of its kernels, in Bundle::sources
  int64_t stack_bytes = 0;   // all that the stack takes, if that is more than it has
  int64_t data_bytes = 0;    // what its statics and constants take beyond the range set aside for them
  int64_t code_bytes = 0;    // each kernel's even share of a program that is too long
};

// It describes the first such core.
class MemoryOverflow : public MappingError {
 public:
  MemoryOverflow(Diagnostic diagnostic, std::vector<CoreExcess> cores)
      : MappingError(std::move(diagnostic), Certainty::NotFound), cores_(std::move(cores)) {}

  const std::vector<CoreExcess>& cores() const { return cores_; }

 private:
  std::vector<CoreExcess> cores_;
};

// Returns warnings. Throws KernelError if the toolchain is incomplete or a kernel does not compile or link
// for the chip, and MemoryOverflow. The bundle is then as it
// was.
std::vector<Diagnostic> add_machine_code(Bundle& bundle, const CoreToolchain& toolchain);

// Which of "stack size" and "program size" are not known to fit, given the warnings of the build.
std::vector<std::string> unchecked_sizes(const Bundle& bundle, std::span<const Diagnostic> warnings);

}  // namespace tilewright
