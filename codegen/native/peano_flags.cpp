#include "codegen/native/peano_flags.h"

#include "kernels/build/workspace.h"
#include "support/format.h"

namespace tilewright::native {

std::vector<std::string> core_flags(const Device& device) {
  return {format("--target={}-none-unknown-elf", device.core_name), "-O2", "-std=c++20", "-DNDEBUG", "-w",
          // Keeps aie.hpp from including <adf.h>, which only Vitis has.
          "-D__AIE_API_AIE_ADF_HPP__",
          // As on the simulator.
          "-fwrapv", "-fno-strict-aliasing", "-fsigned-char", "-ffp-contract=off",
          // There is no C++ run-time library, and a program never ends.
          "-fno-exceptions", "-fno-rtti", "-fno-threadsafe-statics", "-fno-c++-static-destructors",
          "-fuse-init-array", "-ffunction-sections", "-fdata-sections", "-fstack-size-section"};
}

std::vector<std::string> prelude_flags(const SourceTree& kernel) {
  std::vector<std::string> flags;
  // Those of tilewright/prelude.h that Peano's libraries have.
  for (const char* header :
       {"math.h", "stdint.h", "stdio.h", "stdlib.h", "string.h", "algorithm", "cassert", "cstring"})
    flags.insert(flags.end(), {"-include", header});
  if (!configures_api(kernel)) flags.insert(flags.end(), {"-include", "aie_api/aie.hpp"});
  return flags;
}

}  // namespace tilewright::native
