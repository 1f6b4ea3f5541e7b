// Where the compiler and the headers for the NPU's cores are: an option of `compile`. With an empty one, the
// xclbin has no machine code and runs on the simulator alone.
#pragma once

#include <filesystem>

namespace tilewright {

struct CoreToolchain {
  std::filesystem::path peano;    // holds bin/clang++
  std::filesystem::path aie_api;  // holds aie_api/aie.hpp
  // Whether failing to get machine code is an error. Otherwise it is a warning, and the xclbin has none.
  bool is_required = false;

  // From PEANO_INSTALL_DIR, and from TILEWRIGHT_AIE_API or else MLIR_AIE_INSTALL_DIR/include.
  static CoreToolchain from_environment();
};

}  // namespace tilewright
