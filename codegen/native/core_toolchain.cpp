#include "codegen/native/core_toolchain.h"

#include "support/system/environment.h"

namespace tilewright {

CoreToolchain CoreToolchain::from_environment() {
  CoreToolchain toolchain{.peano = environment("PEANO_INSTALL_DIR"),
                          .aie_api = environment("TILEWRIGHT_AIE_API")};
  const std::filesystem::path mlir_aie = environment("MLIR_AIE_INSTALL_DIR");
  if (toolchain.aie_api.empty() && !mlir_aie.empty()) toolchain.aie_api = mlir_aie / "include";
  return toolchain;
}

}  // namespace tilewright
